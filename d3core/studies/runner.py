"""Carries out one run: data, training, scores, record."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import torch

from d3core.datasets.mixing import sample_mix
from d3core.files import StrPath, lock_for
from d3core.models import model_class
from d3core.models.base import Model, ModelSizes
from d3core.questions.vocabulary import CLEVR
from d3core.randomness import stream_key
from d3core.studies import evaluation
from d3core.studies.config import Run
from d3core.studies.evaluation import Exam, exam_questions, examples_of
from d3core.studies.records import Record, environment, read_run, write_record
from d3core.studies.sources import Source, load_scenes, load_visuals
from d3core.studies.weights import Trained, load_trained, save_trained, weights_path
from d3core.training.devices import hardware_name, pick_device
from d3core.training.examples import predict
from d3core.training.trainer import fit
from d3core.vision.front_ends import TOKEN_SIZES, Visuals

_CURVE_QUESTIONS = 1000


def record_path(run: Run, runs: StrPath) -> Path:
    return Path(runs, f"{run.name}.json")


def finished(run: Run, runs: StrPath, tests: Sequence[str] = ()) -> Record | None:
    """The run's record in `runs`, if it is there with every score."""
    if not (path := record_path(run, runs)).exists():
        return None
    record = read_run(path)
    complete = all(exam.key in record["evaluations"] for exam in evaluation.exams_for(run, tests))
    return record if complete else None


@contextmanager
def _one_thread() -> Iterator[None]:
    """Sums come out the same on any number of cores. A sweep uses the rest for other runs."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _train(
    run: Run, path: Path, exam: Exam, see: Callable[[Source], Visuals], device: torch.device
) -> tuple[Model, Record]:
    started = time.monotonic()
    questions = sample_mix(run.train, load_scenes(run.source), run.train_size, run.seed, jobs=1)
    examples = examples_of(questions, see(run.source), device)
    held_out = exam_questions(exam)[:_CURVE_QUESTIONS]
    validation = examples_of(held_out, see(exam.source), device)
    prepared = time.monotonic() - started

    torch.manual_seed(stream_key(run.seed, "weights"))
    words, program_tokens, answers = map(len, (CLEVR.question, CLEVR.program, CLEVR.answer))
    sizes = ModelSizes(
        words, program_tokens, answers, TOKEN_SIZES[run.vision], run.width, run.depth
    )
    model = model_class(run.model)(sizes)
    history = fit(
        model,
        examples,
        questions.answers,
        run.recipe,
        run.seed,
        validate=lambda model: evaluation.percent(predict(model, validation) == held_out.answers),
        checkpoint=weights_path(path).with_suffix(".checkpoint"),
        label=str(run),
    )
    save_trained(Trained(run.model, model, run.vision, CLEVR), weights_path(path))
    return model, {
        "run": run.name,
        "config": run.identity(),
        "variant": run.variant,
        "base": run.train.base.name,
        "studies": [],
        "distinct_questions": questions.distinct(),
        "parameters": sum(weight.numel() for weight in model.parameters()),
        "seconds": {"data": round(prepared, 1), "training": round(history.seconds, 1)},
        "environment": environment(hardware_name(device)),
        "curve": history.curve,
        "evaluations": {},
    }


def train(
    run: Run,
    runs: StrPath = "runs",
    *,
    device: str = "auto",
    tests: Sequence[str] = (),
    study: str | None = None,
    jobs: int | None = None,
) -> Path:
    """Do what is left of a run, and return the path of its record.

    A stopped run resumes. A finished one whose weights are at hand is only scored on the `tests`
    that it lacks. `study` is noted in the record, and `jobs` threads render images.
    """
    where, path = pick_device(device), record_path(run, runs)
    exams = evaluation.exams_for(run, tests)
    see = cache(lambda source: load_visuals(source, run.vision, Path(runs), where, jobs))
    with lock_for(path), _one_thread():
        for exam in exams:  # first, so that a set which cannot be supplied stops the run at once
            evaluation.store_exam(exam, Path(runs))
        earlier = read_run(path) if path.exists() else {}
        if earlier and weights_path(path).exists():
            model, record = load_trained(path).model.to(where), earlier
        else:
            for exam in exams:  # likewise for a missing image
                see(exam.source)
            model, record = _train(run, path, exams[0], see, where)
        record["studies"] = sorted({*earlier.get("studies", []), *filter(None, [study])})
        scores = record["evaluations"]
        for exam in [exam for exam in exams if exam.key not in scores]:
            about = {"test_set": exam.questions.name, "palette": exam.palette}
            for key in [key for key, old in scores.items() if about.items() <= old.items()]:
                del scores[key]  # an earlier declaration of a set with this name
            scores[exam.key] = about | evaluation.evaluate(
                model, exam_questions(exam), see(exam.source), where
            )
        write_record(path, record)
        weights_path(path).with_suffix(".checkpoint").unlink(missing_ok=True)
    return path


def note_study(run: Run, runs: StrPath, study: str) -> None:
    """Note in a finished run's record that it also serves `study`."""
    path = record_path(run, runs)
    if study not in read_run(path)["studies"]:
        with lock_for(path):
            record = read_run(path)
            write_record(path, record | {"studies": sorted({*record["studies"], study})})
