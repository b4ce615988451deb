# The stored runs of complexity_distribution.ipynb: what is particular to those of its experiment, then the side experiments.

mixtures: {recipe: fixed}
three-mixtures: {recipe: converge, seeds: [0, 1, 2, 3, 4], models: [mac, vnmn, vnmn-gt], mixtures: ["4:2:0", "2:2:2", "0:2:4"], one_seed_mixtures: []}
growth: {recipe: converge, mixtures: [], one_seed_mixtures: ["2:2:2"], budget_shares: [1/6, 1/2, 1, 2, 6]}
