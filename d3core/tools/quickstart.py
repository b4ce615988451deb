"""The headline experiment from nothing, beside the stored one."""

import math
import sys

from d3core.analysis.text_tables import text_table
from d3core.files import StrPath
from d3core.parallel import worker_count
from d3core.studies.catalogue import plan_study
from d3core.studies.estimates import estimate_minutes
from d3core.studies.records import Record, read_run
from d3core.studies.sweep import missing_runs, run_study, stored_record

_COLUMNS = {
    "in distribution": ("2-hop-a", "a"),
    **{name: (name, "b") for name in ("0-hop", "2-hop-ood", "3-hop-a", "3-hop-ood")},
}


def _line(origin: str, record: Record) -> list[object]:
    scores = {
        (s["test_set"], s["palette"]): s["metrics"]["accuracy"]
        for s in record["evaluations"].values()
    }
    config = record["config"]
    return [
        config["model"],
        config["train_set"],
        origin,
        *(scores[key] for key in _COLUMNS.values()),
    ]


def quickstart(
    runs: StrPath, *, scale: str = "book", device: str = "auto", jobs: int | None = None
) -> str:
    """Train seed 0 of `mac` and `blind` in the `length` study, and return a table of accuracies."""
    study = plan_study("length", scale=scale, seeds=0, models="mac", device=device)
    if todo := missing_runs(study, runs):
        minutes = math.ceil(estimate_minutes(todo, runs, min(worker_count(jobs), 2)))
        print(
            f"Generating data and training {len(todo)} models into {runs}: about {minutes} min, "
            "or twice that on an old processor. If stopped, it resumes.",
            file=sys.stderr,
        )
    lines: list[list[object]] = [["model", "trained on", "run", *_COLUMNS]]
    paths = run_study(study, runs, jobs=worker_count(jobs), device=device)
    for run, path in zip(study.runs, paths, strict=True):
        lines.append(_line("yours", read_run(path)))
        if stored := stored_record(run):
            lines.append(_line("stored", stored))
    title = (
        f"Accuracy (%) at {scale} scale, from pixels, seed 0. The last four tests use palette B."
    )
    return f"{title}\n{text_table(lines)}"
