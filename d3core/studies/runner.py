"""Executes one run: data, training, scores, record."""

import shutil
import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import cast

import torch

from d3core.files import StrPath, lock_for, replacing
from d3core.models import SYMBOLIC, model_class
from d3core.models.base import Architecture, Model, ModelSizes
from d3core.models.generators import Generator
from d3core.models.matching import build_model
from d3core.models.pipeline import Pipeline
from d3core.models.staged import Staged
from d3core.questions.vocabulary import CLEVR, Vocabulary
from d3core.randomness import stream_key
from d3core.studies.config import Run, spelt
from d3core.studies.data_source import Loaded, Workspace
from d3core.studies.folds import pooled
from d3core.studies.records import Record, environment, read_run, write_record
from d3core.studies.stages import Stage
from d3core.studies.weights import Trained, load_trained, save_trained, weights_path
from d3core.training.devices import hardware_name, one_thread, pick_device
from d3core.training.trainer import History, fit
from d3core.vision.visuals import Visuals


def record_path(run: Run, runs: StrPath) -> Path:
    return Path(runs, f"{run.name}.json")


def finished(run: Run, runs: StrPath, tests: Sequence[str] = ()) -> Record | None:
    """The run's record in `runs`, if it is there with every score."""
    if not (path := record_path(run, runs)).exists():
        return None
    record = read_run(path)
    return record if run.data.is_scored(record, tests) else None


def missing_parts(run: Run, runs: StrPath) -> list[Run]:
    """The parts of a pipeline that have yet to be trained into `runs`."""
    paths = [record_path(part, runs) for part in run.parts]
    ready = [path.exists() and weights_path(path).exists() for path in paths]
    return [part for part, at_hand in zip(run.parts, ready, strict=True) if not at_hand]


def new_model(
    name: str,
    architecture: Architecture,
    visuals: Visuals,
    seed: int,
    vocabulary: Vocabulary = CLEVR,
    backbone: str = "",
) -> Model:
    torch.manual_seed(stream_key(seed, "weights"))
    kind = model_class(name)
    sizes = ModelSizes(
        **asdict(architecture),
        words=len(vocabulary.question),
        program_tokens=len(vocabulary.program),
        answers=len(vocabulary.answer),
        visual=visuals.tokens.shape[2],
        grid=visuals.grid,
        backbone=backbone if kind.front_end else "",
        shared=visuals.shared,
    )
    model = build_model(kind, sizes)
    model.vocabulary = vocabulary
    return model


def _checkpoint(record: Path, goal: str = "") -> Path:
    return weights_path(record).with_suffix((f".{goal}" if goal else "") + ".checkpoint")


def fresh_model(run: Run, data: Loaded, device: torch.device) -> Model:
    known = data.vocabulary, run.front_end.backbone
    return new_model(run.model, run.architecture, data.visuals(), run.seed, *known).to(device)


def training_facts(run: Run, prepared: float, history: History) -> Record:
    """What a record says of its training, whose data took `prepared` seconds."""
    spent = {"data": round(prepared, 1), "training": round(history.seconds, 1)}
    facts: Record = {"seconds": spent, "curve": history.curve}
    if criterion := run.recipe.criterion:
        facts |= {"steps": history.step, "converged": criterion.met(history.curve[-1])}
    return facts


def _train(run: Run, path: Path, data: Loaded, device: torch.device) -> tuple[Model, Record]:
    started, model = time.monotonic(), fresh_model(run, data, device)
    if not run.recipe.steps:
        return model, {"distinct_questions": 0, "seconds": {"data": 0, "training": 0}, "curve": []}
    training = data.training_set(model)
    prepared, seconds, curve = time.monotonic() - started, 0.0, list[Record]()
    for stage in run.stages or [Stage("", run.recipe)]:
        rows, about = stage.rows(training.families, training.added), {}
        if isinstance(model, Staged):
            model.goal = about["stage"] = stage.goal
        history = fit(
            model,
            training.examples(rows),
            training.answers[rows],
            stage.recipe,
            run.seed,
            precision=run.precision,
            first=training.added if run.curriculum else None,
            validate=None if stage.goal == "matches" else training.validate,
            checkpoint=_checkpoint(path, stage.goal),
            label=f"{run} {stage.goal}".strip(),
        )
        seconds += history.seconds
        curve += [about | point for point in history.curve]
    whole = History(history.step, seconds, curve)
    return model, training.facts | training_facts(run, prepared, whole)


def _assemble(run: Run, runs: StrPath) -> tuple[Model, Record]:
    """Join a pipeline's trained parts. Its seconds are theirs together."""
    paths = [record_path(part, runs) for part in run.parts]
    generator, *trained = (load_trained(path).model for path in paths)
    executor = trained[0] if trained else model_class(SYMBOLIC)(generator.sizes)
    records = [read_run(path) for path in paths]
    seconds = {
        task: round(sum(record["seconds"][task] for record in records), 1)
        for task in ("data", "training")
    }
    facts = {
        "distinct_questions": records[0]["distinct_questions"],
        "seconds": seconds,
        "curve": [],
    } | {key: records[-1][key] for key in ("steps", "converged") if key in records[-1]}
    return Pipeline(cast(Generator, generator), executor, run.typed), facts


def _new_record(run: Run, model: Model, facts: Record, device: torch.device) -> Record:
    """The fields that every run has, with its own `facts`."""
    departures = {**run.departures, **facts.pop("departures", {})}
    return {
        "run": run.name,
        "config": run.identity(),
        "departures": departures,
        "variant": spelt(departures),
        "base": run.train.base.name,
        "studies": [],
        "parameters": sum(weight.numel() for weight in model.parameters()),
        "environment": environment(hardware_name(device)),
        "evaluations": {},
    } | facts


def conclude(run: Run, space: Workspace, data: Loaded, model: Model, facts: Record) -> None:
    """Save a model that has just been trained, score it, and write its record."""
    path = record_path(run, space.runs)
    save_trained(Trained(run.model, model, run.front_end, data.vocabulary), weights_path(path))
    _score(path, data, model.to(space.device), _new_record(run, model, facts, space.device))


def _score(path: Path, data: Loaded, model: Model, record: Record) -> None:
    data.score(model, record)
    write_record(path, record)


def _cross_validate(run: Run, space: Workspace) -> Record:
    """Each fold is a run in the folder `folds`. The first one's weights stand for them all."""
    within = space._replace(runs=space.runs / "folds")
    paths = [execute_run(replace(run, data=fold), within) for fold in run.data.each_fold()]
    with replacing(weights_path(record_path(run, space.runs))) as scratch:
        shutil.copy(weights_path(paths[0]), scratch)
    return pooled(list(map(read_run, paths))) | {"run": run.name, "config": run.identity()}


def train(
    run: Run,
    runs: StrPath = "runs",
    *,
    device: str = "auto",
    tests: Sequence[str] = (),
    study: str | None = None,
    jobs: int | None = None,
) -> Path:
    """Do what is left of a `run` that `plan_run` gave.

    A stopped run resumes. A pipeline first trains those of its parts that `runs` lacks.

    Args:
        tests: more sets to score on. A finished run whose weights are at hand is only scored on
            those that it lacks.
        study: a name to note in the record.
        jobs: the threads that render images.

    Returns:
        The path of the run's record.
    """
    space = Workspace(Path(runs), Path(runs), pick_device(device), jobs)
    return execute_run(run, space, tests, study)


def execute_run(
    run: Run, space: Workspace, tests: Sequence[str] = (), study: str | None = None
) -> Path:
    """As `train`."""
    path = record_path(run, space.runs)
    with lock_for(path), one_thread():
        earlier = read_run(path) if path.exists() else {}
        studies = sorted({*earlier.get("studies", []), *filter(None, [study])})
        if run.data.each_fold():
            write_record(path, _cross_validate(run, space) | {"studies": studies})
            return path
        data = run.data.load(run, tests, space)
        if earlier and weights_path(path).exists():
            model = load_trained(path, run.model).model.to(space.device)
            _score(path, data, model, earlier | {"studies": studies})
        else:
            for part in missing_parts(run, space.runs):
                execute_run(part, space, tests, study)
            model, facts = (
                _assemble(run, space.runs) if run.parts else _train(run, path, data, space.device)
            )
            conclude(run, space, data, model, facts | {"studies": studies})
        for goal in [stage.goal for stage in run.stages] or [""]:
            _checkpoint(path, goal).unlink(missing_ok=True)
    return path


def note_study(run: Run, runs: StrPath, study: str) -> None:
    """Note in a finished run's record that it also serves `study`."""
    path = record_path(run, runs)
    if study not in read_run(path)["studies"]:
        with lock_for(path):
            record = read_run(path)
            write_record(path, record | {"studies": sorted({*record["studies"], study})})
