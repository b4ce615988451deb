# The stored runs of design_choices.ipynb: what is particular to those of its experiment, then the side experiments.

standard: {seeds: [0, 1, 2, 3, 4]}
curriculum: {curriculum: true}
short: {share_of_steps: 0.5}
programs: {on_programs: true}
modularity: {base: 2-hop-a, d3_sets: [1-hop-a, 1-hop-full], models: [vnmn-gt]}
