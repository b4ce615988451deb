# The stored runs of mgn.ipynb: what is particular to those of its experiment, then the side experiments.

closure: {seeds: [0, 1, 2, 3, 4]}
no-graphs: {d3_sets: [], models: [nsvqa-reinforce]}
captions: {base: captions, d3_sets: [], models: [mgn-captions]}
graph-free: {base: captions, d3_sets: [], models: [mac], share_of_steps: 0.5}
every-program: {d3_sets: [], models: [mgn-fixed], pretraining: all}
more-programs: {d3_sets: [], models: [mgn-e2e], pretraining: 270-per-family}
few-programs: &few-programs {d3_sets: [], models: [mgn-e2e], pretraining: 5-per-family}
random-programs: {<<: *few-programs, pretraining: 450}
no-finetuning: {<<: *few-programs, share_of_finetuning: 0}
long-finetuning: {<<: *few-programs, share_of_finetuning: 3}
one-hop: {d3_sets: [1-hop-full], models: [nsvqa]}
published-size: {d3_sets: [], models: [nsvqa], recipe: published, seeds: [0, 1, 2, 3, 4]}
