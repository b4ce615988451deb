"""A study's main experiment against the same runs trained in another way."""

from itertools import product

import pandas as pd

from d3core.analysis.bars import bars
from d3core.analysis.comparison import Comparison
from d3core.analysis.display import Figure, Table
from d3core.models import ON_PROGRAMS


def changes(usual: Comparison, changed: Comparison) -> Table:
    """What the change does on the first test, for each model and mix whose runs it changes."""
    test, lines = next(iter(usual.tests)), []
    for model, mix in product(changed.models, changed.mixes):
        before = ON_PROGRAMS.get(model, model)
        if changed.arm(model, mix) == usual.arm(before, mix):
            continue
        difference = changed.estimate(model, mix, test) - usual.estimate(before, mix, test)
        lines.append(
            {"model": model, "trained on": changed.label(mix)}
            | {"in distribution": changed.mean(model, mix, changed.base.name, "a")}
            | {test: changed.mean(model, mix, test), "standard run": usual.mean(before, mix, test)}
            | {"difference": str(difference.interval())}
        )
    return Table(pd.DataFrame(lines))


def chart(study: Comparison) -> Figure:
    """Every way of training on the study's own base set, each model's together."""
    parts = []
    for name, side in {"standard": study, **study.sides}.items():
        if side.base == study.base:
            points = side.points()
            if side is not study:  # the paper's figures are for the standard way
                points = points[(points["system"] != "blind") & points["seed"].notna()]
            parts.append(points.assign(model=points["system"].replace(ON_PROGRAMS), way=name))
    points = pd.concat(parts).sort_values(
        "model", key=lambda models: models.map(study.models.index), kind="stable"
    )
    points["system"] = points.pop("model") + ", " + points.pop("way")
    return bars(points, list(study.panels()), study.mixes)
