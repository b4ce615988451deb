"""The one interface between a run and its data, whether rendered scenes or photographs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
import torch

from d3core.datasets.mixing import MixOf, Named
from d3core.files import StrPath
from d3core.models.base import Architecture, Model
from d3core.questions.vocabulary import Vocabulary
from d3core.studies.records import Record
from d3core.training.examples import Examples
from d3core.training.recipes import Point, Recipe
from d3core.vision.seeing import FrontEnd
from d3core.vision.visuals import Visuals

if TYPE_CHECKING:
    from d3core.studies.config import Run

CURVE_QUESTIONS = 1000
Rows = slice | np.ndarray


class Workspace(NamedTuple):
    runs: Path  # for records and weights
    cached: Path  # the runs folder whose cache is used
    device: torch.device
    jobs: int | None  # threads that read or render images
    seen: dict[object, Visuals] | None = None  # if given, runs share their images through it


class TrainingSet(NamedTuple):
    examples: Callable[[Rows], Examples]
    answers: np.ndarray
    families: np.ndarray
    added: np.ndarray  # a mask of the questions that D3 mixed in
    validate: Callable[[Model], Point] | None  # on held-out questions
    facts: Record  # for the run's record


class Workload(NamedTuple):
    scenes: int  # to draw questions about
    test_questions: int
    unseen: dict[object, int]  # for each cache that the run needs, the images that it lacks


class Shown(NamedTuple):
    """A test question, for a person to look at."""

    text: str
    truth: str
    picture: Callable[[], np.ndarray]


class Loaded(ABC):
    """One run's data, ready to train on and to score."""

    vocabulary: Vocabulary

    @abstractmethod
    def visuals(self) -> Visuals:
        """Some of the images, from which a new model takes its sizes."""

    @abstractmethod
    def training_set(self, model: Model) -> TrainingSet:
        """It first tries `model` on two questions, so that a faulty one fails before long work."""

    @abstractmethod
    def score(self, model: Model, record: Record) -> None:
        """Add to a record the scores and predictions that it lacks."""


@dataclass(frozen=True)
class DataSource(ABC):
    """Where a run's training questions, tests and images come from."""

    mix: MixOf[Any]
    scale: str

    palettes: ClassVar[tuple[str, str]]  # of the test in distribution, and of the others

    @property
    @abstractmethod
    def images(self) -> str:
        """Whose pictures these are, in a few words."""

    @abstractmethod
    def front_end(self, model: str, vision: str | None, backbone: StrPath | None) -> FrontEnd:
        """What `model` sees through. One that cannot be used on this data is an error."""

    @abstractmethod
    def design(self, model: str, front_end: FrontEnd, recipe: str) -> tuple[Architecture, Recipe]:
        """The scale's sizes and recipe for this data."""

    @abstractmethod
    def usual_size(self) -> int | None:
        """The number of training questions; None for the whole base set."""

    def most_steps(self, batch_size: int) -> int | None:
        """A limit on the usual training of a model that sees."""
        return None

    def each_fold(self) -> Sequence["DataSource"]:
        """If a run is cross-validated, the data of each of its folds."""
        return ()

    @abstractmethod
    def identity(self) -> dict[str, Any]:
        """Its fields in what a run's name is a hash of."""

    def criterion_identity(self) -> dict[str, Any]:
        """Its further fields there, for a run that trains to a criterion."""
        return {}

    @abstractmethod
    def versions(self, front_end: FrontEnd) -> dict[str, int | str]:
        """The version of each part that stands between the data and a model."""

    @abstractmethod
    def shown_tests(self, names: Sequence[str] = ()) -> dict[str, Named]:
        """These tests, by name; by default, the base set's usual ones."""

    @abstractmethod
    def is_scored(self, record: Record, tests: Sequence[str]) -> bool:
        """Whether a record has every score, with those on the extra `tests`."""

    @abstractmethod
    def workload(self, front_end: FrontEnd, runs: Path) -> Workload: ...

    def empty_sets(self, front_end: FrontEnd, runs: Path) -> list[str]:
        """The parts of the mix that have no questions to train on."""
        return []

    @abstractmethod
    def load(self, run: "Run", tests: Sequence[str], space: Workspace) -> Loaded:
        """A test that cannot be supplied is an error here, before any training."""

    @abstractmethod
    def mistakes(self, record: Record, test: str, runs: Path) -> list[tuple[Shown, str]]:
        """Each question of a test that a run got wrong, with the run's answer."""
