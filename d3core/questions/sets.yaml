# The question sets of the D3 paper. The manual's page on sets explains the keys.

two-attributes:
  hops: 0
  attributes_per_description: 2
  objects: [3, 5]
  tests: [two-attributes-ood, 0-hop]
  families:
    - {types: [count], attributes: [color, size]}
    - {types: [exist], attributes: [material, shape]}
two-attributes-ood:
  hops: 0
  attributes_per_description: 2
  objects: [3, 5]
  families:
    - {types: [count], attributes: [material, shape]}
    - {types: [exist], attributes: [color, size]}

# The paper's text gives existence questions colour and shape; its code, material and shape.
two-attributes-cs:
  hops: 0
  attributes_per_description: 2
  objects: [3, 5]
  tests: [two-attributes-cs-ood, 0-hop]
  families:
    - {types: [count], attributes: [color, size]}
    - {types: [exist], attributes: [color, shape]}
two-attributes-cs-ood:
  hops: 0
  attributes_per_description: 2
  objects: [3, 5]
  families:
    - {types: [count], attributes: [color, shape]}
    - {types: [exist], attributes: [color, size]}

# Size alone, or material alone, tells two objects apart only when there is no third.
comparison:
  hops: 0
  objects: [2, 5]
  tests: [comparison-ood, 0-hop]
  families:
    - {types: [equal_size], attributes: [material]}
    - {types: [equal_color], attributes: [size]}
    - {types: [equal_material], attributes: [shape]}
    - {types: [equal_shape], attributes: [color]}
comparison-ood:
  hops: 0
  objects: [2, 5]
  families:
    - {types: [equal_size], attributes: [color]}
    - {types: [equal_color], attributes: [shape]}
    - {types: [equal_material], attributes: [size]}
    - {types: [equal_shape], attributes: [material]}

0-hop:
  hops: 0
  families: &full
    - {types: [count, exist]}
0-hop-a:
  hops: 0
  families:
    - {types: [count], attributes: [color, size]}
    - {types: [exist], attributes: [material, shape]}

1-hop-a:
  hops: 1
  families: &bias-a
    - {types: [count], attributes: [color, size], relations: [left, front]}
    - {types: [exist], attributes: [material, shape], relations: [right, behind]}
1-hop-b:
  hops: 1
  families:
    - {types: [count], attributes: [material, shape], relations: [right, behind]}
    - {types: [exist], attributes: [color, size], relations: [left, front]}
1-hop-full:
  hops: 1
  families: *full

2-hop-a:
  hops: 2
  attributes_per_description: [0, 2]
  tests: [0-hop, 2-hop-ood, 3-hop-a, 3-hop-ood]
  families: *bias-a
2-hop-ood: &ood
  hops: 2
  attributes_per_description: [0, 2]
  commonest_count: 0.35
  never_within:
    - {attributes: [color, size], relations: [left, front]}
    - {attributes: [material, shape], relations: [right, behind]}
  families:
    - {attributes: [color, size], relations: [right, behind]}
    - {attributes: [material, shape], relations: [left, front]}
    - {attributes: [color, material], relations: [left, right]}
    - {attributes: [color, material], relations: [left, behind]}
    - {attributes: [color, material], relations: [front, right]}
    - {attributes: [color, material], relations: [front, behind]}
    - {attributes: [color, shape], relations: [left, right]}
    - {attributes: [color, shape], relations: [left, behind]}
    - {attributes: [color, shape], relations: [front, right]}
    - {attributes: [color, shape], relations: [front, behind]}
    - {attributes: [size, material], relations: [left, right]}
    - {attributes: [size, material], relations: [left, behind]}
    - {attributes: [size, material], relations: [front, right]}
    - {attributes: [size, material], relations: [front, behind]}
    - {attributes: [size, shape], relations: [left, right]}
    - {attributes: [size, shape], relations: [left, behind]}
    - {attributes: [size, shape], relations: [front, right]}
    - {attributes: [size, shape], relations: [front, behind]}
# Not in the paper: as diverse as 1-hop-full, but no shorter than 2-hop-a.
2-hop-full:
  hops: 2
  families: *full

3-hop-a:
  hops: 3
  attributes_per_description: [0, 2]
  families: *bias-a
3-hop-ood:
  <<: *ood
  hops: 3
3-hop-full:
  hops: 3
  families: *full
