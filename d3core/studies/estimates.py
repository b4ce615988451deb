"""About how long runs take on a CPU. Nothing but messages and `max_minutes` depends on this."""

from collections.abc import Sequence
from pathlib import Path

from d3core.files import StrPath
from d3core.models import ON_PROGRAMS
from d3core.studies.cache import unseen_images
from d3core.studies.config import Run
from d3core.studies.evaluation import exams_for
from d3core.studies.runner import record_path
from d3core.studies.weights import weights_path

# Core-milliseconds: rounded up from the benchmarks or, on a grid, mostly counted from the layers.
_PER_SCENE = 0.5
_PER_IMAGE = {"": 13, "resnet18": 50, "resnet50": 110, "resnet101": 180}
_PER_SAMPLE = {  # on objects and on a grid at book scale, and on a grid at paper scale
    "blind": (0.09, 0.09, 4),
    "film": (0.25, 2.5, 180),
    "mac": (0.23, 1.5, 70),
    "gpt2": (0.7, 6, 1500),
    "vnmn-gt": (0.3, 10, 110),
    "sepstem-gt": (0.35, 15, 150),
    "single-stream": (0.4, 0.4, 10),
    "two-stream": (0.8, 0.8, 20),
    "nsvqa-parser": (0.3, 0.3, 10),
}


def _milliseconds(run: Run, runs: StrPath) -> float:
    form = 2 if run.scale == "paper" else int(run.vision == "resnet")
    trained = run.parts[-1] if run.parts else run
    rate = _PER_SAMPLE.get(ON_PROGRAMS.get(trained.model, trained.model), _PER_SAMPLE["mac"])[form]
    scoring = 0.7 * rate * sum(exam.size for exam in exams_for(run))
    if run.parts or weights_path(record_path(run, runs)).exists():
        return 2000 + scoring
    training = rate * run.recipe.steps * run.recipe.batch_size
    return 2000 + scoring + _PER_SCENE * run.source.count + training


def estimate_minutes(todo: Sequence[Run], runs: StrPath, jobs: int = 1) -> float:
    """About how long these runs take on `jobs` CPU cores."""
    needed = {
        (source, run.front_end)
        for run in todo
        for source in (run.source, *(exam.source for exam in exams_for(run)))
    }
    total = sum(_milliseconds(run, runs) for run in todo) + sum(
        _PER_IMAGE.get(front_end.backbone, _PER_IMAGE["resnet101"])
        * unseen_images(source, front_end, Path(runs))
        for source, front_end in needed
    )
    return total / 60_000 / max(1, min(jobs, len(todo)))
