"""What a model is shown of an image: one token for each object."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np
from tqdm import tqdm

from d3core.datasets.images import read_image
from d3core.parallel import progress, thread_map
from d3core.vision.detector import FEATURE_SIZE, IMAGE_SIZE, Detections, Detector
from d3core.world.attributes import FEATURES, RELATIONS
from d3core.world.camera import CAMERA, DIRECTIONS, project
from d3core.world.renderer import render
from d3core.world.scenes import Scenes, check_placed, empty_scenes, relations_of

VERSION = 1
_THRESHOLDS = np.linspace(-3.6, 3.6, 12)
_GROUND_AXES = DIRECTIONS[[RELATIONS.index("right"), RELATIONS.index("front")]]
TOKEN_SIZES = {
    "objects": FEATURE_SIZE + 2 * len(_THRESHOLDS),
    "scene": len(FEATURES) + 2 * len(_THRESHOLDS),
    "none": 0,
}
_BATCH = 16


@dataclass(frozen=True)
class Visuals:
    """N images as tokens."""

    tokens: np.ndarray  # (N, K, size) float16; zero where masked
    mask: np.ndarray  # (N, K) bool: which tokens are real. Those come first

    def __len__(self) -> int:
        return len(self.mask)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(
            np.concatenate([p.tokens for p in parts]), np.concatenate([p.mask for p in parts])
        )


def _with_positions(features: np.ndarray, positions: np.ndarray, mask: np.ndarray) -> Visuals:
    """Append each ground coordinate as soft thresholds, which make "left of" easy to learn."""
    beyond = np.tanh(1.5 * ((positions @ _GROUND_AXES.T)[..., None] - _THRESHOLDS))
    tokens = np.concatenate([features, beyond.reshape(*mask.shape, -1)], -1)
    return Visuals(np.where(mask[..., None], tokens, 0).astype(np.float16), mask)


def see_nothing(count: int) -> Visuals:
    return Visuals(np.zeros((count, 1, 0), np.float16), np.zeros((count, 1), bool))


def see_scenes(scenes: Scenes) -> Visuals:
    """The `scene` front end: true attributes and positions."""
    check_placed(scenes)
    return _with_positions(2.0 * scenes.one_hot(), scenes.positions, scenes.present)


def see_objects(detections: Detections) -> Visuals:
    """The `objects` front end: the detector's hidden features and estimated positions."""
    present = detections.attributes[..., 0] >= 0
    return _with_positions(detections.features, detections.positions, present)


@cache
def shipped_detector(device: str = "cpu") -> Detector:
    return Detector.load().to(device)


def detect(
    source: Scenes | Sequence[Path],
    detector: Detector | None = None,
    *,
    jobs: int | None = None,
    bar: "tqdm[Any] | None" = None,
) -> Detections:
    """Run the detector on image files, or on scenes, which are rendered at its own size.

    Progress goes to `bar` if this is part of a larger job.
    """
    detector = detector or shipped_detector()
    if isinstance(source, Scenes):
        images = render(source, IMAGE_SIZE, jobs=jobs)
    else:
        images = thread_map(lambda path: read_image(path, IMAGE_SIZE), source, jobs)
    parts = []
    with progress("perceive", len(source), "images") if bar is None else nullcontext(bar) as shown:
        while batch := list(islice(images, _BATCH)):
            parts.append(detector.detect(np.stack(batch)))
            shown.update(len(batch))
    return Detections(*map(np.concatenate, zip(*parts, strict=True)))


def scenes_from(detections: Detections) -> Scenes:
    """What was detected, as scenes. CLEVR orders every pair of objects on both axes, so
    relationships are read with no margin: a narrow gap is an error of the estimate."""
    scenes = empty_scenes(*detections.attributes.shape[:2])
    scenes.attributes[:], scenes.positions[:] = detections.attributes, detections.positions.round(4)
    scenes.pixels[:] = project(np.tile(CAMERA, (len(scenes), 1)), scenes.positions)
    scenes.relations[:] = relations_of(scenes.positions, scenes.present, scenes.directions, 0.0)
    return scenes


def see(vision: str, source: Scenes | Sequence[Path], jobs: int | None = None) -> Visuals:
    """Any front end on either input: scenes are rendered, or images perceived, as needed."""
    if vision == "none":
        return see_nothing(len(source))
    if vision == "objects":
        return see_objects(detect(source, jobs=jobs))
    return see_scenes(
        source if isinstance(source, Scenes) else scenes_from(detect(source, jobs=jobs))
    )
