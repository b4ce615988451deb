# The stored runs of simplicity.ipynb: what is particular to those of its experiment, then the side experiments.

crossed: {seeds: [0, 1, 2, 3, 4]}

# Each share gives the compound divergence from 2-hop-ood, or the number of added words, that 30% of
# 1-hop-full does. No share of 0-hop comes as near.
equal-divergence:
  d3_sets: []
  added: [1-hop-full@0.3, 2-hop-full@0.08, 3-hop-full@0.05]
equal-words:
  d3_sets: []
  added: [0-hop@0.69, 1-hop-full@0.3, 2-hop-full@0.19, 3-hop-full@0.145]
