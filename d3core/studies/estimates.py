"""About how long runs take on a CPU. Nothing but messages and `max_minutes` depends on this."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from d3core.files import StrPath
from d3core.models import ON_PROGRAMS
from d3core.studies.config import Run
from d3core.studies.data_source import Workload
from d3core.studies.runner import record_path
from d3core.studies.weights import weights_path
from d3core.training.recipes import Recipe
from d3core.vision.seeing import SHARED, FrontEnd

# Core-milliseconds: rounded up from the benchmarks or, on a grid, mostly counted from the layers.
_PER_SCENE = 0.5
_PER_IMAGE = {"": 13, "resnet18": 50, "resnet50": 110, "resnet101": 180, "vlm": 4000}
_PER_IMAGE |= {"siglip": 500, "detr": 3000, "owlvit": 1700}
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
    "nsvqa-reinforce": (0.6, 0.6, 15),
    "mgn-fixed": (0.8, 0.8, 15),
    "mgn-e2e": (1, 1, 15),
    "mgn-captions": (0.4, 0.4, 0.4),
    "vlm": (400, 400, 400),
    "vlm-as-is": (400, 400, 400),
}
_PER_SAMPLE_ON_CELLS = 0.7  # the recipe `grid` reads few of them


def _per_image(front_end: FrontEnd) -> float:
    key = front_end.name if front_end.name in ("vlm", "siglip") else front_end.backbone
    return _PER_IMAGE.get(key, _PER_IMAGE["resnet101"])


def _likely_steps(recipe: Recipe) -> float:
    """Some runs meet their criterion at the earliest, and some reach the cap."""
    return min(recipe.steps, 2 * recipe.least_steps)


def _milliseconds(run: Run, load: Workload, runs: StrPath) -> float:
    form = (
        2 if run.scale == "paper" else int(run.vision not in (*SHARED, "objects", "scene", "none"))
    )
    trained = run.parts[-1] if run.parts else run
    rate = _PER_SAMPLE.get(ON_PROGRAMS.get(trained.model, trained.model), _PER_SAMPLE["mac"])[form]
    if form == 1 and run.departures.get("recipe") == "grid":
        rate = _PER_SAMPLE_ON_CELLS
    scoring = 0.7 * rate * load.test_questions
    if folds := run.data.each_fold():
        return sum(_milliseconds(replace(run, data=f), load, Path(runs, "folds")) for f in folds)
    if run.parts or weights_path(record_path(run, runs)).exists():
        return 2000 + scoring
    recipes = [stage.recipe for stage in run.stages] or [run.recipe]
    training = rate * sum(_likely_steps(recipe) * recipe.batch_size for recipe in recipes)
    return 2000 + scoring + _PER_SCENE * load.scenes + training


def estimate_minutes(todo: Sequence[Run], runs: StrPath, jobs: int = 1) -> float:
    """About how long these runs take on `jobs` CPU cores."""
    alike = {(run.data, run.front_end) for run in todo}
    loads = {(data, front): data.workload(front, Path(runs)) for data, front in alike}
    seeing = {
        (cache, front_end): _per_image(front_end) * count
        for (_, front_end), load in loads.items()
        for cache, count in load.unseen.items()
    }
    training = sum(_milliseconds(run, loads[run.data, run.front_end], runs) for run in todo)
    return (training + sum(seeing.values())) / 60_000 / max(1, min(jobs, len(todo)))
