"""An experiment: some models, on a base set and on its D3 mixes."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from typing import Any

from d3core.datasets.complexity_mixes import mixture
from d3core.datasets.mixing import Mix, parse_share
from d3core.errors import InputError, at_least
from d3core.models import GENERATORS, ON_PROGRAMS, model_class
from d3core.studies.config import Run, plan_run
from d3core.studies.samples import photo_set
from d3core.studies.scales import VARIANT_RECIPES, load_scale

Listed = str | int | float | Fraction | Sequence[str | int | float | Fraction] | None
_LISTS = (
    *("models", "d3_sets", "fractions", "added", "seeds", "tests"),
    *("mixtures", "one_seed_mixtures", "budgets", "budget_shares"),
)
_DEFAULTS = ("vision", "backbone", "folds", "recipe", "steps", "train_size", "lr", "batch_size")


def as_list(value: Listed) -> list[str]:
    """A list that may have been typed as `mac,film`, or as a single value."""
    if isinstance(value, str | int | float | Fraction):
        value = str(value).strip("[]").split(",")
    return list(dict.fromkeys(filter(None, (str(item).strip() for item in value or []))))


def parse_seeds(seeds: Listed, scale: str) -> list[int]:
    numbers = as_list(seeds) or (["0"] if scale == "smoke" else ["0", "1", "2"])
    if not all(number.isdecimal() for number in numbers):
        raise InputError(f"seeds must be whole numbers, as in 0,1,2, not {seeds!r:.80}")
    return list(map(int, numbers))


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """Each of `models` on the `base` set alone, and with each of `fractions` replaced by each of
    `d3_sets`, for each seed. The blind model is always added. Give it to `plan_study`, `run_study`
    or `compare_study` in place of a study's name.

    `added` lists more to mix in, each with its own share, as in `0-hop@0.7`. `tests` are the sets
    to show, by default the base set's. `seeds` are by default 0, 1 and 2, or only 0 at smoke scale.
    `on_programs` gives FiLM and MAC the true program. `share_of_steps` and `share_of_finetuning`
    scale the usual steps.

    In place of a base set there may be whole `mixtures`, and `one_seed_mixtures` that take only the
    first seed. Each is trained at each of `budgets`, in questions, or else at each of
    `budget_shares` of `train_size` or of the scale's large budget.

    The rest are as for `plan_run`, and `name` is the study's in the records.
    """

    models: Listed
    base: str = ""
    d3_sets: Listed = ()
    fractions: Listed = (0.3,)
    added: Listed = ()
    seeds: Listed = ()
    tests: Listed = ()
    name: str = "experiment"
    data_set: str = "clevr"
    mixtures: Listed = ()
    one_seed_mixtures: Listed = ()
    budgets: Listed = ()
    budget_shares: Listed = (1,)
    vision: str | None = None
    backbone: str | None = None
    folds: int | None = None
    skip_missing: bool = False
    recipe: str | None = None
    steps: int | None = None
    train_size: int | None = None
    lr: float | None = None
    batch_size: int | None = None
    curriculum: bool = False
    few: bool = False
    on_programs: bool = False
    pretraining: str | int | None = None
    share_of_steps: float = 1
    share_of_finetuning: int = 1

    def __post_init__(self) -> None:
        for key in _LISTS:
            if not isinstance(
                given := getattr(self, key), Sequence | int | float | Fraction | None
            ):
                raise InputError(f"{key} must be a list, not {given!r:.80}")
            object.__setattr__(self, key, tuple(as_list(given)))
        whole = bool(self.mixtures or self.one_seed_mixtures)
        if whole and (self.base or self.d3_sets or self.added):
            raise InputError("give a base set and what is mixed into it, or mixtures, but not both")
        if self.budgets and not whole:
            raise InputError("budgets belong to experiments on mixtures")
        for key in ("name", "data_set", *(() if whole else ("base",))):
            if not (isinstance(given := getattr(self, key), str) and given):
                raise InputError(f"{key} must be a name, not {given!r:.80}")
        for key in ("curriculum", "few", "on_programs", "skip_missing"):
            if not isinstance(given := getattr(self, key), bool):
                raise InputError(f"{key} must be true or false, not {given!r:.80}")
        if not self.models:
            raise InputError("models must name at least one model")
        if self.d3_sets and not self.fractions:
            raise InputError("fractions must give at least one share for d3_sets")
        if not (isinstance(share := self.share_of_steps, int | float) and 0 < share < math.inf):
            raise InputError(f"share_of_steps must be a positive number, not {share!r:.80}")
        at_least("share_of_finetuning", self.share_of_finetuning, 0)
        parse_seeds(self.seeds, "")


def _mixes(experiment: Experiment, mixtures: Listed) -> list[str | Mix]:
    if not experiment.base:
        return list(map(mixture, as_list(mixtures)))
    crossed = product(as_list(experiment.d3_sets), map(parse_share, as_list(experiment.fractions)))
    added = [*(f"{other}@{share}" for other, share in crossed), *as_list(experiment.added)]
    return [experiment.base, *(f"{experiment.base}+{part}" for part in added)]


def _sizes(experiment: Experiment, train_size: int | None, scale: str) -> Sequence[int | None]:
    if experiment.base:
        return [train_size]
    if budgets := as_list(experiment.budgets):
        if train_size is not None:
            raise InputError("give budgets or train_size, which is the large budget, but not both")
        if not all(budget.isdecimal() for budget in budgets):
            raise InputError(f"budgets must be whole numbers, as in 900,5000, not {budgets!r:.80}")
        return sorted({at_least("a budget", int(budget), 1) for budget in budgets})
    shares = as_list(experiment.budget_shares)
    if not (shares and all(re.fullmatch(r"\d{1,6}(\.\d+|/[1-9]\d*)?", text) for text in shares)):
        raise InputError(f"budget_shares must be such as 1/6, 0.5 or 2, not {shares!r:.80}")
    large = load_scale(scale).large_budget if train_size is None else train_size
    large = at_least("train_size", large, 1)
    return [at_least("a budget", int(large * Fraction(share)), 1) for share in shares]


def _models(experiment: Experiment) -> list[str]:
    models = as_list(experiment.models)
    if experiment.data_set != "clevr":
        return [*models, "blind"]
    if experiment.on_programs:
        models = [name for name, usual in ON_PROGRAMS.items() if usual in models]
    costly = [name for name in models if model_class(name).front_end == "vlm"]
    if costly and not experiment.few:
        raise InputError(f"{costly[0]} is too slow for this study's data; its study is vlm")
    return [*models, "blind"] if models and models[0] not in GENERATORS else models


def _check_comparable(mixtures: Sequence[Mix]) -> None:
    usual = mixture("2-hop-a").base
    for base in (mix.base for mix in mixtures):
        if base.objects != usual.objects or base.tests not in ((), usual.tests):
            raise InputError(
                f"mixtures must share the scenes and tests of {usual.name}; {base.name} has its own"
            )


def _run(experiment: Experiment, model: str, mix: str | Mix, **settings: Any) -> Run:
    run, scaled = plan_run(model, mix, **settings), dict[str, Any]()
    if experiment.share_of_steps != 1:
        scaled["steps"] = max(1, round(experiment.share_of_steps * run.recipe.least_steps))
    if experiment.share_of_finetuning != 1:
        usual = sum(stage.recipe.steps for stage in run.stages if stage.goal == "answers")
        scaled["finetuning"] = experiment.share_of_finetuning * usual
    return plan_run(model, mix, **settings | scaled) if scaled else run


def plan_runs(experiment: Experiment, seeds: Listed, **settings: Any) -> Iterator[Run]:
    """An experiment's runs. `seeds` and `settings`, which are those of `plan_run`, take the place
    of its own; but what makes it a variation on another experiment stays."""
    if experiment.recipe in VARIANT_RECIPES:
        settings["recipe"] = experiment.recipe
    settings |= {key: getattr(experiment, key) for key in _DEFAULTS if settings.get(key) is None}
    for key in ("curriculum", "few", "pretraining", "skip_missing"):
        settings |= {key: getattr(experiment, key)} if getattr(experiment, key) else {}
    if experiment.data_set != "clevr":  # one for all the runs, so that its images are listed once
        settings["data"] = photo_set(experiment.data_set, settings.get("data"))
    first, *later = parse_seeds(as_list(seeds) or experiment.seeds, settings["scale"])
    sizes = _sizes(experiment, settings.pop("train_size"), settings["scale"])
    every = _mixes(experiment, as_list(experiment.mixtures) + as_list(experiment.one_seed_mixtures))
    _check_comparable([mix for mix in every if not isinstance(mix, str)])
    for seed, size, model in product([first, *later], sizes, _models(experiment)):
        for mix in every if seed == first else _mixes(experiment, experiment.mixtures):
            yield _run(experiment, model, mix, seed=seed, train_size=size, **settings)
