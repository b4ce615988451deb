"""How a model is trained, and when its training ends."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

Point = dict[str, float]  # of a learning curve
_USUAL_MOMENTUM = 0.95
_CURVE_POINTS = 20


@dataclass(frozen=True, kw_only=True)
class Criterion:
    """The rate is held until every type of question passes on held-out scenes, and then decays.

    Each type leaves its own plateau at its own time, so the overall accuracy would stop too soon.
    The checks are of a moving average of the weights, since a high rate hides what has been learnt.
    """

    each_type: float  # the percentage that starts the decay
    overall: float  # the percentage that the last weights must also reach, to count as converged
    every: int  # steps between checks
    smoothing: float  # the share of the moving average that each step keeps
    warm_up: int
    earliest: int  # the first step at which the decay may start
    decay: int

    def met(self, point: Point) -> bool:
        return point["worst_type"] >= self.each_type and point["accuracy"] >= self.overall


@dataclass(frozen=True, kw_only=True)
class Recipe:
    steps: int  # exactly, or with a criterion at most
    batch_size: int
    lr: float  # Adam's constant rate, or the peak rate; beside Muon, AdamW takes half
    optimiser: str = "muon"  # or "adam", or "adamw", which has Muon's warm-up and decay
    weight_decay: float = 0.05
    clip: float = 1.0  # the largest norm of the gradient; 0 for no limit
    pool: int = 16  # batches whose questions are sorted by length together
    momentum: float = _USUAL_MOMENTUM  # Muon's
    criterion: Criterion | None = None

    def identity(self) -> dict[str, Any]:
        """Its part of a run's name. Names from before the last two fields existed still hold."""
        unset = [("momentum", _USUAL_MOMENTUM), ("criterion", None)]
        return {key: value for key, value in asdict(self).items() if (key, value) not in unset}

    @property
    def least_steps(self) -> int:
        return self.criterion.earliest + self.criterion.decay if self.criterion else self.steps

    @property
    def stride(self) -> int:
        """The steps between the points of a curve."""
        return self.criterion.every if self.criterion else math.ceil(self.steps / _CURVE_POINTS)

    def end(self, curve: Sequence[Point]) -> int:
        """The last step, as far as the curve so far decides it."""
        if criterion := self.criterion:
            for point in curve:
                if (
                    point["step"] >= criterion.earliest
                    and point["worst_type"] >= criterion.each_type
                ):
                    return min(int(point["step"]) + criterion.decay, self.steps)
        return self.steps

    def rate(self, step: int, end: int) -> float:
        """The share of the peak rate at `step`, in a run that stops at `end`."""
        if self.criterion:
            return _trapezoid(step, end, self.criterion.warm_up, self.criterion.decay)
        return fixed_rate(step, end)


def _trapezoid(step: int, end: int, rising: float, falling: float) -> float:
    return min((step + 1) / rising, 1.0, max(end - step, 0) / falling)


def fixed_rate(step: int, steps: int) -> float:
    """Warm up over 3% of the steps, hold, then decay linearly over the last 60%."""
    return _trapezoid(step, steps, 0.03 * steps, 0.6 * steps)
