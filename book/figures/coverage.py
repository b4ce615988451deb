"""How often the ledger's intervals hold the truth, by simulation on the spreads of real runs."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from d3core.analysis import rules
from d3core.analysis.effects import LOOKS, Interval, half_width

_JITTER = 0.7  # points: the sampling error of one run on 5,000 questions, so that no draws tie
Drawn = Mapping[Hashable, np.ndarray]  # for each arm, (trials, seeds)


class Case(NamedTuple):
    """A row whose true effect is the sum of its arms' means. Each arm has a figure for each run."""

    arms: Mapping[Hashable, Sequence[float]]
    sign: int
    paper: float | None = None


def _look(drawn: Drawn, seeds: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """Each trial's effect and half-width, from so many seeds of each arm."""
    seen = [values[:, :count] for values, count in zip(drawn.values(), seeds, strict=True)]
    return np.sum([values.mean(1) for values in seen], 0), half_width(seen, 0, len(LOOKS))


def _undecided(case: Case, drawn: Drawn) -> list[bool]:
    effects, halves = _look(drawn, [LOOKS[0]] * len(drawn))
    found = (Interval(e, e - h, e + h, LOOKS[0]) for e, h in zip(effects, halves, strict=True))
    return [rules.verdict(interval, case.sign, case.paper) == "inconclusive" for interval in found]


def _covered(case: Case, drawn: Drawn, seeds: Mapping[Hashable, np.ndarray]) -> float:
    truth, held = sum(map(np.mean, case.arms.values())), []
    taken = np.stack([seeds[arm] for arm in drawn], 1)
    for counts in product(LOOKS, repeat=len(drawn)):
        effects, halves = _look(drawn, counts)
        held.append((abs(effects - truth) <= halves)[(taken == counts).all(1)])
    return 100 * float(np.concatenate(held).mean())


def coverage(cases: Sequence[Case], random: np.random.Generator, trials: int = 400) -> list[float]:
    """For each case, the percentage of trials whose last interval holds its true effect.

    A trial is a whole sweep. It draws each arm's seeds from its own runs, peaks and all. The arms
    of a case that its first look leaves undecided take more seeds, in every case that has them.
    """
    shape = trials, LOOKS[-1]
    picks = defaultdict[Hashable, np.ndarray](lambda: random.random(shape))
    seeds = defaultdict[Hashable, np.ndarray](lambda: np.full(trials, LOOKS[0]))
    draws = []
    for case in cases:
        drawn = {
            arm: np.take(runs, (picks[arm] * len(runs)).astype(int))
            + random.normal(0, _JITTER, shape)
            for arm, runs in case.arms.items()
        }
        undecided = _undecided(case, drawn)
        for arm in drawn:
            seeds[arm][undecided] = LOOKS[-1]
        draws.append(drawn)
    return [_covered(case, drawn, seeds) for case, drawn in zip(cases, draws, strict=True)]
