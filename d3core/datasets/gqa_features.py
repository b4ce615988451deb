"""GQA's own image features: a 7x7 grid, or up to 100 detected objects."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any, Self

import h5py
import numpy as np

from d3core.datasets.feature_files import halved
from d3core.datasets.photo_downloads import GQA_SITE
from d3core.errors import InputError
from d3core.files import StrPath, located, read_json

GQA_FEATURES = ("gqa-spatial", "gqa-objects")
_KEYS = {"spatial": ("file", "idx"), "objects": ("file", "idx", "objectsNum", "width", "height")}


def index_file(folder: StrPath, vision: str) -> Path:
    """The file that says where each image's features are. Those lie beside it."""
    kind = vision.removeprefix("gqa-")
    paths = [Path(folder, home, f"gqa_{kind}_info.json") for home in (kind, "")]
    if not (path := next(filter(Path.is_file, paths), None)):
        raise InputError(f"{paths[0]}: there is no such file; get the features from {GQA_SITE}")
    return path


@dataclass(frozen=True)
class GQAFeatures:
    """Some images' entries in an index file."""

    folder: Path
    kind: str  # spatial or objects
    entries: list[dict[str, int]]

    @classmethod
    def of(cls, folder: StrPath, vision: str, images: Sequence[str]) -> Self:
        path, kind = index_file(folder, vision), vision.removeprefix("gqa-")
        if not isinstance(index := read_json(path), dict):
            raise InputError(f"{path}: expected an object that maps image ids to places")
        ids = [image.removesuffix(".jpg") for image in images]
        if missing := [image for image in ids if image not in index]:
            raise InputError(
                f"{path}: {len(missing):,} of {len(ids):,} images are missing, such as "
                f"{missing[0]!r}; get the features from {GQA_SITE}"
            )
        for image in ids:
            entry = index[image] if isinstance(index[image], dict) else {}
            if not all(type(entry.get(key)) is int and entry[key] >= 0 for key in _KEYS[kind]):
                raise InputError(f"{path}: image {image!r} needs {', '.join(_KEYS[kind])}")
        features = cls(path.parent, kind, [index[image] for image in ids])
        for file in sorted({features._file(entry) for entry in features.entries}):
            if not file.is_file():
                raise InputError(f"{file}: there is no such file; get it from {GQA_SITE}")
        return features

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, which: slice) -> Self:
        return replace(self, entries=self.entries[which])

    def _file(self, entry: dict[str, int]) -> Path:
        return self.folder / f"gqa_{self.kind}_{entry['file']}.h5"

    def _tokens(self, file: Any, entry: dict[str, int]) -> np.ndarray:
        features = file["features"][entry["idx"]]
        if self.kind == "spatial":
            return features.transpose(1, 2, 0).reshape(-1, len(features))
        sides = np.maximum([entry["width"], entry["height"]] * 2, 1)
        tokens = np.hstack([features, file["bboxes"][entry["idx"]] / sides])
        tokens[entry["objectsNum"] :] = 0
        return tokens

    def grids(self) -> Iterator[np.ndarray]:
        """Each image as float16 (1, tokens, size). An object ends with its box, from 0 to 1."""
        for path, entries in groupby(self.entries, self._file):
            with located(str(path)):
                try:
                    with h5py.File(path, "r") as file:
                        for entry in entries:
                            yield halved(self._tokens(file, entry), entry["idx"])[None]
                except (OSError, KeyError, IndexError, ValueError) as error:
                    raise InputError(f"not GQA's {self.kind} features: {error}") from error
