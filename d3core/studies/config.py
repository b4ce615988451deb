"""A run: everything that decides a trained model, and its name."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Generic, TypeVar

from d3core.datasets.mixing import Mix, MixOf
from d3core.datasets.photos import PhotoSet
from d3core.errors import InputError, at_least, choose
from d3core.files import StrPath, digest
from d3core.models import GENERATORS, PIPELINES, SYMBOLIC, model_class, model_version
from d3core.models.base import Architecture
from d3core.studies.data_source import DataSource
from d3core.studies.photo_data import PhotoData
from d3core.studies.records import Record
from d3core.studies.samples import photo_set
from d3core.studies.scales import RECIPES, Scale, load_scale
from d3core.studies.scene_data import SceneData
from d3core.studies.stages import Stage, plan_stages
from d3core.training import trainer
from d3core.training.devices import PRECISIONS, precision_for
from d3core.training.recipes import Recipe
from d3core.vision.seeing import FrontEnd

Data = TypeVar("Data", bound=DataSource)
Departures = Mapping[str, str | int | float | bool]  # the settings that are not the scale's own
_NUMBERS = {"steps": int, "batch_size": int, "lr": float, "finetuning": int, "sample": int}


def spelt(departures: Departures) -> str:
    """As `d3 results` shows them, in its column `variant`."""
    return " ".join(k if value is True else f"{k}={value}" for k, value in departures.items())


@dataclass(frozen=True)
class Run(Generic[Data]):
    """Make one with `plan_run`."""

    model: str
    front_end: FrontEnd
    data: Data
    seed: int
    train_size: int | None  # None for the whole base set
    architecture: Architecture
    recipe: Recipe
    precision: str
    departures: Departures = field(hash=False)
    parts: tuple["Run", ...] = ()  # a pipeline's generator, then its executor if that is trained
    typed: bool = False
    curriculum: bool = False  # the questions that are mixed in come first
    stages: tuple[Stage, ...] = ()  # if the model learns in stages; `recipe` is that for programs

    @property
    def vision(self) -> str:
        return self.front_end.name

    @property
    def scale(self) -> str:
        return self.data.scale

    @property
    def train(self) -> MixOf[Any]:
        return self.data.mix

    @property
    def variant(self) -> str:
        return spelt(self.departures)

    def identity(self) -> dict[str, Any]:
        """What the name is a hash of. Device, paths and library versions are left out."""
        roles = zip(("generator", "executor"), self.parts, strict=False)
        pipeline = {"parts": {role: part.name for role, part in roles}, "typed": self.typed}
        return {
            "model": self.model,
            "vision": self.vision,
            "scale": self.scale,
            "train_set": str(self.train),
            "train_size": self.train_size,
            "seed": self.seed,
            **self.data.identity(),
            **(self.data.criterion_identity() if self.recipe.criterion else {}),
            "architecture": self.architecture.identity(),
            "recipe": self.recipe.identity(),
            "precision": self.precision,
            "versions": {
                "model": model_version(self.model),
                "trainer": trainer.VERSION,
                **self.data.versions(self.front_end),
            },
            **(pipeline if self.parts else {}),
            **({"curriculum": True} if self.curriculum else {}),
            **({"stages": [stage.identity() for stage in self.stages]} if self.stages else {}),
        }

    @cached_property
    def name(self) -> str:
        return digest(self.identity())

    def in_precision(self, precision: str) -> "Run":
        parts = tuple(part.in_precision(precision) for part in self.parts)
        return replace(self, precision=precision, parts=parts)

    def __str__(self) -> str:
        return f"{self.model} on {self.train}, seed {self.seed}" + (
            f" ({self.variant})" if self.variant else ""
        )


def changed_recipe(
    standard: Recipe, steps: int | None, batch_size: int | None, lr: float | None
) -> tuple[Recipe, dict[str, Any]]:
    """The recipe with what is given, and its departures. `steps` means exactly that
    many, and so takes the place of a criterion."""
    given = {"steps": steps, "batch_size": batch_size}
    changes: dict[str, Any] = {k: at_least(k, v, 1) for k, v in given.items() if v is not None}
    if lr is not None and not (isinstance(lr, int | float) and 0 < lr < math.inf):
        raise InputError(f"lr must be a positive number, not {lr!r}")
    recipe = replace(standard, **changes, lr=float(lr or standard.lr))
    changed = [key for key in (*given, "lr") if getattr(recipe, key) != getattr(standard, key)]
    if steps is not None and recipe.criterion:
        recipe, changed = replace(recipe, criterion=None), ["steps", *changed]
    return recipe, {key: getattr(recipe, key) for key in changed}


def _usual_recipe(model: str, vision: str, sizes: Scale, few: bool) -> str:
    converges = vision in ("objects", "scene") and not few and sizes.changes("converge", model)
    return "converge" if converges else "fixed"


def departures_of(record: Record) -> dict[str, Any]:
    """A record's departures from its scale's standard run. One that is older than that field has
    them only as text. If it is older than `converge` too, its model's revision shows its recipe."""
    if "departures" in record:
        return dict(record["departures"])
    config, found = record["config"], dict[str, Any]()
    for key, equals, value in (note.partition("=") for note in record["variant"].split()):
        found[key] = _NUMBERS.get(key, str)(value) if equals else True
    if "photos" in config or "revision" in config["architecture"]:
        return found
    trained = PIPELINES.get(config["model"], [config["model"]])[-1]
    usual = _usual_recipe(trained, config["vision"], load_scale(config["scale"]), "few" in config)
    return {"recipe": "fixed"} | found if usual == "converge" else found


def plan_run(
    model: str,
    train: str | Mix,
    *,
    vision: str | None = None,
    scale: str = "book",
    seed: int = 0,
    data_set: str = "clevr",
    data: StrPath | PhotoSet | None = None,
    steps: int | None = None,
    train_size: int | None = None,
    lr: float | None = None,
    batch_size: int | None = None,
    backbone: StrPath | None = None,
    generator: str | None = None,
    typed: bool = False,
    curriculum: bool = False,
    few: bool = False,
    skip_missing: bool = False,
    folds: int | None = None,
    pretraining: str | int | None = None,
    finetuning: int | None = None,
    recipe: str | None = None,
    precision: str | None = None,
    device: str = "auto",
) -> Run:
    """Describe one run. What is not given comes from the scale.

    Args:
        model: a built-in model, or your own as `module:Class`.
        train: a set or a mix, such as `2-hop-a+1-hop-full@0.3`.
        vision: the front end.
        data_set: `clevr`; or `tallyqa`, `gqa` or `daquar`, whose sets are splits.
        data: the folder of a download.
        steps: always means exactly that many.
        train_size: the number of training questions.
        lr: the peak learning rate.
        batch_size: the questions in a step.
        backbone: the pretrained model of `resnet` or `vlm`. For `boxes` it is `detr`, `owlvit` or a
            file of them.
        generator: another program generator, for a model that runs generated programs.
        typed: that generator may only write well-typed programs.
        curriculum: the questions that are mixed in take their share of the steps first.
        few: give any model the small data of `vlm`.
        skip_missing: on photographs, leave out the questions whose image is missing, empty or
            unreadable, or has no boxes.
        folds: on GQA with no test file, cross-validate by image.
        pretraining: for MGN and `nsvqa-reinforce`, the questions that come with programs: a number
            drawn at random, such as `50-per-family`, or `all`.
        finetuning: their steps of REINFORCE, which follow the `steps` on those programs.
        recipe: by default `converge`: at book scale, a model that reads objects trains until every
            type of question passes on held-out scenes. `fixed` takes a set number of steps,
            `published` gives the parser of `nsvqa` its published size, and `grid` trains `mac` on
            `resnet` to the criterion, which wants a GPU.
        precision: by default `bf16` if `device` is a GPU with it, else `fp32`.

    Returns:
        The run, for `train`. Its `name` is a hash of all that decides its results.
    """
    if model == SYMBOLIC:
        raise InputError("the symbolic executor is not trained; its model is nsvqa")
    flags = {"typed": typed, "curriculum": curriculum, "few": few}
    for name, value in (flags | {"skip_missing": skip_missing}).items():
        if not isinstance(value, bool):
            raise InputError(f"{name} must be True or False, not {value!r}")
    kind, sizes = model_class(model), load_scale(scale)
    source: DataSource
    if data_set == "clevr" and not isinstance(data, PhotoSet):
        if skip_missing or folds not in (None, 1):
            name = "skip_missing" if skip_missing else "folds"
            raise InputError(f"{name} applies only to data sets of photographs")
        few = few or kind.front_end == "vlm"
        source, cogent = SceneData.of(train, scale, data, few), bool(data)
    else:
        photos, cogent = photo_set(data_set, data), False
        for_clevr = {"generator": generator, "pretraining": pretraining, "finetuning": finetuning}
        if unsuited := [k for k, v in (flags | for_clevr | {"recipe": recipe}).items() if v]:
            raise InputError(f"{unsuited[0]} does not apply to {photos.name}")
        if model in photos.parsers:  # which need no image, and so no image is held against them
            skip_missing, folds = False, None
        source = PhotoData.of(str(train), scale, photos, skip_missing, folds, vision, backbone)
    front_end = source.front_end(model, vision, backbone)
    recipe = choose("recipe", recipe or RECIPES[0], RECIPES)
    precision = choose("precision", precision or precision_for(device), PRECISIONS)
    curriculum = curriculum and len(source.mix.parts) > 1

    departures, parts, trained = dict[str, Any](), [], model
    if model in PIPELINES:
        usual, executor = PIPELINES[model]
        part = partial(
            plan_run, train=train, vision=vision, scale=scale, seed=seed, data=data,
            steps=steps, train_size=train_size, lr=lr, batch_size=batch_size, backbone=backbone,
            curriculum=curriculum, few=few, recipe=recipe, precision=precision,
        )  # fmt: skip
        parts = [part(choose("generator", generator or usual, GENERATORS))]
        parts += [] if executor == SYMBOLIC else [part(executor)]
        departures |= {"generator": generator} if parts[0].model != usual else {}
        departures |= {"typed": True} if typed else {}
        trained = parts[-1].model
    named = default = _usual_recipe(trained, front_end.name, sizes, few)
    if recipe == "fixed" or (recipe != "converge" and sizes.changes(recipe, trained)):
        named = recipe
    departures |= {"recipe": named} if named != default else {}
    architecture, standard = source.design(trained, front_end, named)
    if steps is None and kind.sees:
        limit = source.most_steps(changed_recipe(standard, None, batch_size, lr)[0].batch_size)
        steps = limit if limit and limit < standard.steps else None
    changes = (steps, batch_size, lr) if standard.steps else (None, None, None)
    settled, in_recipe = changed_recipe(standard, *changes)
    stages, in_stages = plan_stages(kind, settled, sizes, pretraining, finetuning)
    if stages and curriculum:
        raise InputError(f"{model} learns in stages of its own, and so takes no curriculum")
    departures |= in_recipe | in_stages
    if front_end.backbone not in ("", sizes.backbone, sizes.few["backbone"]):
        departures["backbone"] = front_end.backbone_identity()
    flags = {"few": few and not kind.front_end, "curriculum": curriculum, "cogent": cogent}
    flags["skip_missing"] = skip_missing
    departures |= {name: True for name, holds in flags.items() if holds}
    size = source.usual_size() if train_size is None else at_least("train_size", train_size, 1)
    return Run(
        model=model,
        front_end=front_end,
        data=source,
        seed=at_least("seed", seed, 0),
        train_size=size,
        architecture=architecture,
        recipe=settled,
        precision=precision,
        departures=departures,
        parts=tuple(parts),
        typed=typed and bool(parts),
        curriculum=curriculum,
        stages=stages,
    )
