# The stored runs of shortcuts.ipynb: what is particular to those of its experiment, then the side experiments.

headline: {seeds: [0, 1, 2, 3, 4]}
sets: {d3_sets: [1-hop-a, 1-hop-b, 1-hop-full, 2-hop-full, 3-hop-full]}
