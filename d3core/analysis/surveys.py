"""One model's scores across mixtures of complexity and budgets of questions."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from d3core.analysis.effects import Estimate, combined
from d3core.analysis.marking import Marker
from d3core.questions.sets import load_set
from d3core.studies.complexity import SETS
from d3core.studies.records import Record


class Survey:
    """Runs of one model and recipe. A run's *score* is its mean accuracy over the `tests`, which
    are by default the four hop tests. A *pool* is the mixtures that a figure is taken across."""

    def __init__(
        self, records: Iterable[Record], marker: Marker, tests: Sequence[str] = ()
    ) -> None:
        self.marker, self.tests = marker, tests or load_set(SETS[-1]).tests
        arms: dict[tuple[str, int], list[Record]] = defaultdict(list)
        for record in records:
            arms[record["config"]["train_set"], record["config"]["train_size"]].append(record)
        self.arms = dict(arms)
        self._scores: dict[tuple[str, int, str], Estimate] = {}

    def budgets(self) -> list[int]:
        """Those at which several mixtures were run, smallest first."""
        counts = Counter(budget for _, budget in self.arms)
        return sorted(budget for budget, count in counts.items() if count > 1)

    def seeds(self, mix: str, budget: int) -> set[int]:
        return {record["config"]["seed"] for record in self.arms.get((mix, budget), [])}

    def score(self, mix: str, budget: int, palette: str = "b") -> Estimate:
        if (key := (mix, budget, palette)) not in self._scores:
            arm = self.arms.get((mix, budget), [])
            on_tests = [self.marker.estimate(arm, test, palette) for test in self.tests]
            self._scores[key] = combined(on_tests, np.mean)
        return self._scores[key]

    def mean(self, pool: Sequence[str], budget: int) -> Estimate:
        return combined([self.score(mix, budget) for mix in pool], np.mean)

    def spread(self, pool: Sequence[str], budget: int) -> Estimate:
        """The standard deviation between the mixtures."""
        return combined([self.score(mix, budget) for mix in pool], partial(np.std, ddof=1))

    def best(self, pool: Sequence[str], budget: int) -> str:
        """Judged on the seeds that the pool shares, and on palette A, so that the luck of the
        scenes which choose it is no part of its score."""
        seeds = set.intersection(*(self.seeds(mix, budget) for mix in pool))
        return max(
            pool, key=lambda mix: sum(self.score(mix, budget, "a").by_seed[s][0] for s in seeds)
        )
