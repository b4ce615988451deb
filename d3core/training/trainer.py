"""The training loop, which picks up from its last checkpoint if it was stopped."""

import io
import math
import pickle
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F

from d3core.errors import TrainingError
from d3core.files import check_format, located, replacing
from d3core.models.base import Model
from d3core.parallel import progress
from d3core.training.examples import Examples
from d3core.training.muon import muon_and_adamw, set_rates

VERSION = 1
CHECKPOINT_FORMAT = 1
_CURVE_POINTS = 20
_CHECKPOINT_SECONDS = 20.0


@dataclass(frozen=True)
class Recipe:
    steps: int
    batch_size: int
    lr: float  # Muon's peak rate; AdamW's is half of it
    weight_decay: float = 0.05
    clip: float = 1.0  # the largest norm of the gradient


@dataclass
class History:
    step: int = 0
    seconds: float = 0.0
    curve: list[dict[str, float]] = field(default_factory=list)


def _save(
    path: Path, model: Model, optimisers: list[torch.optim.Optimizer], history: History
) -> None:
    state = {
        "format": CHECKPOINT_FORMAT,
        "model": model.state_dict(),
        "optimisers": [optimiser.state_dict() for optimiser in optimisers],
        "history": vars(history),
        "random": torch.get_rng_state(),
    }
    content = io.BytesIO()
    torch.save(state, content)
    with replacing(path) as scratch:
        scratch.write_bytes(content.getvalue())


def _resume(path: Path, model: Model, optimisers: list[torch.optim.Optimizer]) -> History:
    if not path.exists():
        return History()
    try:
        state = torch.load(path, "cpu", weights_only=True)
    except (RuntimeError, EOFError, OSError, pickle.UnpicklingError):
        warnings.warn(f"{path}: the checkpoint is damaged, so training starts again", stacklevel=2)
        return History()
    with located(str(path)):
        check_format(state.get("format"), CHECKPOINT_FORMAT)
    model.load_state_dict(state["model"])
    for optimiser, saved in zip(optimisers, state["optimisers"], strict=True):
        optimiser.load_state_dict(saved)
    torch.set_rng_state(state["random"])
    return History(**state["history"])


def fit(
    model: Model,
    examples: Examples,
    answers: np.ndarray,
    recipe: Recipe,
    seed: int,
    *,
    validate: Callable[[Model], float] | None = None,
    checkpoint: Path | None = None,
    label: str = "train",
) -> History:
    """Train `model` in place. The last weights stand: `validate` is only recorded in the curve."""
    model.to(examples.device).train()
    optimisers = muon_and_adamw(model, recipe.lr, recipe.lr / 2, recipe.weight_decay)
    history = _resume(checkpoint, model, optimisers) if checkpoint else History()
    batches = examples.schedule(recipe.batch_size, seed, history.step)
    stride, saved_at = math.ceil(recipe.steps / _CURVE_POINTS), time.monotonic()
    with progress(label, recipe.steps, "steps", history.step) as bar:
        while history.step < recipe.steps:
            started, steps = time.monotonic(), min(stride, recipe.steps - history.step)
            total = torch.zeros((), device=examples.device)
            for step in range(history.step, history.step + steps):
                rows = next(batches)
                truth = torch.from_numpy(answers[rows]).to(examples.device, non_blocking=True)
                loss = F.cross_entropy(model(examples.batch(rows)), truth.long())
                model.zero_grad()
                loss.backward()
                torch.nn.utils.clip_grad_norm_(model.parameters(), recipe.clip, foreach=True)
                set_rates(optimisers, step, recipe.steps)
                for optimiser in optimisers:
                    optimiser.step()
                total += loss.detach()
                bar.update()
            history.step += steps
            if not math.isfinite(mean := total.item() / steps):
                raise TrainingError(
                    f"{label}: the loss is {mean} by step {history.step}; lower the lr"
                )
            point = {"step": history.step, "loss": round(mean, 4)}
            if validate:
                point["accuracy"] = round(validate(model), 2)
            history.curve.append(point)
            history.seconds += time.monotonic() - started
            bar.set_postfix({k: v for k, v in point.items() if k != "step"}, refresh=False)
            if checkpoint and time.monotonic() - saved_at >= _CHECKPOINT_SECONDS:
                _save(checkpoint, model, optimisers, history)
                saved_at = time.monotonic()
    return history
