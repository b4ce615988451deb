"""Effects, with intervals that take in both the seeds and the test scenes."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from d3core.studies.records import GROUPS

LOOKS = (5, 10)  # the seeds that every row takes, and then those of a row that is undecided
ADDED_SPREAD = 2.0  # points: seeds that happen to agree do not show that all seeds would
BySeed = Mapping[int, np.ndarray]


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


def half_width(arms: Sequence[np.ndarray], scene_variance: float, looks: int) -> Any:
    """Welch's interval for a sum of the means of independent `arms`, each (..., seeds). The 5% of
    error is shared among the `looks`. An arm of one seed adds no variance."""
    variances, degrees = [np.asarray(scene_variance)], [GROUPS - 1]
    for values in arms:
        if (seeds := values.shape[-1]) > 1:
            variances.append((values.var(-1) + ADDED_SPREAD**2 / seeds) / (seeds - 1))
            degrees.append(seeds - 1)
    total = sum(variances)
    weights = sum(variance**2 / n for variance, n in zip(variances, degrees, strict=True))
    pooled = np.divide(total**2, weights, out=np.ones(np.shape(total)), where=weights > 0)
    return stdtrit(pooled, 1 - 0.025 / looks) * np.sqrt(total)


@dataclass(frozen=True)
class Estimate:
    """A sum of terms, each from one *arm*: runs that differ only in seed. A term has a figure for
    each seed, as `jackknife` gives it. Figures from one arm are paired by seed when they are
    subtracted, and different arms are independent."""

    terms: Mapping[Hashable, BySeed]
    limits: tuple[float, float] = (0, 100)  # the values that are possible

    @classmethod
    def of(cls, by_seed: BySeed, arm: Hashable = None) -> "Estimate":
        return cls({arm: by_seed})

    def __bool__(self) -> bool:
        return all(self.terms.values())

    @property
    def by_seed(self) -> BySeed:
        """The sum, for each seed that every term has."""
        shared = sorted(set.intersection(*map(set, self.terms.values())))
        return {seed: np.sum([t[seed] for t in self.terms.values()], 0) for seed in shared}

    def __sub__(self, other: "Estimate") -> "Estimate":
        terms = dict(self.terms)
        for arm, taken in other.terms.items():
            kept = terms.get(arm, dict.fromkeys(taken, np.zeros(1)))
            terms[arm] = {seed: kept[seed] - taken[seed] for seed in sorted(kept.keys() & taken)}
        (least, most), (other_least, other_most) = self.limits, other.limits
        return Estimate(terms, (least - other_most, most - other_least))

    def less(self, constant: float) -> "Estimate":
        (arm, by_seed), *_ = self.terms.items()
        moved = {seed: values - constant for seed, values in by_seed.items()}
        least, most = self.limits
        return Estimate({**self.terms, arm: moved}, (least - constant, most - constant))

    def over_untrained(self, untrained: "Estimate") -> "Estimate":
        """One arm's gain over a model that was not trained. That has no seeds to differ, so its one
        figure is taken from each of this arm's."""
        ((arm, seeds),) = self.terms.items()
        figures = list(untrained.by_seed.values())
        return self - Estimate.of(dict.fromkeys(seeds, figures[0]) if figures else {}, arm)

    def interval(self, *, looks: int = len(LOOKS), images_alone: bool = False) -> Interval:
        """The mean over seeds, with an interval that holds at 95% over all the `looks`. With
        `images_alone`, a single seed has an interval too, which leaves out the luck of training."""
        arms = [np.array(list(by_seed.values())) for by_seed in self.terms.values()]
        means, seeds = np.sum([arm.mean(0) for arm in arms], 0), min(map(len, arms))
        effect = float(means[0])
        if seeds == 1 and not images_alone:
            return Interval(effect, None, None, 1)
        from_scenes = means[1:].var() * (GROUPS - 1)
        half = half_width([arm[:, 0] for arm in arms], from_scenes, looks)
        low, high = np.clip([effect - half, effect + half], *self.limits).tolist()
        return Interval(effect, low, high, seeds)


def combined(estimates: Sequence[Estimate], how: Callable[..., Any], arm: Hashable) -> Estimate:
    """A statistic of several figures, such as `np.mean`, for each seed that they share."""
    figures = [estimate.by_seed for estimate in estimates]
    shared = sorted(set.intersection(*map(set, figures)))
    return Estimate.of({seed: how([f[seed] for f in figures], axis=0) for seed in shared}, arm)


def best_on_other_seeds(options: Mapping[str, Estimate]) -> dict[int, str]:
    """For each seed that they share, the option with the highest mean on the other seeds. So no
    run's luck both chooses an option and scores it, and a lone seed has no choice."""
    figures = {name: estimate.by_seed for name, estimate in options.items()}
    seeds = set.intersection(*map(set, figures.values()))
    return {
        seed: max(figures, key=lambda name: sum(figures[name][s][0] for s in seeds - {seed}))
        for seed in sorted(seeds)
        if len(seeds) > 1
    }
