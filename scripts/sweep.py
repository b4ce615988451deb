"""Makes the book's missing runs in the order of `book/sweep.yaml`, and copies each record into
`book/records`. Start it once for each core; the processes share the work by locks."""

import argparse
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import yaml
from filelock import Timeout

import d3core
from d3core.analysis.effects import LOOKS
from d3core.analysis.verdicts import undecided
from d3core.errors import InputError
from d3core.extras.retraining import plan_like, replan
from d3core.extras.stacking.runs import kinship, train_together
from d3core.files import located, lock_for
from d3core.studies.config import Run
from d3core.studies.data_source import Workspace
from d3core.studies.photo_data import PhotoData
from d3core.studies.records import Record, read_run, shipped, write_sorted
from d3core.studies.runner import missing_parts, record_path
from d3core.studies.sweep import taken
from d3core.training.devices import one_thread, pick_device

ORDER = Path(__file__).parents[1] / "book/sweep.yaml"
Plan = dict[Run, set[str]]  # each run, and the studies that it serves


def first_look() -> Plan:
    plan: Plan = {}
    for entry in yaml.safe_load(ORDER.read_bytes()):
        name, labels, models = (entry.pop(key, None) for key in ("study", "experiments", "only"))
        usual = {"recipe": "converge", "seeds": range(LOOKS[0]), "device": "cpu"}
        study = d3core.plan_study(name, **usual | entry)
        for run in (
            run for label in labels or study.experiments for run in study.experiments[label]
        ):
            if not models or run.model in models:
                plan.setdefault(run, set()).add(name)
    return plan


def next_seed(record: Record, data: Path | None) -> Run:
    """A record's run for the second look. On photographs, `data` must hold the very same sample."""
    given = {}
    if data and (photos := record["config"].get("photos")):
        given["data"] = data / photos["name"]
        with located(f"{given['data']} is not the sample of run {record['run']}"):
            replan(record, **given)
    return plan_like(record, seed=record["config"]["seed"] + LOOKS[0], **given)


def second_look(records: Path, data: Path | None = None) -> Plan:
    """More seeds for the rows that their first seeds left undecided; the costly ones last."""
    plan: Plan = {}
    for row in sorted(undecided(records), key=lambda row: bool(row.contrast.across)):
        for record in row.runs:
            plan.setdefault(next_seed(record, data), set()).update(record["studies"])
    return plan


def missing(plan: Plan, records: Path) -> Iterator[Run]:
    return (run for run in plan if not record_path(run, records).exists())


def lacks_data(run: Run) -> bool:
    return isinstance(run.data, PhotoData) and not run.data.photos.folder


def keep(run: Run, studies: set[str], runs: Path, records: Path) -> None:
    """Copy a run's record, those of its parts and their tests, which on photographs are in the
    record itself. What is there already stands."""
    for made in (*run.parts, run):
        if not (target := record_path(made, records)).exists():
            record = read_run(record_path(made, runs))
            for key in () if "photos" in record["config"] else record["evaluations"]:
                if not (test := records / "tests" / f"{key}.json").exists():
                    shutil.copy(runs / "tests" / test.name, test)
            write_sorted(target, record | {"studies": sorted(studies)})


def stack(first: Run, others: Iterable[Run], most: int, space: Workspace) -> None:
    """Train `first` together with runs like it that no other process has made or is busy with."""
    chosen: list[Run] = []
    with ExitStack() as locks, one_thread():
        for run in dict.fromkeys(part for r in (first, *others) for part in r.parts or [r]):
            path = record_path(run, space.runs)
            if len(chosen) < most and kinship(run) == kinship(first):
                with suppress(Timeout):
                    locks.enter_context(lock_for(path).acquire(blocking=False))
                    chosen += [] if path.exists() else [run]
        for run in train_together(chosen, space) if chosen else ():
            print(f"trained {run}", flush=True)


def work(plan: Plan, runs: Path, records: Path, device: str = "cpu", together: int = 1) -> None:
    """Do the first run that has its data and that no other process is busy with, until none is."""

    def is_free(run: Run) -> bool:
        busy = any(taken(runs, part) for part in (run, *missing_parts(run, runs)))
        return not busy and not lacks_data(run)

    space = Workspace(runs, runs, pick_device(device), None, seen={})
    while run := next(filter(is_free, missing(plan, records)), None):
        for part in filter(kinship, run.parts or [run]) if together > 1 else ():
            if not record_path(part, runs).exists():
                stack(part, missing(plan, records), together, space)
        d3core.train(run, runs, device=device, jobs=1)
        keep(run, plan[run], runs, records)
        print(f"{run.name}  {run}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=Path, default="runs", help="for weights and caches")
    parser.add_argument("--data", type=Path, help="has the samples, in tallyqa/ and gqa/")
    parser.add_argument("--device", default="cpu", help="the runs are in fp32 on a GPU too")
    parser.add_argument("--together", type=int, default=1, help="runs in a stack, for a GPU")
    parser.add_argument("--dry-run", action="store_true", help="only list the missing runs")
    options, records = parser.parse_args(), shipped("records")
    for look in (first_look, partial(second_look, records, options.data)):
        try:
            plan = look()
        except InputError as error:
            parser.exit(2, f"{error}\n")
        if not options.dry_run:
            work(plan, options.runs, records, options.device, options.together)
        if left := list(missing(plan, records)):  # or another process is still busy with them
            for run in left:
                print(f"to do: {run.name}  {run}" + "; it needs --data" * lacks_data(run))
            return


if __name__ == "__main__":
    main()
