"""Doing a study's missing runs."""

import math
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from d3core.errors import InputError, TrainingError
from d3core.files import StrPath
from d3core.parallel import worker_count
from d3core.studies.catalogue import Study
from d3core.studies.config import Run
from d3core.studies.estimates import estimate_minutes
from d3core.studies.records import Record, shipped
from d3core.studies.runner import finished, missing_parts, note_study, record_path, train
from d3core.training.devices import pick_device


def _with_parts(wanted: Sequence[Run], runs: StrPath) -> list[Run]:
    """These runs and the parts that they need. Pipelines come last, so that no worker waits."""
    parts = [part for run in wanted for part in missing_parts(run, runs)]
    return sorted(dict.fromkeys([*wanted, *parts]), key=lambda run: bool(run.parts))


def missing_runs(study: Study, runs: StrPath) -> list[Run]:
    return _with_parts([run for run in study.runs if not finished(run, runs, study.tests)], runs)


def stored_record(run: Run, tests: Sequence[str] = ()) -> Record | None:
    """The shipped record of a run. Those were made on a CPU, and stand for a GPU's too."""
    return finished(run.in_precision("fp32"), shipped("records"), tests)


def _start_worker(rows: Any) -> None:
    """Give a worker its own line for progress bars, and end it when the sweep ends."""
    with rows.get_lock():
        os.environ["D3_PROGRESS_ROW"] = str(rows.value)
        rows.value += 1
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


def _outcomes(
    job: "partial[Path]", todo: Sequence[Run], workers: int
) -> Iterator[tuple[Run, BaseException | None]]:
    if workers == 1:
        for run in todo:
            try:
                job(run)
            except (InputError, TrainingError) as error:
                yield run, error
            else:
                yield run, None
        return
    context, others = multiprocessing.get_context("spawn"), set(multiprocessing.active_children())
    with ProcessPoolExecutor(workers, context, _start_worker, (context.Value("i", 0),)) as pool:
        futures = {pool.submit(job, run, jobs=1): run for run in todo}
        try:
            for future in as_completed(futures):
                yield futures[future], future.exception()
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()
            raise


def run_study(
    study: Study, runs: StrPath = "runs", *, jobs: int | None = 1, device: str = "auto"
) -> list[Path]:
    """Do the runs that `runs` lacks, in `jobs` processes, and return the paths of all the records.

    A failed run does not stop the rest; the failures are raised together at the end. With more
    than one job, a script must call this under `if __name__ == "__main__"`.
    """
    todo, failures = missing_runs(study, runs), []
    for run in study.runs:
        if run not in todo:
            note_study(run, runs, study.name)
    if todo:
        job = partial(
            train, runs=runs, device=str(pick_device(device)), tests=study.tests, study=study.name
        )
        outcomes = _outcomes(job, todo, min(worker_count(jobs), len(todo)))
        for count, (run, error) in enumerate(outcomes, 1):
            failures += [(run, error)] if error else []
            outcome = f"failed: {error}" if error else "done"
            tqdm.write(f"[{count}/{len(todo)}] {run}: {outcome}", file=sys.stderr)
    if failures:
        run, error = failures[0]
        kind = InputError if isinstance(error, InputError) else TrainingError
        raise kind(f"{len(failures)} of {len(todo)} runs failed, first {run}: {error}") from error
    return [record_path(run, runs) for run in study.runs]


def study_records(
    study: Study, runs: StrPath = "runs", *, device: str = "auto", max_minutes: float = 15
) -> list[Record]:
    """A study's records, from `runs` or else the shipped ones. What neither has is trained into
    `runs`, unless that would take more than `max_minutes`."""

    def find(run: Run) -> Record | None:
        return finished(run, runs, study.tests) or stored_record(run, study.tests)

    if not isinstance(max_minutes, int | float):
        raise InputError(f"max_minutes must be a number, not {max_minutes!r}")
    if todo := _with_parts([run for run in study.runs if find(run) is None], runs):
        cores = worker_count(None)
        minutes = estimate_minutes(todo, runs, cores)
        print(f"Missing, at about {math.ceil(minutes)} min in all:", *todo, sep="\n  ")
        if minutes > max_minutes:
            raise InputError(
                f"{len(todo)} runs are missing and would take about {math.ceil(minutes)} minutes, "
                f"over max_minutes ({max_minutes}); raise it, or ask for fewer seeds or steps"
            )
        # Under a minute's work is done sooner than new processes would start.
        run_study(
            replace(study, runs=tuple(todo)), runs, jobs=cores if minutes > 1 else 1, device=device
        )
    return [record for run in study.runs if (record := find(run))]
