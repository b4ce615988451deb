"""The studies: which runs each experiment needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from d3core.datasets.mixing import parse_share
from d3core.errors import InputError, choose
from d3core.models import GENERATORS
from d3core.questions.sets import load_set
from d3core.studies.config import Run, plan_run

Listed = str | int | Sequence[str | int] | None

# Each study's base set, the sets that replace part of it, and its models.
STUDIES = {
    "attribute_composition": ("two-attributes", ("0-hop",), ("mac",)),
    "length": (
        "2-hop-a",
        ("1-hop-full",),
        ("mac", "film", "gpt2", "vnmn-gt", "vnmn", "sepstem-gt", "sepstem", "nsvqa"),
    ),
}
STUDIES["shortcuts"] = STUDIES["length"]  # another question of the same runs


@dataclass(frozen=True)
class Study:
    name: str
    runs: tuple[Run, ...]
    tests: tuple[str, ...]  # scored besides the base set's own tests


def as_list(value: Listed) -> list[str]:
    """A list that may have been typed as `mac,film`, or as a single value."""
    items = (
        str(value).strip("[]").split(",") if isinstance(value, str | int | float) else value or []
    )
    return list(dict.fromkeys(filter(None, (str(item).strip() for item in items))))


def plan_study(
    name: str,
    *,
    scale: str = "book",
    seeds: Listed = None,
    models: Listed = None,
    fraction: str | float | Fraction = 0.3,
    base: str | None = None,
    d3_sets: Listed = None,
    tests: Listed = None,
    **settings: Any,
) -> Study:
    """Each model on the base set and on each D3 mix, for each seed, always with the blind model.

    `seeds` lists the seeds themselves: by default 0, 1 and 2, or only 0 at smoke scale.
    `settings` are those of `plan_run`.
    """
    usual_base, usual_sets, usual_models = STUDIES[choose("study", name, STUDIES)]
    base, share = base or usual_base, parse_share(fraction)
    mixes = [base, *(f"{base}+{other}@{share}" for other in as_list(d3_sets) or usual_sets)]
    if writers := [model for model in as_list(models) if model in GENERATORS]:
        raise InputError(f"{writers[0]} gives no answers; a study takes it as a `generator`")
    numbers = as_list(seeds) or (["0"] if scale == "smoke" else ["0", "1", "2"])
    if not all(number.isdecimal() for number in numbers):
        raise InputError(f"seeds must be whole numbers, as in 0,1,2, not {seeds!r}")
    runs = [
        plan_run(model, mix, scale=scale, seed=int(seed), **settings)
        for seed in numbers
        for model in (*(as_list(models) or usual_models), "blind")
        for mix in mixes
    ]
    for test in as_list(tests):
        load_set(test)
    return Study(name, tuple({run.name: run for run in runs}.values()), tuple(as_list(tests)))
