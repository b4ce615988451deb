"""Many scenes as a few arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from d3core.errors import InputError
from d3core.world import geometry
from d3core.world.attributes import COLOR, FIRST_FEATURE, MATERIAL, RADII, RGB, SHAPE, SIZE
from d3core.world.camera import DIRECTIONS

MAX_OBJECTS = 32  # object sets are bit masks
RELATION_MARGIN = 0.2


@dataclass(frozen=True)
class Scenes:
    """N scenes with room for K objects each. A number that a file did not give is NaN.

    Index with a slice or an array of rows to get a subset.
    """

    attributes: np.ndarray  # (N, K, 4) int8: indices into VALUES; -1 where there is no object
    positions: np.ndarray  # (N, K, 3) centres
    rotations: np.ndarray  # (N, K) yaw; CLEVR draws it from 0..360 and applies it as radians
    pixels: np.ndarray  # (N, K, 3) column, row and depth in a 480x320 image
    relations: np.ndarray  # (N, 4, K) int64: bit j of [n, r, i] says that j is RELATIONS[r] of i
    directions: np.ndarray  # (N, 4, 3) the ground vector of each relation
    cameras: np.ndarray  # (N, 3)
    lamps: np.ndarray  # (N, 3, 3) key, fill and back
    image_index: np.ndarray  # (N,) int64
    image_filename: np.ndarray  # (N,) str objects; empty where a file gave none
    split: np.ndarray  # (N,) str objects

    def __len__(self) -> int:
        return len(self.attributes)

    def __getitem__(self, rows: slice | np.ndarray) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def present(self) -> np.ndarray:
        """(N, K) bool: which slots hold an object. Objects fill the first slots."""
        return self.attributes[..., 0] >= 0

    def one_hot(self) -> np.ndarray:
        """(N, K, 15) bool: which of FEATURES each object has."""
        features = self.attributes + FIRST_FEATURE[:4].astype(np.int8)
        return (features[..., None] == np.arange(15)).any(-2) & self.present[..., None]

    def feature_masks(self) -> np.ndarray:
        """(N, 15) int64: the set of objects with each of FEATURES."""
        return _bit_masks(self.one_hot().swapaxes(1, 2))


def empty_scenes(count: int, slots: int) -> Scenes:
    """Scenes with no objects yet, to be filled in place."""
    slots = max(slots, 1)
    return Scenes(
        attributes=np.full((count, slots, 4), -1, np.int8),
        positions=np.zeros((count, slots, 3)),
        rotations=np.full((count, slots), np.nan),
        pixels=np.full((count, slots, 3), np.nan),
        relations=np.zeros((count, 4, slots), np.int64),
        directions=np.tile(DIRECTIONS, (count, 1, 1)),
        cameras=np.full((count, 3), np.nan),
        lamps=np.full((count, 3, 3), np.nan),
        image_index=np.arange(count),
        image_filename=np.full(count, "", object),
        split=np.full(count, "", object),
    )


def join_scenes(parts: Sequence[Scenes]) -> Scenes:
    joined = empty_scenes(sum(map(len, parts)), max(part.attributes.shape[1] for part in parts))
    start = 0
    for part in parts:
        for name, values in vars(part).items():
            getattr(joined, name)[start:][tuple(map(slice, values.shape))] = values
        start += len(part)
    return joined


def check_placed(scenes: Scenes) -> None:
    """Questions need only relationships, but drawing or seeing a scene needs positions."""
    unplaced = (np.isnan(scenes.positions).any(-1) & scenes.present).any(-1)
    if unplaced.any():
        raise InputError(f"scene {unplaced.argmax()}: an object has no 3d_coords")


def _bit_masks(members: np.ndarray) -> np.ndarray:
    masks = np.zeros(members.shape[:-1], np.int64)
    for k in range(members.shape[-1]):
        masks |= members[..., k].astype(np.int64) << k
    return masks


def relations_of(
    positions: np.ndarray,
    present: np.ndarray,
    directions: np.ndarray,
    margin: float = RELATION_MARGIN,
) -> np.ndarray:
    """`Scenes.relations` by CLEVR's rule: j is more than `margin` beyond i in that direction."""
    along = np.einsum("nkc,nrc->nrk", positions, directions)
    along = np.where(present[:, None], along, np.nan)
    rows = [_bit_masks(along - along[..., i, None] > margin) for i in range(along.shape[-1])]
    return np.stack(rows, -1)


@geometry.kernel
def solids_of(attributes: np.ndarray, positions: np.ndarray, rotations: np.ndarray) -> np.ndarray:
    """One scene's objects as the rows that `geometry` works on."""
    solids = np.empty(((attributes[:, 0] >= 0).sum(), 10))
    for i in range(len(solids)):
        solids[i, geometry.X], solids[i, geometry.Y] = positions[i, 0], positions[i, 1]
        solids[i, geometry.RADIUS] = RADII[attributes[i, SIZE]]
        solids[i, geometry.KIND] = attributes[i, SHAPE]
        solids[i, geometry.COS], solids[i, geometry.SIN] = (
            np.cos(rotations[i]),
            np.sin(rotations[i]),
        )
        solids[i, geometry.METAL] = attributes[i, MATERIAL]
        for channel in range(3):
            solids[i, geometry.RED + channel] = RGB[attributes[i, COLOR], channel] / 255
    return solids
