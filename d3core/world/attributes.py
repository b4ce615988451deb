"""CLEVR's closed world: attributes, their values, relations and palettes (Johnson et al., 2017)."""

import numpy as np

# In the order in which a description's filters are applied and its words are spoken.
VALUES: dict[str, tuple[str, ...]] = {
    "size": ("small", "large"),
    "color": ("gray", "red", "blue", "green", "brown", "purple", "cyan", "yellow"),
    "material": ("rubber", "metal"),
    "shape": ("cube", "sphere", "cylinder"),
}
ATTRIBUTES = tuple(VALUES)
SIZE, COLOR, MATERIAL, SHAPE = range(4)
CUBE, SPHERE, CYLINDER = range(3)
RELATIONS = ("left", "right", "front", "behind")

# A feature is one of the 15 attribute values; feature = FIRST_FEATURE[attribute] + value.
FEATURES = tuple((name, value) for name, values in VALUES.items() for value in values)
FIRST_FEATURE = np.array([0, 2, 10, 12, 15])

RADII = np.array([0.35, 0.7])
RGB = np.array(
    [
        (87, 87, 87),
        (173, 35, 35),
        (42, 75, 215),
        (29, 105, 20),
        (129, 74, 25),
        (129, 38, 192),
        (41, 208, 208),
        (255, 238, 51),
    ]
)

_ALL = VALUES["color"]
_FIRST_HALF = ("gray", "blue", "brown", "yellow")
_SECOND_HALF = ("red", "green", "purple", "cyan")
PALETTES = {
    "plain": {"cube": _ALL, "sphere": _ALL, "cylinder": _ALL},
    "a": {"cube": _FIRST_HALF, "sphere": _ALL, "cylinder": _SECOND_HALF},
    "b": {"cube": _SECOND_HALF, "sphere": _ALL, "cylinder": _FIRST_HALF},
}
