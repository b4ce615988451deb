"""The effects behind the claims about mixtures of complexity."""

from collections.abc import Iterator, Mapping, Sequence

from d3core.analysis.contrasts import Across, Contrast
from d3core.analysis.effects import Estimate
from d3core.analysis.mixture_scores import MixtureScores
from d3core.datasets.complexity_mixes import mixture
from d3core.studies.experiment import as_list
from d3core.studies.records import Record
from d3core.studies.study_files import chapters


def released_mixes() -> list[str]:
    declared = chapters()["complexity_distribution"].experiment
    return [str(mixture(parts)) for parts in as_list(declared.mixtures)]


def _figure(
    side: Across,
    mixture_scores: Mapping[str, MixtureScores],
    pool: Sequence[str],
    budgets: Mapping[str, int],
) -> Estimate:
    by_mixture, budget = mixture_scores[side.model], budgets[side.budget]
    if side.of == "mean":
        found = by_mixture.mean(pool, budget)
    elif side.of == "spread":
        found = by_mixture.spread(pool, budget)
    elif side.of == "best":
        found = by_mixture.best(pool, budget, budgets[side.chosen_at or side.budget])
    else:
        found = by_mixture.score(str(mixture(side.of)), budget)
    if side.less:
        found -= _figure(side._replace(model=side.less, less=""), mixture_scores, pool, budgets)
    return found


def effects(
    contrast: Contrast, mixture_scores: Mapping[str, MixtureScores]
) -> Iterator[tuple[str, Estimate, list[Record]]]:
    """The effect across the released mixtures that were run, and again across each smaller pool
    that has more seeds with a score. Each comes with a note of its mixtures and budgets, and its
    runs."""
    shared = sorted(
        set.intersection(*(set(by_mixture.budgets()) for by_mixture in mixture_scores.values()))
    )
    if len(shared) < 2:
        return
    budgets = {"small": shared[0], "large": shared[-1]}

    def seeds(*mixes: str) -> set[int]:
        return set.intersection(
            *(
                s.seeds(mix, n)
                for s in mixture_scores.values()
                for mix in mixes
                for n in budgets.values()
            )
        )

    compared = [
        (mixture_scores[model], budgets[side.budget])
        for side in contrast.across
        for model in filter(None, (side.model, side.less))
    ]
    counts = {
        mix: len(seeds(mix).intersection(*(s.score(mix, n).by_seed for s, n in compared)))
        for mix in released_mixes()
    }
    for least in sorted(set(counts.values()) - {0}):
        pool = [mix for mix, count in counts.items() if count >= least]
        if len(pool) > 1 and seeds(*pool):
            first, second = (
                _figure(side, mixture_scores, pool, budgets) for side in contrast.across
            )
            used = {
                run["run"]: run
                for by_mixture, budget in compared
                for run in by_mixture.scored_runs(pool, budget)
                if run["config"]["seed"] in seeds(*pool)
            }
            if difference := first - second:
                note = f"{len(pool)} mixtures of {shared[0]} or {shared[-1]}"
                yield note, difference, list(used.values())
