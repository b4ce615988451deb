"""A verdict on every claim, from the records in a folder."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from d3core.analysis.contrasts import Contrast, contrasts
from d3core.analysis.effects import Estimate, Interval
from d3core.analysis.marking import Marker, sees
from d3core.analysis.mixture_claims import effects, released_mixes
from d3core.analysis.surveys import Survey
from d3core.datasets.mixing import parse_mix
from d3core.files import StrPath, digest
from d3core.studies.records import Record, run_records, shipped
from d3core.studies.scales import load_scale

MARGIN = 3.0  # points within which an effect is "about 0"
COLUMNS = (
    *("claim", "contrast", "model", "vision", "scale", "test_set"),
    *("paper_effect", "effect", "low", "high", "seeds", "verdict"),
)
_PLACE = ("scale", "vision", "precision", "scenes", "photos")
_SETTING = (*_PLACE, "train_size")
_DESIGN = ("architecture", "recipe", "versions")
Arm = list[Record]  # runs that differ only in seed


def verdict(measured: Interval, sign: int, paper: float | None) -> str:
    """The rule that the book's ledger states."""
    if measured.low is None or measured.high is None:
        return "inconclusive"
    negligible = measured.low >= -MARGIN and measured.high <= MARGIN
    if sign == 0:
        large = measured.low > MARGIN or measured.high < -MARGIN
        return "reproduced" if negligible else "contradicted" if large else "inconclusive"
    least, most = sorted((sign * measured.low, sign * measured.high))
    if least > 0:
        return "reproduced"
    if most < 0 or (negligible and paper is not None and abs(paper) > MARGIN):
        return "contradicted"
    return "inconclusive"


def _note(record: Record, key: str) -> str:
    return dict(note.partition("=")[::2] for note in record["variant"].split()).get(key, "")


def _conditions(record: Record, keys: Iterable[str], varied: str = "") -> str:
    """What two runs must share to be compared. They may differ in the setting `varied`."""
    notes = [note for note in record["variant"].split() if note.partition("=")[0] != varied]
    config = record["config"] | {"recipe": record["config"]["recipe"] | {varied: None}}
    return digest([notes, *(config.get(key) for key in keys)])


def _comparable(contrast: Contrast, first: Record, second: Record) -> bool:
    keys = _SETTING + _DESIGN * (contrast.sides[0].model == contrast.sides[1].model)
    if len({_conditions(run, keys, contrast.varied) for run in (first, second)}) > 1:
        return False
    one, other = first["config"], second["config"]
    return {
        "": True,
        "steps": one["recipe"]["steps"] > other["recipe"]["steps"],
        "curriculum": "curriculum" in other and "curriculum" not in one,
        "pretraining": [_note(run, "pretraining") for run in (first, second)]
        == [side.pretraining for side in contrast.sides],
    }[contrast.varied]


def _arms(records: Iterable[Record]) -> dict[tuple[str, str], list[Arm]]:
    """The arms for each model and mix."""
    arms: dict[tuple[str, str], dict[str, Arm]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        where = record["config"]["model"], record["config"]["train_set"]
        arms[where][_conditions(record, _SETTING + _DESIGN)].append(record)
    return {where: list(found.values()) for where, found in arms.items()}


def _surveys(records: Iterable[Record], marker: Marker) -> dict[str, list[tuple[Record, Survey]]]:
    """Each model's runs on the released mixtures, by recipe, with one of the runs."""
    mixes, groups = released_mixes(), defaultdict(list)
    for record in (record for record in records if record["config"]["train_set"] in mixes):
        groups[record["config"]["model"], _conditions(record, _PLACE + _DESIGN)].append(record)
    surveys = defaultdict(list)
    for (model, _), its in groups.items():
        surveys[model].append((its[0], Survey(its, marker)))
    return surveys


def _departures(record: Record, *, size: bool = True) -> str:
    """How a run differs from its scale's standard one."""
    config = record["config"]
    usual = None  # on photographs, the whole base set
    if "photos" not in config:
        hops = parse_mix(config["train_set"]).base.meets_hops
        usual = load_scale(config["scale"]).amounts(hops, "few" in config)["train_size"]
    notes = [note for note in record["variant"].split() if note != "few"]
    notes += ["few"] * ("few" in config)
    notes += [f"train_size={config['train_size']}"] * (size and config["train_size"] != usual)
    notes += [config["precision"]] * (config["precision"] != "fp32")
    return " ".join(notes)


def _row(contrast: Contrast, **measured: Any) -> dict[str, Any]:
    row = {"claim": contrast.claim, "contrast": contrast.name, "model": contrast.model}
    row |= {"vision": "", "scale": "", "test_set": contrast.test, "verdict": "not run"}
    return dict.fromkeys(COLUMNS) | row | {"paper_effect": contrast.paper, "seeds": 0} | measured


def _judged(
    contrast: Contrast, notes: str, run: Record, found: Interval, competent: bool
) -> dict[str, Any]:
    return _row(
        replace(contrast, name=f"{contrast.name} ({notes})" if notes else contrast.name),
        **{key: run["config"][key] for key in ("vision", "scale")},
        **{key: value and round(value, 2) for key, value in found._asdict().items()},
        verdict=verdict(found, contrast.sign, contrast.paper) if competent else "inconclusive",
    )


def _measure(
    contrast: Contrast, arms: dict[tuple[str, str], list[Arm]], marker: Marker
) -> Iterator[dict[str, Any]]:
    """A row for each setting in which its sides were run with the same seed."""
    if not contrast.sides:
        return
    for pair in product(*(arms.get((side.model, side.train), []) for side in contrast.sides)):
        if pair[1:] and not _comparable(contrast, pair[0][0], pair[1][0]):
            continue
        first, *others = (
            marker.estimate(arm, side.test, side.palette, contrast.metric, side.among)
            for arm, side in zip(pair, contrast.sides, strict=True)
        )
        perfect = Estimate(dict.fromkeys(first.by_seed, np.array(100.0)))
        if not (difference := first - [*others, perfect][0]).by_seed:
            continue
        used = [run for arm in pair for run in arm if run["config"]["seed"] in difference.by_seed]
        competent = contrast.metric == "program_accuracy" or all(map(sees, used))
        notes = " vs ".join(dict.fromkeys(filter(None, (_departures(arm[0]) for arm in pair))))
        yield _judged(contrast, notes, used[0], difference.interval(), competent)


def _measure_mixtures(
    contrast: Contrast, surveys: dict[str, list[tuple[Record, Survey]]]
) -> Iterator[dict[str, Any]]:
    """Rows for each setting in which its models were run. These claims are about learning from
    little data, so a run need not see. Where the best mixture is also the other side, runs are set
    against themselves, which settles nothing."""
    if not contrast.across:
        return
    models = list(dict.fromkeys(m for s in contrast.across for m in (s.model, s.less) if m))
    for found in product(*(surveys.get(model, []) for model in models)):
        runs, its = zip(*found, strict=True)
        if len({_conditions(run, _PLACE) for run in runs}) == 1:
            for note, effect in effects(contrast, dict(zip(models, its, strict=True))):
                notes = f"{note} {_departures(runs[0], size=False)}".strip()
                telling = contrast.model != "blind" and any(map(np.any, effect.by_seed.values()))
                yield _judged(contrast, notes, runs[0], effect.interval(), telling)


def _blind(contrast: Contrast) -> Contrast:
    """The same contrast for the blind model, unless it sets one model against another."""
    sides = [s._replace(model="blind") for s in contrast.sides if s.model == contrast.model]
    across = [
        s._replace(model="blind")
        for s in contrast.across
        if s.model == contrast.model and not s.less
    ]
    return replace(
        contrast,
        model="blind",
        paper=None,
        sides=tuple(sides) * (len(sides) == 2),
        across=tuple(across) * (len(across) == 2),
    )


def claims(runs: StrPath | None = None) -> list[dict[str, Any]]:
    """The ledger: a row for each claim, model and test, in each setting in which `runs` has it.

    By default the runs are the shipped ones. The blind model has a row wherever it was run.
    """
    records = list(run_records(runs))
    marker = Marker(shipped("records") if runs is None else Path(runs))
    arms, surveys = _arms(records), _surveys(records, marker)

    def measure(contrast: Contrast) -> list[dict[str, Any]]:
        return [*_measure(contrast, arms, marker), *_measure_mixtures(contrast, surveys)]

    rows = [row for contrast in contrasts() for row in measure(contrast) or [_row(contrast)]]
    for contrast in dict.fromkeys(replace(_blind(c), sign=1) for c in contrasts()):
        rows += measure(contrast)
    return sorted(rows, key=lambda row: int(row["claim"][1:]))
