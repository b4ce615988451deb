"""What a front end sees in a source's images is worked out once, and kept in `<runs>/cache`."""

import io
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from filelock import Timeout
from tqdm import tqdm

from d3core.files import digest, lock_for, replacing
from d3core.parallel import chunks, progress
from d3core.studies.sources import Source, load_scenes, pictures
from d3core.vision import front_ends
from d3core.vision.detector import Detections
from d3core.vision.seeing import GRIDS, FrontEnd, see_grids
from d3core.vision.visuals import Shards, Visuals

_SHARD = 496  # images to a file, and so the most work that a kill can lose
_CACHED = ("objects", *GRIDS)


def _shard(front_end: FrontEnd) -> int:
    return 20 if front_end.name == "vlm" else _SHARD  # that one takes seconds an image


def _folder(source: Source, front_end: FrontEnd, runs: Path) -> Path:
    return runs / "cache" / digest([source.identity(), source.vision_versions(front_end)])


def unseen_images(source: Source, front_end: FrontEnd, runs: Path) -> int:
    """About how many images the cache still lacks."""
    if front_end.name not in _CACHED:
        return 0
    return uncached(source.count, front_end, _folder(source, front_end, runs))


def uncached(count: int, front_end: FrontEnd, folder: Path) -> int:
    return max(0, count - _shard(front_end) * len(list(folder.glob("*.np?"))))


def _checksum(content: memoryview) -> bytes:
    return zlib.crc32(content).to_bytes(4)


def _read(path: Path) -> Any:
    """Detections, or grids mapped from disk. None if the file is absent or damaged."""
    try:
        if path.suffix == ".npy":
            content = np.memmap(path, mode="r")
            whole = _checksum(content[:-4].data) == content[-4:].tobytes()
            return np.load(path, mmap_mode="r") if whole else None
        with np.load(io.BytesIO(path.read_bytes())) as stored:
            return Detections(*(stored[name] for name in Detections._fields))
    except (OSError, ValueError, KeyError, EOFError, NotImplementedError, zipfile.BadZipFile):
        return None


def _write(
    path: Path, front_end: FrontEnd, images: Any, device: str, jobs: int | None, bar: "tqdm[Any]"
) -> None:
    content = io.BytesIO()
    if front_end.name == "objects":
        found = front_ends.detect(images, front_ends.shipped_detector(device), jobs=jobs, bar=bar)
        np.savez(content, **found._asdict())
    else:
        parts = []
        for grids in front_end.grids(images, device, jobs):
            parts.append(grids)
            bar.update(len(grids))
        np.save(content, np.concatenate(parts))
        content.write(_checksum(content.getbuffer()))
    with replacing(path) as scratch:
        scratch.write_bytes(content.getbuffer())


def cached_parts(
    images: Any, front_end: FrontEnd, folder: Path, label: str, device: str, jobs: int | None
) -> list[Any]:
    """What the front end sees, shard by shard. Processes that need the same images share the work,
    each taking the shards that no other is busy with."""

    def shard(rows: slice, wait: bool) -> Any:
        path = folder / f"{rows.start}.{'npz' if front_end.name == 'objects' else 'npy'}"
        with suppress(Timeout), lock_for(path).acquire(blocking=wait):
            if (found := _read(path)) is not None:
                bar.total = (bar.total or 0) - (rows.stop - rows.start)
                return found
            _write(path, front_end, images[rows], device, jobs, bar)
            return _read(path)
        return None

    shards = chunks(len(images), _shard(front_end))
    with progress(f"perceive {label}", len(images), "images") as bar:
        parts = [shard(rows, wait=False) for rows in shards]
        return [
            shard(rows, wait=True) if part is None else part
            for part, rows in zip(parts, shards, strict=True)
        ]


def load_visuals(
    source: Source, front_end: FrontEnd, runs: Path, device: str = "cpu", jobs: int | None = None
) -> Visuals:
    if front_end.name not in _CACHED:
        return front_end.see(load_scenes(source))
    images, folder = pictures(source, front_end), _folder(source, front_end, runs)
    return joined(cached_parts(images, front_end, folder, source.split, device, jobs), front_end)


def joined(parts: list[Any], front_end: FrontEnd) -> Visuals:
    if front_end.name != "objects":
        return see_grids(Shards(parts))
    return front_ends.see_objects(Detections(*map(np.concatenate, zip(*parts, strict=True))))
