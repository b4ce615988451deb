"""Predictions for all the tests of an export, beside the book's models."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from d3core.analysis.effects import LOOKS
from d3core.analysis.scorer import evaluation_of
from d3core.datasets.entries import FileLayout, Reading
from d3core.datasets.layouts import read_each_question
from d3core.datasets.question_files import QuestionFile
from d3core.errors import InputError
from d3core.extras.export.writing import FORMAT, MANIFEST, SUFFIXES
from d3core.extras.own_data.predictions import PredictionFile, besides_of
from d3core.extras.own_data.scoring import NamedRun, score
from d3core.files import StrPath, check_format, located, read_json
from d3core.studies.config import departures_of
from d3core.studies.records import Record, run_records
from d3core.studies.scales import VARIANT_RECIPES, load_scale


def _manifest(folder: StrPath) -> Record:
    if not (path := Path(folder, MANIFEST)).is_file():
        raise InputError(
            f"{folder}: it has no {MANIFEST}; a folder must be one that d3 export wrote"
        )
    about = read_json(path)
    with located(str(path)):
        check_format(about.get("format") if isinstance(about, dict) else None, FORMAT)
        tests = about.get("tests")
        whole = isinstance(tests, dict) and about.get("layout") in SUFFIXES and "train_set" in about
        if not whole or not all(
            isinstance(t, dict) and Path(n).name == n for n, t in tests.items()
        ):
            raise InputError("it is damaged")
    return about


def _test_file(path: Path) -> QuestionFile:
    """Without the images themselves, which marking does not need."""
    form = FileLayout(str(path), Reading(type_column="question_type"))
    entries = [
        e._replace(record=e.record | {"image": form.value(e, "image")})
        for e in read_each_question(form)
    ]
    return QuestionFile(form, entries)


def _book_runs(about: Record) -> dict[str, list[Record]]:
    """Each model's standard runs on this mix, with the seeds that the chapters show: those of the
    export's recipe, or else of another."""
    arms, sizes = (
        defaultdict[str, dict[bool, list[Record]]](lambda: defaultdict(list)),
        load_scale("book"),
    )
    usual = (sizes.data["train_size"], sizes.no_hops["train_size"])
    for record in run_records(seeds=range(LOOKS[0])):
        config, departures = record["config"], departures_of(record)
        standard = departures.keys() <= {"recipe"}
        standard &= departures.get("recipe") not in VARIANT_RECIPES
        standard &= config["vision"] in ("objects", "none") and config["train_size"] in usual
        if standard and config["train_set"] == about["train_set"]:
            alike = departures.get("recipe", "converge") == about.get("recipe")
            arms[config["model"]][alike].append(record)
    return {model: found[max(found)] for model, found in sorted(arms.items())}


def score_export(
    predictions: Sequence[NamedRun], folder: StrPath, *, skip_missing: bool = False
) -> dict[str, Any]:
    """Mark every test of a `folder` that `export` wrote.

    Args:
        predictions: pairs of a name and replies, with their ids, for any of the tests.
        skip_missing: as for `score`.

    Returns:
        Under `tests`, what `score` gives for each one that is answered, with the mean accuracy of
        each of the `book`'s models, and whether those took the `same_questions`. The rest are
        `unanswered`.
    """
    about = _manifest(folder)
    files = {n: _test_file(Path(folder, n + SUFFIXES[about["layout"]])) for n in about["tests"]}
    homes = {record["id"]: name for name, file in files.items() for record in file.records}
    given = defaultdict[str, PredictionFile](PredictionFile)
    for source, replies in predictions:
        for position, (reply, beside) in enumerate(zip(replies, besides_of(replies), strict=True)):
            if (number := reply.get("question_index")) not in homes:
                raise InputError(
                    f"{source}: prediction {position} needs the id of a test question in {folder}, "
                    f"not {number!r:.60}"
                )
            (own := given[homes[number]]).append(reply)
            own.beside.append(beside)
            own.rivals = own.rivals or getattr(replies, "rivals", [])
    if not given:
        raise InputError("there are no predictions to score")
    runs, tests, source = _book_runs(about), {}, ", ".join(name for name, _ in predictions)
    for name in (name for name in files if name in given):
        test = about["tests"][name]
        found = {
            m: [evaluation_of(r, name, test.get("palette")) for r in arm] for m, arm in runs.items()
        }
        scored = {m: list(filter(None, arm)) for m, arm in found.items()}
        book = {
            model: round(fmean(scores["metrics"]["accuracy"] for _, scores in arm), 2)
            for model, arm in scored.items()
            if arm and "accuracy" in arm[0][1]["metrics"]
        }
        keys = {key for arm in scored.values() for key, _ in arm}
        marks = score(given[name], files[name], skip_missing=skip_missing, source=source)
        tests[name] = marks | {"book": book, "same_questions": keys == {test.get("key")}}
    unanswered = [name for name in files if name not in given]
    return {"train_set": about["train_set"], "tests": tests, "unanswered": unanswered}
