"""Records as one long table."""

from collections.abc import Iterable, Iterator
from typing import Any

from d3core.files import StrPath
from d3core.studies.records import Record, run_records

COLUMNS = (
    *("run", "study", "scale", "model", "vision", "variant", "train_set", "train_size"),
    *("test_set", "palette", "seed", "metric", "value", "n"),
)


def rows_of(records: Iterable[Record], study: str | None = None) -> Iterator[dict[str, Any]]:
    """A row for each metric of each test, for `study` or else for each study of the run."""
    for record in records:
        for served in [study] if study else record["studies"] or [""]:
            for scores in record["evaluations"].values():
                for metric, value in scores["metrics"].items():
                    row = record["config"] | record | scores
                    row |= {"study": served, "metric": metric, "value": value}
                    yield {column: row[column] for column in COLUMNS}


def results(runs: StrPath | None = None) -> list[dict[str, Any]]:
    """The rows of every run in `runs`; by default, of the shipped runs."""
    order = [column for column in COLUMNS if column not in ("run", "value", "n")]
    return sorted(rows_of(run_records(runs)), key=lambda row: [row[column] for column in order])
