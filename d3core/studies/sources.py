"""Where a run's scenes and images come from."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from d3core.datasets.downloads import features_file, scenes_file
from d3core.datasets.feature_files import FeatureRows, features_digest
from d3core.datasets.images import list_images
from d3core.datasets.scene_files import read_scenes
from d3core.errors import InputError
from d3core.files import file_digest
from d3core.vision.seeing import GRIDS, FrontEnd, Pictures
from d3core.world import renderer, sampler
from d3core.world.scenes import Scenes


@dataclass(frozen=True)
class Source:
    """A fixed set of scenes: drawn by us, or the first of a CoGenT split in the folder `data`."""

    split: str  # trainA, valA or valB
    count: int
    objects: tuple[int, int]
    data: str = field(default="", repr=False)

    def identity(self) -> dict[str, Any]:
        origin: int | str = sampler.VERSION
        if self.data:
            if not (path := scenes_file(self.data, self.split)).is_file():
                raise InputError(f"{path}: there is no such file; data must be a CoGenT download")
            origin = file_digest(path)
        return {
            "split": self.split,
            "count": self.count,
            "objects": list(self.objects),
            "origin": origin,
        }

    def features(self, front_end: FrontEnd) -> Path | None:
        """The file of features that stands in for the images, if there is one."""
        path = features_file(self.data, self.split)
        return path if self.data and front_end.name == "resnet" and path.is_file() else None

    def vision_versions(self, front_end: FrontEnd) -> dict[str, int | str]:
        """The version of each part that stands between these scenes and a model."""
        versions = front_end.versions()
        if path := self.features(front_end):
            versions["features"] = features_digest(path)
        if front_end.name in ("objects", *GRIDS) and not self.data:
            versions["renderer"] = renderer.VERSION
        return versions


def load_scenes(source: Source) -> Scenes:
    return _scenes(source, source.identity()["origin"])


@lru_cache(maxsize=6)
def _scenes(source: Source, origin: int | str) -> Scenes:
    """`origin` keeps a file that has changed from being served from memory."""
    if not source.data:
        palette = source.split[-1].lower()
        return sampler.sample_scenes(
            source.count, palette, objects=source.objects, split=source.split, jobs=1
        )
    scenes = read_scenes(scenes_file(source.data, source.split))
    sizes = scenes.present.sum(1)
    return scenes[(source.objects[0] <= sizes) & (sizes <= source.objects[1])][: source.count]


def pictures(source: Source, front_end: FrontEnd) -> Pictures:
    """What the front end is given for each scene."""
    scenes = load_scenes(source)
    if not source.data:
        return scenes
    if path := source.features(front_end):
        return FeatureRows.of(path, scenes.image_index)
    folder = Path(source.data, "images", source.split)
    found = list_images(folder)
    if missing := [name for name in scenes.image_filename if name not in found]:
        raise InputError(f"{folder}: {len(missing):,} images are missing, such as {missing[0]!r}")
    return [found[name] for name in scenes.image_filename]
