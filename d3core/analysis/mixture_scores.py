"""One model's scores across mixtures of complexity and budgets of questions."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from d3core.analysis.convergence import missed
from d3core.analysis.effects import Estimate, best_on_other_seeds, combined
from d3core.analysis.scorer import Scorer
from d3core.datasets.complexity_mixes import SETS
from d3core.models import PIPELINES
from d3core.questions.sets import load_set
from d3core.studies.records import Record


class MixtureScores:
    """Runs of one model and recipe. A run's *score* is its mean accuracy over the `tests`, which
    are by default the four hop tests. A *pool* is the mixtures that a figure is taken across.

    With `converged`, a run that missed its criterion has no score, but still counts in `budgets`
    and `seeds`: which budget is the small one does not depend on how its runs ended."""

    def __init__(
        self,
        records: Iterable[Record],
        scorer: Scorer,
        tests: Sequence[str] = (),
        converged: bool = False,
    ) -> None:
        self.scorer, self.tests = scorer, tests or load_set(SETS[-1]).tests
        self.converged = converged
        arms: dict[tuple[str, int], list[Record]] = defaultdict(list)
        for record in records:
            arms[record["config"]["train_set"], record["config"]["train_size"]].append(record)
        self.arms = dict(arms)
        self._scores: dict[tuple[str, int], Estimate] = {}

    def budgets(self) -> list[int]:
        """Those at which several mixtures were run, smallest first."""
        counts = Counter(budget for _, budget in self.arms)
        return sorted(budget for budget, count in counts.items() if count > 1)

    def seeds(self, mix: str, budget: int) -> set[int]:
        return {record["config"]["seed"] for record in self.arms.get((mix, budget), [])}

    def _combined(self, figures: Sequence[Estimate], how: Any, budget: int) -> Estimate:
        """Figures at one budget may come from the same runs, so they count as one arm. So do a
        pipeline's and its executor's."""
        model = next(iter(self.arms.values()))[0]["config"]["model"]
        return combined(figures, how, (PIPELINES.get(model, [model])[-1], budget))

    def score(self, mix: str, budget: int) -> Estimate:
        if (key := (mix, budget)) not in self._scores:
            runs = [run for run in self.arms.get(key, []) if not (self.converged and missed(run))]
            on_tests = [self.scorer.estimate(runs, test) for test in self.tests]
            self._scores[key] = self._combined(on_tests, np.mean, budget)
        return self._scores[key]

    def mean(self, pool: Sequence[str], budget: int) -> Estimate:
        return self._combined([self.score(mix, budget) for mix in pool], np.mean, budget)

    def scored_runs(self, pool: Sequence[str], budget: int) -> list[Record]:
        """Those of the seeds that have a score on the whole pool."""
        seeds = self.mean(pool, budget).by_seed
        return [r for mix in pool for r in self.arms[mix, budget] if r["config"]["seed"] in seeds]

    def spread(self, pool: Sequence[str], budget: int) -> Estimate:
        """The standard deviation between the mixtures."""
        scores = [self.score(mix, budget) for mix in pool]
        return self._combined(scores, partial(np.std, ddof=1), budget)

    def choices(self, pool: Sequence[str], budget: int) -> dict[int, str]:
        """For each seed that the pool shares, the mixture that does best on the other seeds."""
        return best_on_other_seeds({mix: self.score(mix, budget) for mix in pool})

    def best(self, pool: Sequence[str], budget: int, chosen_at: int) -> Estimate:
        """Each seed's score on its choice, which is made at the budget `chosen_at`."""
        scores = {
            seed: self.score(mix, budget).by_seed[seed]
            for seed, mix in self.choices(pool, chosen_at).items()
            if seed in self.score(mix, budget).by_seed
        }
        return self._combined([Estimate.of(scores)], np.mean, budget)
