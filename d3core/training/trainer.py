"""The training loop, which picks up from its last checkpoint if it was stopped."""

import io
import math
import pickle
import time
import warnings
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np
import torch

from d3core.errors import TrainingError
from d3core.files import check_format, located, replacing
from d3core.models.base import Model
from d3core.parallel import progress
from d3core.training.devices import clock
from d3core.training.examples import Examples
from d3core.training.recipes import Point, Recipe
from d3core.training.steps import Stepper

VERSION = 1
CHECKPOINT_FORMAT = 1
_CHECKPOINT_SECONDS = 20.0
_SAVING_SHARE = 0.02  # of the time; a large model is saved less often


@dataclass
class History:
    step: int = 0
    seconds: float = 0.0
    curve: list[Point] = field(default_factory=list)

    def note(self, recipe: Recipe, total: float, measured: Point) -> Point:
        """Add to the curve. `total` is the sum of the losses since its last point."""
        point = {"loss": round(total / ((self.step - 1) % recipe.stride + 1), 4)}
        point |= {name: round(value, 2) for name, value in measured.items()}
        self.curve.append({"step": self.step, **point})
        return point


def check_loss(total: float, step: int, label: str) -> None:
    if not math.isfinite(total):
        raise TrainingError(f"{label}: the loss is {total} by step {step}; lower the lr")


def _save(path: Path, stepper: Stepper, history: History) -> None:
    cuda = stepper.device.type == "cuda"
    state = {
        "format": CHECKPOINT_FORMAT,
        "model": stepper.model.state_dict(),
        "optimisers": [optimiser.state_dict() for optimiser in stepper.optimisers],
        "average": stepper.average and stepper.average.state_dict(),
        "history": vars(history),
        "total": stepper.total,
        "random": torch.get_rng_state(),
        "cuda_random": torch.cuda.get_rng_state(stepper.device) if cuda else None,
    }
    content = io.BytesIO()
    torch.save(state, content)
    with replacing(path) as scratch:
        scratch.write_bytes(content.getbuffer())


def _resume(path: Path, stepper: Stepper) -> History:
    if not path.exists():
        return History()
    try:
        with zipfile.ZipFile(path) as archive:  # PyTorch writes checksums, but does not read them
            if archive.testzip():
                raise zipfile.BadZipFile
        state = torch.load(path, "cpu", weights_only=True)
    except (RuntimeError, ValueError, EOFError, OSError, pickle.PickleError, zipfile.BadZipFile):
        warnings.warn(f"{path}: the checkpoint is damaged, so training starts again", stacklevel=2)
        return History()
    with located(str(path)):
        check_format(state.get("format") if isinstance(state, dict) else None, CHECKPOINT_FORMAT)
    stepper.model.load_state_dict(state["model"])
    for optimiser, saved in zip(stepper.optimisers, state["optimisers"], strict=True):
        optimiser.load_state_dict(saved)
    if stepper.average:
        stepper.average.load_state_dict(state["average"])
    stepper.total.copy_(state["total"])
    torch.set_rng_state(state["random"])
    if state["cuda_random"] is not None and stepper.device.type == "cuda":
        torch.cuda.set_rng_state(state["cuda_random"], stepper.device)
    return History(**state["history"])


def training_batches(
    model: Model, examples: Examples, recipe: Recipe, seed: int, step: int, first: np.ndarray | None
) -> Iterator[np.ndarray]:
    schedule = partial(examples.schedule, model, recipe.batch_size, recipe.pool, seed)
    if first is None:
        return schedule(step)
    turn = round(recipe.least_steps * first.mean())
    early = islice(schedule(step, first), max(turn - step, 0))
    return chain(early, schedule(max(step - turn, 0), ~first))


def fit(
    model: Model,
    examples: Examples,
    answers: np.ndarray,
    recipe: Recipe,
    seed: int,
    *,
    precision: str = "fp32",
    first: np.ndarray | None = None,
    validate: Callable[[Model], Point] | None = None,
    checkpoint: Path | None = None,
    label: str = "train",
) -> History:
    """Train `model` in place. The last weights stand. What `validate` measures goes into the curve,
    and decides when a recipe with a criterion ends.

    `first` is a mask of questions that take their share of the steps before any other is shown.
    """
    stepper = Stepper(model, examples, answers, recipe, precision)
    history = _resume(checkpoint, stepper) if checkpoint else History()
    batches = training_batches(model, examples, recipe, seed, history.step, first)
    stepper.end, began = recipe.end(history.curve), clock(stepper.device) - history.seconds
    due = time.monotonic() + _CHECKPOINT_SECONDS
    with progress(label, stepper.end, "steps", history.step) as bar:
        while history.step < stepper.end:
            stepper(history.step, next(batches))
            history.step += 1
            bar.update()
            at_point = history.step % recipe.stride == 0 or history.step == stepper.end
            if not at_point and time.monotonic() < due:
                continue
            check_loss(total := stepper.total.item(), history.step, label)
            if at_point:
                measured = validate(stepper.to_check(history.step)) if validate else {}
                point = history.note(recipe, total, measured)
                bar.total = stepper.end = recipe.end(history.curve)
                bar.set_postfix(point, refresh=False)
                stepper.total.zero_()
            history.seconds = clock(stepper.device) - began
            if (now := time.monotonic()) >= due:
                if checkpoint:
                    _save(checkpoint, stepper, history)
                due = now + max(_CHECKPOINT_SECONDS, (time.monotonic() - now) / _SAVING_SHARE)
    return history
