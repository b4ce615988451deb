"""A run's data in CLEVR's world: questions that are drawn about our scenes, or about CoGenT's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from d3core.datasets.complexity_mixes import judged_set
from d3core.datasets.images import read_image
from d3core.datasets.mixing import Mix, Named, mixed_in, parse_mix, sample_mix
from d3core.errors import InputError, choose
from d3core.files import StrPath
from d3core.models import model_class
from d3core.models.base import Architecture, Model
from d3core.questions import english, sampler
from d3core.questions.sets import load_set
from d3core.questions.table import Questions
from d3core.questions.vocabulary import CLEVR
from d3core.studies import evaluation
from d3core.studies.cache import load_visuals, unseen_images
from d3core.studies.data_source import (
    CURVE_QUESTIONS,
    DataSource,
    Loaded,
    Shown,
    TrainingSet,
    Workload,
    Workspace,
)
from d3core.studies.evaluation import TestSet, examples_of, questions_of
from d3core.studies.records import Record, unpack
from d3core.studies.scales import load_scale
from d3core.studies.sources import Source, load_scenes, pictures
from d3core.training.recipes import Recipe
from d3core.vision.seeing import FRONT_ENDS, FrontEnd
from d3core.vision.visuals import Visuals
from d3core.world.renderer import render_one
from d3core.world.scenes import Scenes

if TYPE_CHECKING:
    from d3core.studies.config import Run

_HELD_OUT_SHARE, _HELD_OUT_QUESTIONS = 0.05, 2000
_SHOWN_SIZE = (360, 240)


@dataclass(frozen=True)
class SceneData(DataSource):
    mix: Mix
    scenes: Source
    few: bool  # it takes the scale's `few` questions and tests

    palettes = ("a", "b")

    @classmethod
    def of(cls, train: str | Mix, scale: str, data: StrPath | None, few: bool) -> Self:
        mix = parse_mix(train)
        count = load_scale(scale).amounts(mix.base.meets_hops, few)["train_scenes"]
        return cls(mix, scale, Source("trainA", count, mix.base.objects, str(data or "")), few)

    @property
    def _amounts(self) -> dict[str, Any]:
        return load_scale(self.scale).amounts(self.mix.base.meets_hops, self.few)

    @property
    def images(self) -> str:
        return "CoGenT's images" if self.scenes.data else "our own renders"

    def front_end(self, model: str, vision: str | None, backbone: StrPath | None) -> FrontEnd:
        kind, sizes = model_class(model), load_scale(self.scale)
        if kind.front_end:
            choose("vision for this model", vision or kind.front_end, [kind.front_end])
            return FrontEnd(kind.front_end, str(backbone or sizes.few["backbone"]))
        known = FRONT_ENDS if kind.sees else (*FRONT_ENDS, "vlm", "none")
        vision = choose("vision", vision or sizes.vision, known)
        if not kind.sees:
            return FrontEnd("none")
        if vision == "resnet" and kind.needs_scenes:  # a grid has no scene graph; D3 used true ones
            return FrontEnd("scene")
        usual = "resnet101" if self.scenes.features(FrontEnd("resnet")) else sizes.backbone
        return FrontEnd(vision, str(backbone or usual) if vision == "resnet" else "")

    def design(self, model: str, front_end: FrontEnd, recipe: str) -> tuple[Architecture, Recipe]:
        grid, hops = front_end.name == "resnet", self.mix.base.meets_hops
        return load_scale(self.scale).design(model, grid, hops, few=self.few, recipe=recipe)

    def usual_size(self) -> int:
        return self._amounts["train_size"]

    def identity(self) -> dict[str, Any]:
        sets = [declared.declaration() for declared, _ in self.mix.parts]
        return {"scenes": self.scenes.identity(), "sets": sets} | (
            {"few": True} if self.few else {}
        )

    def criterion_identity(self) -> dict[str, Any]:
        judged = judged_set(self.mix)
        return {} if judged == self.mix.base else {"judged_on": judged.name}

    def versions(self, front_end: FrontEnd) -> dict[str, int | str]:
        asking: dict[str, int | str] = {"questions": sampler.VERSION, "english": english.VERSION}
        return asking | self.scenes.vision_versions(front_end)

    def test_sets(self, extra: Sequence[str] = ()) -> list[TestSet]:
        """The base set, that set's `tests` and any `extra` sets, each in both palettes.

        The first is the in-distribution test. A base that lists no tests takes those of `2-hop-a`.
        A run on `few` questions has only that test on palette A, and the scale's choice on B.
        """
        base, amounts = self.mix.base, self._amounts
        tests = base.tests or load_set("2-hop-a").tests
        tests = tuple(name for name in tests if name in amounts.get("tests", ())) or tests
        sets = {} if self.few else {base.name: base}
        for declared in map(load_set, (*tests, *extra)):
            sets.setdefault(declared.name, declared)
        count = amounts["test_scenes"]
        a, b = (replace(self.scenes, split=split, count=count) for split in ("valA", "valB"))
        if self.few:
            others = (TestSet(s, b, amounts["test_size"], shuffled=False) for s in sets.values())
            return [TestSet(base, a, amounts["check_size"]), *others]
        size = load_scale(self.scale).test_size
        return [TestSet(s, source, size) for source in (a, b) for s in sets.values()]

    def shown_tests(self, names: Sequence[str] = ()) -> dict[str, Named]:
        usual = (test.questions for test in self.test_sets() if test.questions != self.mix.base)
        return {declared.name: declared for declared in list(map(load_set, names)) or usual}

    def is_scored(self, record: Record, tests: Sequence[str]) -> bool:
        return all(test.key in record["evaluations"] for test in self.test_sets(tests))

    def workload(self, front_end: FrontEnd, runs: Path) -> Workload:
        tests = self.test_sets()
        sources = {self.scenes, *(test.source for test in tests)}
        unseen: dict[object, int] = {s: unseen_images(s, front_end, runs) for s in sources}
        return Workload(self.scenes.count, sum(test.size for test in tests), unseen)

    def load(self, run: "Run", tests: Sequence[str], space: Workspace) -> Loaded:
        return _LoadedScenes(run, self.test_sets(tests), space)

    def mistakes(self, record: Record, test: str, runs: Path) -> list[tuple[Shown, str]]:
        *_, chosen = (t for t in self.test_sets([test]) if t.questions == load_set(test))
        asked, images = questions_of(chosen), pictures(chosen.source, FrontEnd("objects"))
        said = unpack(record["evaluations"][chosen.key]["predictions"])

        def picture(row: int) -> np.ndarray:
            if isinstance(images, Scenes):
                return render_one(images, row, _SHOWN_SIZE)
            return read_image(images[row], _SHOWN_SIZE)  # type: ignore[index, arg-type]

        def shown(q: int) -> Shown:
            return Shown(asked.text(q), asked.answer(q), partial(picture, asked.scene_rows[q]))

        wrong = np.flatnonzero(said != asked.answers).tolist()
        return [(shown(q), CLEVR.answer.names[said[q]]) for q in wrong]


def _first_held_out(run: "Run") -> int:
    """A run with a criterion never trains on the scenes from this one on."""
    count = len(load_scenes(source := run.data.scenes))
    if run.recipe.criterion and count < 2:
        raise InputError(f"{source.data}: a scene is too few to hold some out; give `steps`")
    return count - math.ceil(count * _HELD_OUT_SHARE) if run.recipe.criterion else count


def _size(run: "Run") -> int:
    return run.train_size or run.data.usual_size()


def training_questions(run: "Run") -> Questions:
    scenes = load_scenes(run.data.scenes)[: _first_held_out(run)]
    return sample_mix(run.train, scenes, _size(run), run.seed, jobs=1)


def held_out_questions(run: "Run") -> Questions:
    """What a criterion is judged on. Their scenes are in neither training nor any test."""
    first = _first_held_out(run)
    scenes = load_scenes(run.data.scenes)[first:]
    asked = sampler.sample_questions(
        judged_set(run.train), scenes, _HELD_OUT_QUESTIONS, repeat=True, jobs=1
    )
    return replace(asked, scene_rows=asked.scene_rows + first)


class _LoadedScenes(Loaded):
    vocabulary = CLEVR

    def __init__(self, run: "Run", test_sets: list[TestSet], space: Workspace) -> None:
        self.run, self.test_sets, self.device = run, test_sets, space.device
        self.where = space.cached, str(space.device), space.jobs
        self.seen = {} if space.seen is None else space.seen
        for test_set in test_sets:
            evaluation.store_test_set(test_set, space.runs)

    def see(self, source: Source) -> Visuals:
        if (key := (source, self.run.front_end)) not in self.seen:
            self.seen[key] = load_visuals(source, self.run.front_end, *self.where)
        return self.seen[key]

    def _check_images(self, sources: Sequence[Source]) -> None:
        """See each source now. Users' files of features may disagree in shape."""
        shapes = {source.split: self.see(source).tokens.shape[1:] for source in sources}
        if self.see(sources[0]).grid and len(set(shapes.values())) > 1:
            folder = sources[0].data
            raise InputError(f"{folder}: the features differ in (cells, channels): {shapes}")

    def visuals(self) -> Visuals:
        self._check_images([test_set.source for test_set in self.test_sets])
        return self.see(self.test_sets[0].source)

    def training_set(self, model: Model) -> TrainingSet:
        run, in_distribution = self.run, self.test_sets[0]
        held_out, held_out_visuals = questions_of(in_distribution)[:CURVE_QUESTIONS], self.visuals()
        trial = examples_of(held_out[:2], held_out_visuals, self.device)
        evaluation.accuracy(model, trial, held_out[:2])
        self._check_images([in_distribution.source, run.data.scenes])
        questions, visuals = training_questions(run), self.see(run.data.scenes)
        if run.recipe.criterion:
            held_out, held_out_visuals = held_out_questions(run), visuals
        examples = examples_of(held_out, held_out_visuals, self.device)
        validate = partial(evaluation.progress_check, examples=examples, questions=held_out)
        return TrainingSet(
            examples=lambda rows: examples_of(questions[rows], visuals, self.device),
            answers=questions.answers,
            families=questions.families,
            added=mixed_in(run.train, _size(run), run.seed),
            validate=None if run.data.few else validate,  # it would take longer than the training
            facts={"distinct_questions": questions.distinct()},
        )

    def score(self, model: Model, record: Record) -> None:
        scores = record["evaluations"]
        for test in [test for test in self.test_sets if test.key not in scores]:
            about = {"test_set": test.questions.name, "palette": test.palette}
            for key in [key for key, old in scores.items() if about.items() <= old.items()]:
                del scores[key]  # an earlier declaration of a set with this name
            scores[test.key] = about | evaluation.evaluate(
                model, questions_of(test), self.see(test.source), self.device, test.shuffled
            )
