"""The vision-language model as it comes, beside its fine-tuned runs."""

import pandas as pd

from d3core.analysis.bars import bars
from d3core.analysis.comparison import Comparison
from d3core.analysis.display import Figure, Table

_UNTUNED = "no fine-tuning"


def chart(study: Comparison, tuned: Comparison | None = None) -> Figure:
    """`tuned` is a side experiment, to show in place of the study's own runs."""
    tuned = tuned or study
    points, mixes = [tuned.points()], tuned.mixes
    if side := study.sides.get("as-is"):
        own = side.points().query("system == 'vlm-as-is'")
        points.append(own.assign(system="vlm", training=_UNTUNED))
        mixes = [*mixes, _UNTUNED]
    return bars(pd.concat(points), list(tuned.panels()), mixes)


def competence(study: Comparison) -> Table:
    parts = filter(None, (study.sides.get("as-is"), study))
    frame = pd.concat([part.competence().frame for part in parts])
    frame.loc[frame["model"] == "vlm-as-is", ["model", "trained on"]] = ["vlm", _UNTUNED]
    return Table(frame.drop_duplicates().sort_values("model", ascending=False, kind="stable"))
