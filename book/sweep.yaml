# The order in which the book's runs are made, fixed before any of them. `scripts/sweep.py` follows it.
# Some experiments were made out of turn.
#
# An entry has a `study`, perhaps some of its `experiments` and `only` some of their models, and any
# arguments of `plan_study`. Unless it says otherwise, it takes the recipe `converge` and seeds 0 to 4.
# After the last entry, each row of the ledger that is still inconclusive takes seeds 5 to 9, in the
# ledger's order. The rows across mixtures of complexity go last, since they cost more than all that
# follow them. That exception was made later, when the second look had reached C18. The stored runs
# end just before those rows.

- {study: length, experiments: [headline], only: [mac, blind]}
- {study: attribute_composition, experiments: [comparison-programs, comparisons]}
- {study: length, experiments: [headline], only: [film, vnmn-gt, vnmn, sepstem-gt, sepstem, nsvqa]}
- {study: length, experiments: [headline]}
- {study: attribute_composition, experiments: [pairs, pair-programs]}
- {study: length, experiments: [sets]}
- {study: simplicity, experiments: [crossed, equal-divergence, equal-words]}
- {study: length, experiments: [ninety]}
- {study: design_choices, models: [film, mac]}
- {study: design_choices, models: [film, mac], base: comparison-crowded, experiments: [standard, curriculum, short]}
- {study: design_choices, experiments: [modularity]}
- {study: mgn, experiments: [closure, no-graphs, captions, every-program, more-programs, few-programs, random-programs, no-finetuning, long-finetuning]}
- {study: mgn, experiments: [published-size]}
- {study: complexity_distribution, mixtures: ["4:2:0", "2:2:2", "0:2:4"]}
- {study: complexity_distribution, mixtures: ["4:1:1", "2:4:0", "2:3:1", "1:4:1", "1:3:2", "1:2:3", "0:4:2"]}
- {study: vlm, experiments: [longer], seeds: [0, 1, 2]}
- {study: length, experiments: [fractions]}
- {study: attribute_composition, experiments: [colour-and-shape]}
- {study: complexity_distribution, experiments: [growth]}
- {study: mgn, experiments: [graph-free, one-hop]}
- {study: length, experiments: [cells], recipe: grid, seeds: [0, 1, 2]}
