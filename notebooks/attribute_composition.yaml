# The stored runs of attribute_composition.ipynb: what is particular to those of its experiment, then the side experiments.

pairs: {seeds: [0, 1, 2, 3, 4]}
comparisons: {base: comparison-crowded}
colour-and-shape: {base: two-attributes-cs, models: [mac]}
resnet: {models: [film, mac], vision: resnet, seeds: [0]}
pair-programs: {models: &generators [single-stream, two-stream]}
comparison-programs: {base: comparison-crowded, models: *generators}
