# The stored runs of length.ipynb: what is particular to those of its experiment, then the side experiments.

headline: {seeds: [0, 1, 2, 3, 4]}
sets: &sets {d3_sets: [1-hop-a, 1-hop-b, 1-hop-full, 2-hop-full, 3-hop-full]}
other-models: {<<: *sets, models: [vnmn, sepstem]}  # a part of `sets`, which released programs may ask for
fractions: {models: [vnmn-gt], fractions: [0.1, 0.3, 0.5, 0.7, 0.9]}
ninety: {models: [mac, film, vnmn-gt, vnmn, sepstem-gt, sepstem], fractions: [0.3, 0.9]}
resnet: {models: [mac], vision: resnet, seeds: [0]}
cells: {models: [mac], vision: resnet, recipe: grid, seeds: [0, 1, 2]}
