"""The papers' claims, as `claims.yaml` declares them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from d3core.analysis.paper import published


class Side(NamedTuple):
    model: str
    train: str
    test: str
    palette: str = "b"
    among: tuple[str, ...] = ()
    pretraining: str = ""  # MGN's sample, if it is not the scale's


class Across(NamedTuple):
    """A side of a claim about mixtures of complexity."""

    model: str
    budget: str  # small or large
    of: str = "mean"  # or spread, best, or one mixture's parts
    chosen_at: str = ""  # the budget at which the best is chosen, if it is another
    less: str = ""  # a model whose same figure is subtracted


@dataclass(frozen=True)
class Contrast:
    """One claim, for one model on one test: the first side minus the second should have `sign`."""

    claim: str
    says: str
    name: str
    model: str
    test: str
    sign: int  # 0 for "about 0"
    metric: str
    sides: tuple[Side, ...]  # none if it has `across`; one is set against a perfect score
    paper: float | None
    varied: str = ""  # in what the sides differ: `steps`, `curriculum`, `pretraining` or `training`
    across: tuple[Across, ...] = ()
    best: tuple[str, ...] = ()  # the settings among which each side takes its best
    sees_on: str = ""  # the test on which a run must see, if that is not its whole base set


def _sides(entry: dict[str, Any], model: str, test: str) -> Iterator[Side]:
    for given in (entry[key] for key in ("first", "second") if key in entry):
        side: dict[str, Any] = {"model": model, "test": test, "among": entry.get("among", ())}
        side |= {"palette": entry.get("palette", "b")}
        side |= {"train": given} if isinstance(given, str) else given
        side["among"] = tuple(side["among"])
        yield Side(**side)


def _paper_effect(entry: dict[str, Any], model: str, sides: tuple[Side, ...]) -> float | None:
    if given := entry.get("paper"):
        return float(given[model] if isinstance(given, dict) else given)
    plain = all(side == Side(*side[:3]) for side in sides)
    if len(sides) == 2 and plain and not entry.keys() & {"metric", "varied"}:
        effect = published(*sides[0][:3]) - published(*sides[1][:3])
        return None if math.isnan(effect) else round(effect, 2)
    return None


@cache
def contrasts() -> tuple[Contrast, ...]:
    declared = yaml.safe_load(Path(__file__).with_name("claims.yaml").read_bytes())
    del declared["names"]
    found = []
    for claim, shared in declared.items():
        for entry in (shared | own for own in shared["contrasts"]):
            for test, model in product(entry.get("tests", [""]), entry["models"]):
                sides = tuple(_sides(entry, model, test))
                found.append(
                    Contrast(
                        claim=claim,
                        says=entry["says"],
                        name=entry["name"],
                        model=model,
                        test=test,
                        sign=entry.get("sign", 1),
                        metric=entry.get("metric", "accuracy"),
                        sides=sides,
                        paper=_paper_effect(entry, model, sides),
                        best=tuple(entry.get("best", ())),
                        sees_on=entry.get("sees_on", ""),
                        varied=entry.get("varied", ""),
                        across=tuple(
                            Across(**{"model": model} | side) for side in entry.get("across", [])
                        ),
                    )
                )
    return tuple(found)
