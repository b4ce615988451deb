"""A run: everything that decides a trained model, and its name."""

import math
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

from d3core.datasets.mixing import Mix, parse_mix
from d3core.errors import InputError, at_least, choose
from d3core.files import StrPath, digest
from d3core.models import model_class
from d3core.questions import english, sampler
from d3core.studies.sources import Source
from d3core.training import trainer
from d3core.training.trainer import Recipe


@dataclass(frozen=True)
class Scale:
    train_scenes: int
    train_size: int
    test_scenes: int  # in each palette
    test_size: int
    width: int
    depth: int
    recipe: Recipe


SCALES = {
    "smoke": Scale(150, 1_000, 50, 100, width=32, depth=2, recipe=Recipe(30, 64, 0.008)),
    "book": Scale(
        20_000, 300_000, 1_000, 5_000, width=64, depth=4, recipe=Recipe(5_000, 256, 0.008)
    ),
}
# Questions without hops are few and soon learnt, and so is all that a blind model can learn.
_SHORT = 4


@dataclass(frozen=True)
class Run:
    """Make one with `plan_run`."""

    model: str
    vision: str
    scale: str
    train: Mix
    seed: int
    source: Source
    train_size: int
    width: int
    depth: int
    recipe: Recipe
    variant: str  # how the recipe departs from the scale's; empty if it does not
    precision: str = "fp32"

    def identity(self) -> dict[str, Any]:
        """What the name is a hash of. Device, paths and library versions are left out."""
        return {
            "model": self.model,
            "vision": self.vision,
            "scale": self.scale,
            "train_set": str(self.train),
            "train_size": self.train_size,
            "seed": self.seed,
            "scenes": self.source.identity(),
            "width": self.width,
            "depth": self.depth,
            "recipe": asdict(self.recipe),
            "precision": self.precision,
            "sets": [declared.declaration() for declared, _ in self.train.parts],
            "versions": {
                "questions": sampler.VERSION,
                "english": english.VERSION,
                "model": model_class(self.model).version,
                "trainer": trainer.VERSION,
                **self.source.vision_versions(self.vision),
            },
        }

    @cached_property
    def name(self) -> str:
        return digest(self.identity())

    def __str__(self) -> str:
        return f"{self.model} on {self.train}, seed {self.seed}"


def plan_run(
    model: str,
    train: str | Mix,
    *,
    vision: str = "objects",
    scale: str = "book",
    seed: int = 0,
    data: StrPath | None = None,
    steps: int | None = None,
    train_size: int | None = None,
    lr: float | None = None,
    batch_size: int | None = None,
) -> Run:
    """The run that trains `model` on the mix `train`. What is not given comes from the scale."""
    sees, mix = model_class(model).sees, parse_mix(train)
    choose("vision", vision, ("objects", "scene") if sees else ("objects", "scene", "none"))
    sizes = SCALES[choose("scale", scale, SCALES)]
    standard, scenes, questions = sizes.recipe, sizes.train_scenes, sizes.train_size
    if mix.base.hops == 0:
        scenes, questions = scenes // 2, questions // _SHORT
    if mix.base.hops == 0 or not sees:
        standard = replace(standard, steps=standard.steps // _SHORT)
    if lr is not None and not (isinstance(lr, int | float) and 0 < lr < math.inf):
        raise InputError(f"lr must be a positive number, not {lr!r}")
    recipe = replace(
        standard,
        steps=standard.steps if steps is None else at_least("steps", steps, 1),
        batch_size=standard.batch_size
        if batch_size is None
        else at_least("batch_size", batch_size, 1),
        lr=standard.lr if lr is None else float(lr),
    )
    changed = [
        f"{key}={value}" for key, value in asdict(recipe).items() if value != getattr(standard, key)
    ]
    return Run(
        model=model,
        vision=vision if sees else "none",
        scale=scale,
        train=mix,
        seed=at_least("seed", seed, 0),
        source=Source("trainA", scenes, mix.base.objects, str(data or "")),
        train_size=questions if train_size is None else at_least("train_size", train_size, 1),
        width=sizes.width,
        depth=sizes.depth,
        recipe=recipe,
        variant=" ".join([*changed, *(["cogent"] if data else [])]),
    )
