"""Whether runs met their criterion. A run with a fixed number of steps has none to meet or miss."""

from collections.abc import Iterable

from d3core.studies.records import Record


def missed(run: Record) -> bool:
    return not run.get("converged", True)


def outcomes(runs: Iterable[Record]) -> list[bool]:
    """For each run that has a criterion, whether it was met."""
    return [run["converged"] for run in runs if "converged" in run]


def met_in_words(runs: Iterable[Record]) -> str:
    """Such as "4 of 5"; empty if no run has a criterion."""
    met = outcomes(runs)
    return f"{sum(met)} of {len(met)}" if met else ""
