"""From a study's name, file or experiments to the runs that it needs."""

from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import Any

from d3core.datasets.mixing import MixOf, parse_share
from d3core.errors import InputError, choose
from d3core.files import StrPath, located
from d3core.models import GENERATORS, model_class
from d3core.studies.config import Run
from d3core.studies.experiment import Experiment, Listed, as_list, plan_runs
from d3core.studies.scales import VARIANT_RECIPES
from d3core.studies.study_files import Chapter, Declared, chapters, read_study

Design = StrPath | Experiment  # a study's name, its YAML file, or its one experiment
_SETS_AND_MODELS = {"base", "d3_sets", "models", "fractions", "added"}


@dataclass(frozen=True)
class Study:
    name: str
    runs: tuple[Run, ...]
    tests: tuple[str, ...]  # scored besides the base set's own tests
    experiments: Mapping[str, tuple[Run, ...]] = field(default_factory=dict)  # the main one first
    awaited: frozenset[str] = frozenset()  # the experiments that have no shipped records yet

    @property
    def mixes(self) -> list[MixOf[Any]]:
        """The training sets of the main experiment."""
        main = next(iter(self.experiments.values()), self.runs)
        return list(dict.fromkeys(run.train for run in main))


def _once(runs: Iterable[Run]) -> tuple[Run, ...]:
    return tuple({run.name: run for run in runs}.values())


def _of_chapter(chapter: Chapter, given: dict[str, Any], settings: dict[str, Any]) -> Declared:
    """What a chapter's file says of the stored runs' seeds, sizes and front end is for book scale,
    and their recipe is for their own models and sets."""
    scale, declared = settings["scale"], {}
    dropped = {"awaited", *(("steps", "train_size") if scale != "book" else ())}
    dropped |= {"recipe"} if given.keys() - {"tests", "fractions"} else set()
    for label, entry in chapter.entries.items():
        if scale != "book" and ("vision" in entry or entry.get("recipe") in VARIANT_RECIPES):
            continue
        if settings.get("vision") and "vision" in entry:
            continue
        declared[label] = {key: value for key, value in entry.items() if key not in dropped}
        if "seeds" in entry:
            declared[label]["seeds"] = entry["seeds"][: {"smoke": 1, "paper": 3}.get(scale)]
    first = next(iter(declared))
    declared[first] = vars(chapter.experiment) | declared[first]
    return declared


def _on_photographs(
    declared: Declared, given: dict[str, Any], settings: dict[str, Any]
) -> Declared:
    """Such a chapter has an experiment for each base set, named after it, and they all take the
    models and tests that are `given`. `on_sample` holds what is particular to the shipped runs, and
    applies with no data; an experiment that has nothing else is theirs alone. One is `blind_with`
    the front ends that cannot see what it asks about."""
    data = settings.get("data")
    shipped = not data and settings["scale"] == "book"
    if shipped and settings.get("vision") == "resnet":  # the default, which no shipped run has
        settings["vision"] = None
    (first, keys), *sides = (
        (label, entry | entry.get("on_sample", {}) if shipped else entry)
        for label, entry in declared.items()
        if entry.keys() != {"on_sample"} or (shipped and "models" not in given)
    )
    usual = [model for model in keys["models"] if data or shipped or not model_class(model).sees]
    keys = keys | {"models": given.pop("models", usual or ["blind"])}
    keys |= {"tests": given.pop("tests", keys["tests"])}
    kept = {first: keys} | dict(sides)
    if given.keys() & {"base", "d3_sets"}:
        chosen = keys | kept.get(base := given.get("base", first), {})
        kept = {base: chosen | {"d3_sets": [split for split in chosen["d3_sets"] if split != base]}}
    vision = settings.get("vision") or keys["vision"]
    return {
        label: {
            key: value for key, value in entry.items() if key not in ("on_sample", "blind_with")
        }
        | ({"models": ["blind"]} if vision in entry.get("blind_with", ()) else {})
        for label, entry in kept.items()
    }


def _planned(
    name: str, declared: Declared, given: dict[str, Any], file: str, settings: dict[str, Any]
) -> Study:
    """The arguments that were `given` change the first experiment, and a later one takes from the
    first whatever it does not declare. One on other sets, models or budgets then has no place."""
    (first, keys), *sides = declared.items()
    displaced = _SETS_AND_MODELS if given.keys() - {"fractions"} else set()
    if given.keys() & {"mixtures", "budgets"}:
        if keys.get("base"):
            raise InputError(f"mixtures and budgets belong to studies with no base set, not {name}")
        displaced = displaced | {"mixtures", "budgets", "budget_shares"}
    if not keys.get("base") and given.keys() & {"base", "d3_sets", "fractions"}:
        raise InputError(f"{name} takes mixtures, and no base, d3_sets or fraction")
    writers = [model for model in given.get("models", ()) if model in GENERATORS]
    if writers and keys.get("data_set", "clevr") == "clevr":
        raise InputError(f"{writers[0]} gives no answers; a study takes it as a `generator`")
    kept: dict[str, dict[str, Any]] = {first: {}}
    kept |= {label: side for label, side in sides if not side.keys() & displaced}
    experiments, tests = {}, list[str]()
    for label, side in kept.items():
        with located(f"{file}: experiment {label:.80}") if file else nullcontext():
            experiment = Experiment(**keys | given | side)
            if runs := _once(plan_runs(experiment, **settings)):
                experiments[label] = runs
                tests += as_list(experiment.tests)
                runs[0].data.shown_tests(as_list(experiment.tests))
            elif label == first:
                raise InputError(f"on_programs needs film or mac, not {experiment.models}")
    every = _once(run for runs in experiments.values() for run in runs)
    return Study(name, every, tuple(as_list(tests)), experiments)


def plan_study(
    name: Design,
    *,
    scale: str = "book",
    seeds: Listed = None,
    models: Listed = None,
    fraction: Listed = 0.3,
    base: str | None = None,
    d3_sets: Listed = None,
    tests: Listed = None,
    mixtures: Listed = None,
    budgets: Listed = None,
    **settings: Any,
) -> Study:
    """Plan each model on the base set and on each D3 mix, for each seed, always with the blind
    model.

    The arguments change the first experiment. Side experiments on other sets or models are left out
    if any of `models`, `base`, `d3_sets` and `tests` is given, and those on other front ends need
    book scale, and no `vision`. Without `data`, `tallyqa`, `gqa` and `daquar` plan the shipped
    runs.

    Args:
        name: a chapter's name, an `Experiment`, or a YAML file of experiments. A chapter's own
            `Experiment`, if unchanged, stands for the whole chapter.
        seeds: the seeds themselves. A chapter's are those of the book's runs, with at most three at
            paper scale and one at smoke scale.
        fraction: one share or several. At 0.3 it leaves an experiment's own.
        mixtures: with `budgets`, what `complexity_distribution` takes in place of `base`, `d3_sets`
            and `fraction`.
        **settings: those of `plan_run`. A chapter has the `recipe` of the book's runs, unless it is
            given other models or sets.

    Returns:
        The study, for `run_study` or `compare_study`.
    """
    shares = [parse_share(share) for share in as_list(fraction) or [repr(fraction)]]
    given: dict[str, Any] = {"base": base, "fractions": shares != [Fraction(3, 10)] and shares}
    lists = {"d3_sets": d3_sets, "models": models, "tests": tests}
    lists |= {"mixtures": mixtures, "budgets": budgets}
    given |= {key: as_list(value) for key, value in lists.items()}
    given = {key: value for key, value in given.items() if value}
    given |= {"one_seed_mixtures": ()} if "mixtures" in given else {}
    settings |= {"scale": scale, "seeds": seeds}
    if isinstance(name, Experiment):
        if name not in (chapter.experiment for chapter in chapters().values()):
            return _planned(name.name, {name.name: vars(name)}, given, "", settings)
        name = name.name
    if isinstance(name, str | PathLike) and Path(name).suffix.lower() in (".yaml", ".yml"):
        return _planned(Path(name).stem, read_study(name), given, str(name), settings)
    chapter = chapters()[name := choose("study", name, chapters())]
    declared = _of_chapter(chapter, given, settings)
    if chapter.experiment.data_set != "clevr":
        declared = _on_photographs(declared, given, settings)
    study = _planned(name, declared, given, "", settings)
    awaited = {label for label, entry in chapter.entries.items() if entry.get("awaited")}
    return replace(
        study, awaited=frozenset(awaited & {*study.experiments} if scale == "book" else ())
    )
