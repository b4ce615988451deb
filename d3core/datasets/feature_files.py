"""The HDF5 files of image features that CLEVR's trainers read."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import h5py
import numpy as np

from d3core.errors import InputError
from d3core.files import StrPath, located


@contextmanager
def _features(path: StrPath) -> Iterator[h5py.Dataset]:
    with located(str(path)):
        try:
            with h5py.File(path, "r") as file:
                found = file.get("features")
                if not isinstance(found, h5py.Dataset) or found.dtype.kind != "f":
                    raise InputError("it needs a dataset 'features' of floats")
                if found.ndim != 4 or found.shape[2] != found.shape[3] or not found.size:
                    raise InputError(
                        f"'features' must be (images, channels, side, side), not {found.shape}"
                    )
                yield found
        except OSError as error:
            raise InputError(f"cannot be read as HDF5: {error}") from error


def halved(features: np.ndarray, row: int) -> np.ndarray:
    if not (np.abs(features) <= np.finfo(np.float16).max).all():
        raise InputError(f"row {row} is not finite in half precision")
    return features.astype(np.float16, "C")


@dataclass(frozen=True)
class FeatureRows:
    """Some images of a features file, in which the row is the `image_index`."""

    path: Path
    rows: np.ndarray

    @classmethod
    def of(cls, path: StrPath, rows: np.ndarray | None = None) -> Self:
        """By default, every row."""
        with _features(path) as features:
            rows = np.arange(len(features)) if rows is None else rows
            if (absent := rows[(rows < 0) | (rows >= len(features))]).size:
                raise InputError(
                    f"it has {len(features):,} rows, so {absent.size:,} images are missing, "
                    f"such as image_index {absent[0]}"
                )
        return cls(Path(path), rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: slice | np.ndarray) -> Self:
        return replace(self, rows=self.rows[which])

    def grids(self) -> Iterator[np.ndarray]:
        """Each image as float16 (1, cells, channels)."""
        with _features(self.path) as features:
            for row in self.rows:
                grid = features[row]
                yield halved(grid.reshape(1, len(grid), -1).transpose(0, 2, 1), row)


def features_digest(path: StrPath) -> str:
    """A hash of the shape and of 16 evenly spread rows, since these files run to 56 GB."""
    with _features(path) as features:
        rows = np.unique(np.linspace(0, len(features) - 1, 16).astype(int))
        return hashlib.sha256(str(features.shape).encode() + features[rows].tobytes()).hexdigest()[
            :16
        ]
