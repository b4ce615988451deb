"""The book's main chart: accuracy by test, model and training set."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import pandas as pd

from d3core.analysis.display import COLOURS, PAPER_COLOUR, Figure


def bars(points: pd.DataFrame, panels: Sequence[str], mixes: Sequence[str]) -> Figure:
    """A panel for each `test`, a row for each `system`, a bar for each `training` set's mean
    `accuracy`, a whisker from its `low` to its `high`, and a dot for each `seed`. A point with no
    seed is the paper's, and is a diamond."""
    systems = list(dict.fromkeys(points["system"]))
    shared = alt.Chart().encode(
        y=alt.Y("system:N", title=None, sort=systems).scale(domain=systems).axis(labelLimit=320),
        yOffset=alt.YOffset("training:N", sort=list(mixes)),
    )
    key, legend = alt.Legend(orient="top", labelLimit=320, columns=2), alt.Legend(orient="bottom")
    colours = alt.Scale(domain=list(mixes), range=COLOURS)
    about = ["system:N", "training:N"]
    ends = [alt.Tooltip(f"{end}:Q", title=f"95% interval, {end}") for end in ("low", "high")]
    means = (
        shared.transform_filter("isValid(datum.seed)")
        .mark_bar()
        .encode(
            x=alt.X("mean(accuracy):Q", title="accuracy (%)", scale=alt.Scale(domain=[0, 100])),
            color=alt.Color("training:N", title="trained on", scale=colours, legend=key),
            tooltip=[*about, alt.Tooltip("mean(accuracy):Q", format=".1f", title="mean"), *ends],
        )
    )
    whiskers = (
        shared.transform_filter("isValid(datum.low)")
        .mark_rule(color="#333333", strokeWidth=0.6, clip=True)
        .encode(x=alt.X("low:Q", title="accuracy (%)"), x2="high:Q", tooltip=[*about, *ends])
    )
    points = points.assign(mark=points["seed"].isna().map({False: "one seed", True: "the paper"}))
    kinds = sorted(set(points["mark"]))

    def by_kind(*values: object) -> alt.Scale:
        return alt.Scale(domain=kinds, range=list[Any](values))

    marks = shared.mark_point(filled=True, opacity=1, stroke="black", strokeWidth=0.7).encode(
        x=alt.X("accuracy:Q", title="accuracy (%)"),
        shape=alt.Shape("mark:N", title="marks", scale=by_kind("circle", "diamond"), legend=legend),
        fill=alt.Fill("mark:N", title="marks", scale=by_kind("black", PAPER_COLOUR), legend=legend),
        size=alt.Size("mark:N", title="marks", scale=by_kind(8, 70), legend=legend),
        tooltip=[*about, "mark:N", "accuracy:Q"],
    )
    values = points.round(1).astype(object).where(points.notna(), None).to_dict("records")
    layers = alt.layer(means, whiskers, marks, data=alt.Data(values=values))
    sized = layers.properties(width=165, height=len(systems) * (12 * len(mixes) + 8))
    return Figure(sized.facet(alt.Facet("test:N", title=None, sort=list(panels)), columns=3))
