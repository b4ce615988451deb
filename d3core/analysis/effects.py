"""Effects, with intervals that take in both the seeds and the test scenes."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from d3core.studies.records import GROUPS


class Interval(NamedTuple):
    effect: float
    low: float | None  # a single seed gives no interval
    high: float | None
    seeds: int

    def ends(self) -> dict[str, Any]:
        """As a chart's data has them."""
        return {"low": self.low and round(self.low, 1), "high": self.high and round(self.high, 1)}

    def __str__(self) -> str:
        ends = "" if self.low is None else f" ({self.low:z.1f} to {self.high:z.1f})"
        return f"{self.effect:z.1f}{ends}"


def jackknife(hits: np.ndarray, counted: np.ndarray, scenes: np.ndarray) -> np.ndarray:
    """The percentage of `hits` among the `counted` questions, and then the same without each
    group of `scenes` in turn. All three are (N,), and the result is (1 + GROUPS,)."""
    return from_sums(*(np.bincount(scenes % GROUPS, w, GROUPS) for w in (hits * counted, counted)))


def from_sums(right: np.ndarray, total: np.ndarray) -> np.ndarray:
    """`jackknife`, given each group's sums."""
    without = (right.sum() - right) / np.maximum(total.sum() - total, 1)
    return 100 * np.append(right.sum() / total.sum(), without)


@dataclass(frozen=True)
class Estimate:
    """A figure for each seed, as `jackknife` gives it. A difference keeps the shared seeds."""

    by_seed: Mapping[int, np.ndarray]

    def __sub__(self, other: "Estimate") -> "Estimate":
        shared = sorted(self.by_seed.keys() & other.by_seed.keys())
        return Estimate({seed: self.by_seed[seed] - other.by_seed[seed] for seed in shared})

    def interval(self, images_alone: bool = False) -> Interval:
        """The mean over seeds, at 95%. Each source of error takes its own quantile of t (Banerjee's
        interval): pooled degrees of freedom cover too seldom when there are three seeds. With
        `images_alone`, a single seed has an interval too, which leaves out the luck of training."""
        values = np.array(list(self.by_seed.values()))
        seeds, effect = len(values), float(values[:, 0].mean())
        if seeds == 1 and not images_alone:
            return Interval(effect, None, None, 1)
        from_seeds = values[:, 0].var() / (degrees := max(seeds - 1, 1))
        from_scenes = values[:, 1:].mean(0).var() * (GROUPS - 1)
        half = math.sqrt(
            stdtrit(degrees, 0.975) ** 2 * from_seeds
            + stdtrit(GROUPS - 1, 0.975) ** 2 * from_scenes
        )
        return Interval(effect, effect - half, effect + half, seeds)


def combined(estimates: Sequence[Estimate], how: Callable[..., Any]) -> Estimate:
    """A statistic of several figures, such as `np.mean`, for each seed that they share."""
    shared = sorted(set.intersection(*(set(estimate.by_seed) for estimate in estimates)))
    return Estimate({seed: how([e.by_seed[seed] for e in estimates], axis=0) for seed in shared})
