# Each study is a list of experiments: every model on a base set and on each of its D3 mixes.
#
# The first is the main one, which a user's arguments change. Another takes from it whatever it
# does not declare. One that declares models, sets or fractions belongs only to the default study.
# One that declares `vision` belongs only to book scale, and to its usual front end.
# `curriculum`, `share_of_steps`, `on_programs`, `few`, `pretraining` and `share_of_finetuning`
# change how the same models are trained.

attribute_composition:
  pairs:
    base: two-attributes
    d3_sets: [0-hop]
    models: [film, mac, vnmn-gt, sepstem-gt, vnmn]
  comparisons: {base: comparison}
  colour-and-shape: {base: two-attributes-cs, models: [mac]}
  resnet: {models: [film, mac], vision: resnet, seeds: [0]}
  pair-programs: {models: &generators [single-stream, two-stream]}
  comparison-programs: {base: comparison, models: *generators}

length:
  headline: &headline
    base: 2-hop-a
    d3_sets: [1-hop-full]
    models: [mac, film, gpt2, vnmn-gt, vnmn, sepstem-gt, sepstem, nsvqa]
  sets: &sets
    d3_sets: [1-hop-a, 1-hop-b, 1-hop-full, 2-hop-full, 3-hop-full]
    models: [mac, vnmn-gt, sepstem-gt, nsvqa]
  other-models: {<<: *sets, models: [film, gpt2, vnmn, sepstem], seeds: [0]}
  fractions: {models: [vnmn-gt], fractions: [0.1, 0.3, 0.5, 0.7, 0.9]}
  ninety: {models: [mac, film, vnmn-gt, vnmn, sepstem-gt, sepstem], fractions: [0.3, 0.9]}
  resnet: {models: [mac], vision: resnet, seeds: [0]}

shortcuts:
  headline: *headline
  sets: *sets

vlm:
  tuned: {base: 2-hop-a, d3_sets: [1-hop-full], models: [vlm], few: true, seeds: [0]}
  as-is: {d3_sets: [], models: [vlm-as-is]}

mgn:
  closure: {base: clevr, d3_sets: [clevr-simple], models: [mgn-fixed, mgn-e2e, nsvqa]}
  no-graphs: {d3_sets: [], models: [nsvqa-reinforce]}
  captions: {base: captions, d3_sets: [], models: [mgn-captions]}
  graph-free: {base: captions, d3_sets: [], models: [mac], share_of_steps: 0.25}
  every-program: {d3_sets: [], models: [mgn-fixed], pretraining: all}
  more-programs: {d3_sets: [], models: [mgn-e2e], pretraining: 270-per-family}
  few-programs: &few-programs {d3_sets: [], models: [mgn-e2e], pretraining: 5-per-family}
  random-programs: {<<: *few-programs, pretraining: 450}
  no-finetuning: {<<: *few-programs, share_of_finetuning: 0}
  long-finetuning: {<<: *few-programs, share_of_finetuning: 3}
  one-hop: {d3_sets: [1-hop-full], models: [nsvqa]}

design_choices:
  standard: {base: two-attributes, d3_sets: [0-hop], models: [mac]}
  curriculum: {curriculum: true}
  short: {share_of_steps: 0.5}
  programs: {on_programs: true}
  modularity: {base: 2-hop-a, d3_sets: [1-hop-a, 1-hop-full], models: [vnmn-gt]}
