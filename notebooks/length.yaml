# The stored runs of length.ipynb: what is particular to those of its experiment, then the side experiments.

headline: {seeds: [0, 1, 2, 3, 4]}
sets: &sets
  d3_sets: [1-hop-a, 1-hop-b, 1-hop-full, 2-hop-full, 3-hop-full]
  models: [mac, film, gpt2, vnmn-gt, sepstem-gt, nsvqa]
other-models:
  <<: [&fixed {recipe: fixed, seeds: [0, 1, 2]}, *sets]
  models: [vnmn, sepstem]
  seeds: [0]
fractions: {<<: *fixed, models: [vnmn-gt], fractions: [0.1, 0.3, 0.5, 0.7, 0.9]}
ninety: {<<: *fixed, models: [mac, film, vnmn-gt, vnmn, sepstem-gt, sepstem], fractions: [0.3, 0.9]}
resnet: {models: [mac], vision: resnet, seeds: [0]}
