# The stored runs of complexity_distribution.ipynb: what is particular to those of its experiment, then the side experiments.

mixtures: {seeds: [0, 1, 2, 3, 4]}
growth: {mixtures: [], one_seed_mixtures: ["2:2:2"], budget_shares: [1/6, 1/2, 1, 2, 6]}
