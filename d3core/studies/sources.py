"""Where a run's scenes come from, and the cache of what the detector sees in them."""

import hashlib
import io
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from filelock import Timeout

from d3core.datasets.downloads import scenes_file
from d3core.datasets.images import list_images
from d3core.datasets.scene_files import read_scenes
from d3core.errors import InputError
from d3core.files import digest, lock_for, replacing
from d3core.parallel import chunks, progress
from d3core.vision import detector, front_ends
from d3core.vision.detector import Detections
from d3core.vision.front_ends import Visuals
from d3core.world import renderer, sampler
from d3core.world.scenes import Scenes

_SHARD = 496  # images to a cache file, and so the most work that a kill can lose


@dataclass(frozen=True)
class Source:
    """A fixed set of scenes: drawn by us, or the first of a CoGenT split in the folder `data`."""

    split: str  # trainA, valA or valB
    count: int
    objects: tuple[int, int]
    data: str = field(default="", repr=False)

    def identity(self) -> dict[str, Any]:
        origin = _file_digest(scenes_file(self.data, self.split)) if self.data else sampler.VERSION
        return {
            "split": self.split,
            "count": self.count,
            "objects": list(self.objects),
            "origin": origin,
        }

    def vision_versions(self, vision: str) -> dict[str, int]:
        """The version of each part that stands between these scenes and a model."""
        drawn = {"renderer": renderer.VERSION} if vision == "objects" and not self.data else {}
        return vision_versions(vision) | drawn


def vision_versions(vision: str) -> dict[str, int]:
    seen = {"front_end": front_ends.VERSION} if vision != "none" else {}
    return seen | ({"detector": detector.VERSION} if vision == "objects" else {})


@lru_cache
def _file_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; data must be a CoGenT download") from error


@lru_cache(maxsize=6)
def load_scenes(source: Source) -> Scenes:
    if not source.data:
        palette = source.split[-1].lower()
        return sampler.sample_scenes(
            source.count, palette, objects=source.objects, split=source.split, jobs=1
        )
    scenes = read_scenes(scenes_file(source.data, source.split))
    sizes = scenes.present.sum(1)
    return scenes[(source.objects[0] <= sizes) & (sizes <= source.objects[1])][: source.count]


def _images(source: Source, scenes: Scenes) -> Scenes | Sequence[Path]:
    if not source.data:
        return scenes
    folder = Path(source.data, "images", source.split)
    found = list_images(folder)
    if missing := [name for name in scenes.image_filename if name not in found]:
        raise InputError(f"{folder}: {len(missing):,} images are missing, such as {missing[0]!r}")
    return [found[name] for name in scenes.image_filename]


def _read_shard(path: Path) -> Detections | None:
    """None if the file is absent or damaged; it is then made again."""
    try:
        with np.load(io.BytesIO(path.read_bytes())) as stored:
            return Detections(*(stored[name] for name in Detections._fields))
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        return None


def cache_folder(source: Source, runs: Path) -> Path:
    return runs / "cache" / digest([source.identity(), source.vision_versions("objects")])


def unseen_images(source: Source, runs: Path) -> int:
    """About how many images the cache still lacks."""
    return max(0, source.count - _SHARD * len(list(cache_folder(source, runs).glob("*.npz"))))


def load_visuals(
    source: Source, vision: str, runs: Path, device: torch.device, jobs: int | None
) -> Visuals:
    """The front end's tokens. The detector runs once for each image: processes that need the same
    images share the work, each taking the shards that no other is busy with."""
    scenes = load_scenes(source)
    if vision != "objects":
        return front_ends.see(vision, scenes)
    images, folder = _images(source, scenes), cache_folder(source, runs)

    def shard(rows: slice, wait: bool) -> Detections | None:
        path = folder / f"{rows.start}.npz"
        with suppress(Timeout), lock_for(path).acquire(blocking=wait):
            if (visuals := _read_shard(path)) is None:
                network = front_ends.shipped_detector(str(device))
                visuals = front_ends.detect(images[rows], network, jobs=jobs, bar=bar)
                with replacing(path) as scratch, scratch.open("wb") as file:
                    np.savez(file, **visuals._asdict())
                return visuals
            bar.total = (bar.total or 0) - len(visuals.features)
            return visuals
        return None

    shards = chunks(len(scenes), _SHARD)
    with progress(f"perceive {source.split}", len(scenes), "images") as bar:
        parts = [shard(rows, wait=False) for rows in shards]
        parts = [part or shard(rows, wait=True) for part, rows in zip(parts, shards, strict=True)]
    return front_ends.see_objects(Detections(*map(np.concatenate, zip(*parts, strict=True))))
