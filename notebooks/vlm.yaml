# The stored runs of vlm.ipynb: what is particular to those of its experiment, then the side experiments.

tuned: {seeds: [0]}
as-is: {d3_sets: [], models: [vlm-as-is]}
longer: {models: [vlm], seeds: [0, 1, 2], steps: 300, train_size: 4800}
