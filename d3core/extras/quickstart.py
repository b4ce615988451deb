"""The headline experiment from nothing, beside the range of the stored seeds."""

import math
import sys
from dataclasses import replace

from d3core.analysis.convergence import met_in_words
from d3core.analysis.effects import LOOKS
from d3core.files import StrPath
from d3core.parallel import worker_count
from d3core.studies.catalogue import plan_study
from d3core.studies.estimates import estimate_minutes
from d3core.studies.records import Record, read_run
from d3core.studies.sweep import missing_runs, run_study, stored_record
from d3core.text_tables import text_table

_COLUMNS = {
    "in distribution": ("2-hop-a", "a"),
    **{name: (name, "b") for name in ("0-hop", "2-hop-ood", "3-hop-a", "3-hop-ood")},
}
_SEEDS = range(LOOKS[-1])
_WHY_THEY_DIFFER = (
    "Processors round sums differently, and training magnifies that, so on another machine seed 0\n"
    "is in effect a new seed. Compare yours with the stored range, which a new seed can leave."
)


def _accuracies(record: Record) -> list[float]:
    scores = {
        (s["test_set"], s["palette"]): s["metrics"]["accuracy"]
        for s in record["evaluations"].values()
    }
    return [scores[key] for key in _COLUMNS.values()]


def _line(origin: str, records: list[Record]) -> list[object]:
    """One run's accuracies, or the range of several."""
    config = records[0]["config"]
    figures = [
        f"{min(values):.1f} to {max(values):.1f}" if values[1:] else values[0]
        for values in zip(*map(_accuracies, records), strict=True)
    ]
    return [config["model"], config["train_set"], origin, met_in_words(records), *figures]


def quickstart(
    runs: StrPath, *, scale: str = "book", device: str = "auto", jobs: int | None = None
) -> str:
    """Train seed 0 of `mac` and `blind` in the `length` study.

    Returns:
        A table of accuracies, as text.
    """
    study = plan_study("length", scale=scale, seeds=0, models="mac", device=device)
    if todo := missing_runs(study, runs):
        minutes = math.ceil(estimate_minutes(todo, runs, min(worker_count(jobs), 2)))
        print(
            f"Generating data and training {len(todo)} models into {runs}: about {minutes} min, "
            "or twice that on an old processor. If stopped, it resumes.",
            file=sys.stderr,
        )
    lines: list[list[object]] = [["model", "trained on", "run", "converged", *_COLUMNS]]
    paths = run_study(study, runs, jobs=worker_count(jobs), device=device)
    every_seed = plan_study("length", scale=scale, models="mac", seeds=_SEEDS, device=device).runs
    for run, path in zip(study.runs, paths, strict=True):
        lines.append(_line("yours", [read_run(path)]))
        alike = (other for other in every_seed if replace(other, seed=0) == run)
        if stored := list(filter(None, map(stored_record, alike))):
            lines.append(_line(f"{len(stored)} stored seeds", stored))
    title = (
        f"Accuracy (%) at {scale} scale, from pixels, seed 0. The last four tests use palette B."
    )
    return f"{title}\n{text_table(lines)}\n{_WHY_THEY_DIFFER}"
