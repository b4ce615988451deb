"""Folders laid out as CLEVR and CoGenT are downloaded: `scenes/` beside `images/`."""

from pathlib import Path

from d3core.datasets.images import pictured
from d3core.datasets.scene_files import read_scenes
from d3core.errors import InputError, choose
from d3core.files import StrPath
from d3core.world.scenes import Scenes, join_scenes


def scenes_file(folder: StrPath, split: str) -> Path:
    return Path(folder, "scenes", f"CLEVR_{split}_scenes.json")


def features_file(folder: StrPath, split: str) -> Path:
    return Path(folder, f"{split}_features.h5")


def read_pictured(folder: StrPath, parity: str = "all") -> tuple[Scenes, list[Path]]:
    """The scenes of every split that have their image, and those images.

    `parity` keeps to `even` or `odd` image indices: we develop on the one and report on the other.
    """
    choose("parity", parity, ("all", "even", "odd"))
    files = sorted(Path(folder, "scenes").glob("*_scenes.json"))
    if not files:
        raise InputError(f"{scenes_file(folder, '<split>')}: there is no such file")
    scenes = join_scenes([read_scenes(file) for file in files])
    if parity != "all":
        scenes = scenes[scenes.image_index % 2 == (parity == "odd")]
    return pictured(scenes, Path(folder, "images"))
