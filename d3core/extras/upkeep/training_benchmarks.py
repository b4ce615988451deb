"""How fast the trainer is, beside the same model and data under `Baseline`."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch

from d3core.datasets.mixing import sample_mix
from d3core.errors import choose
from d3core.extras.upkeep.baseline import Baseline
from d3core.files import StrPath
from d3core.models import MODELS
from d3core.models.base import Model
from d3core.models.vnmn import VectorNMN
from d3core.parallel import progress
from d3core.randomness import generator
from d3core.studies.cache import load_visuals
from d3core.studies.config import Run, plan_run
from d3core.studies.evaluation import accuracy, examples_of, questions_of
from d3core.studies.experiment import Listed, as_list
from d3core.studies.records import Record, environment
from d3core.studies.runner import new_model
from d3core.studies.scene_data import training_questions
from d3core.training.devices import clock, hardware_name, one_thread, pick_device
from d3core.training.examples import Examples
from d3core.training.steps import Stepper
from d3core.vision.resnet import GRID
from d3core.vision.seeing import see_grids
from d3core.vision.visuals import Visuals
from d3core.world.sampler import sample_scenes

MIX = "2-hop-a+1-hop-full@0.3"
_STEPS_BETWEEN_CHECKS = 50
Trainer = tuple[Model, Callable[[int, np.ndarray], None], Iterator[np.ndarray]]


def _trainer(run: Run, examples: Examples, answers: np.ndarray, *, plain: bool) -> Trainer:
    """A fresh model, its training step, and the rows of each step."""
    model, recipe = new_model(run.model, run.architecture, examples.visuals, run.seed), run.recipe
    if plain:
        baseline = Baseline(model, examples, answers)
        return model, baseline, baseline.batches()
    stepper = Stepper(model, examples, answers, recipe, run.precision)
    return model, stepper, examples.schedule(model, recipe.batch_size, recipe.pool, run.seed)


def _timed(trainer: Trainer, batches: list[np.ndarray], first: int, device: torch.device) -> float:
    started = clock(device)
    for step, rows in enumerate(batches, first):
        trainer[1](step, rows)
    return clock(device) - started


def _rate(trainer: Trainer, count: int, device: torch.device) -> float:
    """Samples a second on `count` batches, after a pass over them that sets up the kernels."""
    batches = list(islice(trainer[2], count))
    _timed(trainer, batches, 0, device)
    return round(sum(map(len, batches)) / _timed(trainer, batches, count, device), 1)


def _stand_ins(run: Run, count: int) -> Visuals:
    """Random grids of the right shape: they cost as much as real ones, and need no download."""
    channels = 256 if run.front_end.backbone == "resnet18" else 1024
    return see_grids(generator(0, "grids").rand(count, GRID**2, channels).astype(np.float16))


def _record(name: str, runs: list[Run], device: torch.device, rows: list[Record]) -> Record:
    return {
        "benchmark": name,
        "environment": environment(hardware_name(device)),
        "scale": runs[0].scale,
        "precision": runs[0].precision,
        "rows": [
            {
                "model": run.model,
                "vision": run.vision,
                "run": run.name,
                "recipe": run.recipe.identity(),
            }
            | row
            for run, row in zip(runs, rows, strict=True)
        ],
    }


def _plan(models: list[str], **settings: Any) -> list[Run]:
    return [plan_run(choose("model", name, MODELS), MIX, **settings) for name in models]


def benchmark_speed(
    scale: str = "book",
    *,
    models: Listed = None,
    vision: str | None = None,
    device: str = "auto",
    recipe: str | None = None,
) -> Record:
    """Training samples a second for each model, ours and the baseline's, on one core or a GPU."""
    where, rows = pick_device(device), []
    planned = _plan(
        as_list(models) or list(MODELS), scale=scale, vision=vision, device=device, recipe=recipe
    )
    quick = scale == "smoke" or (scale == "paper" and where.type == "cpu")
    scenes = sample_scenes(32 if quick else 256, "a", split="benchmark")
    questions = sample_mix(MIX, scenes, 20 * len(scenes))
    with one_thread(), progress("benchmark", len(planned), "models") as bar:
        for run in planned:
            grid = run.vision == "resnet"
            visuals = _stand_ins(run, len(scenes)) if grid else run.front_end.see(scenes)
            trainer = partial(
                _trainer, run, examples_of(questions, visuals, where), questions.answers
            )
            count = 1 if quick else 20
            crawls = scale == "paper" and issubclass(MODELS[run.model], VectorNMN)
            ours = _rate(trainer(plain=False), count, where)
            theirs = _rate(trainer(plain=True), 1 if crawls else count, where)
            rows.append({"ours": ours, "baseline": theirs})
            bar.update()
    return _record("speed", planned, where, rows)


def _race(
    trainer: Trainer,
    score: Callable[[Model], float],
    device: torch.device,
    target: float,
    done: Callable[[int, float], bool],
) -> Record:
    """Train until `target` is reached or `done(steps, seconds)`. Scoring is not timed."""
    steps, seconds = 0, 0.0
    while True:
        batches = list(islice(trainer[2], _STEPS_BETWEEN_CHECKS))
        seconds += _timed(trainer, batches, steps, device)
        steps, reached = steps + len(batches), score(trainer[0])
        if reached >= target or done(steps, seconds):
            return {"steps": steps, "seconds": round(seconds, 1), "accuracy": reached}


def benchmark_learning(
    scale: str = "book",
    *,
    models: Listed = None,
    runs: StrPath = "runs",
    device: str = "auto",
    target: float = 75.0,
    patience: float = 10.0,
    recipe: str | None = None,
) -> Record:
    """The time to reach `target` percent in distribution, ours and the baseline's, which is
    stopped at `patience` times ours. `runs` holds the cache of perceived images."""
    where = pick_device(device)
    planned = _plan(
        as_list(models) or ["mac", "vnmn-gt"], scale=scale, device=device, recipe=recipe
    )

    def compare(run: Run) -> Record:
        test_set, questions = run.data.test_sets()[0], training_questions(run)
        training, testing = (
            load_visuals(source, run.front_end, Path(runs), str(where))
            for source in (run.data.scenes, test_set.source)
        )
        held_out = questions_of(test_set)[:1000]
        score = partial(
            accuracy, examples=examples_of(held_out, testing, where), questions=held_out
        )
        trainer = partial(_trainer, run, examples_of(questions, training, where), questions.answers)
        ours = _race(trainer(plain=False), score, where, target, lambda n, _: n >= run.recipe.steps)
        limit = patience * ours["seconds"]
        theirs = _race(trainer(plain=True), score, where, target, lambda _, spent: spent >= limit)
        return {"ours": ours, "baseline": theirs}

    with one_thread(), progress("benchmark", len(planned), "models") as bar:
        rows = []
        for run in planned:
            rows.append(compare(run))
            bar.update()
    return _record("learning", planned, where, rows) | {"target": target}
