"""Many training mixes side by side: the heat map, the fractions, and single answers."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from d3core.analysis.comparison import Comparison
from d3core.analysis.convergence import missed
from d3core.analysis.display import COLOURS, PAPER_COLOUR, Figure, Gallery, Table
from d3core.analysis.paper import paper_accuracy, published
from d3core.analysis.scorer import evaluation_of
from d3core.questions.vocabulary import CLEVR
from d3core.studies.evaluation import questions_of
from d3core.studies.records import unpack
from d3core.studies.sources import load_scenes

_FIRST, _FAILURES = 4, 2  # questions in the gallery


def cells(study: Comparison) -> Iterator[dict[str, Any]]:
    """The heat map's cells. A star marks a test with as many hops as some training question, and
    an exclamation mark a mean over a run that missed its criterion."""
    for model, mix, test in product(study.models, study.mixes, study.tests):
        accuracy, theirs = study.mean(model, mix, test), published(model, mix, test)
        hops = {part.hops for part, _ in study.parts[mix]}
        text = f"{accuracy:.1f}" + ("*" if study.tests[test].hops in hops else "")
        text += "!" if any(map(missed, study.arm(model, mix))) else ""
        ends = study.gain(model, mix, test).interval().ends()
        yield {
            "model": model,
            "training": study.label(mix),
            "test": test,
            "accuracy": round(accuracy, 1),
            "gain": round(accuracy - study.mean(model, study.mixes[0], test), 1),
            **(dict.fromkeys(ends) if mix == study.mixes[0] else ends),  # the base has no gain
            "seeds": len(study.arm(model, mix)),
            "converged": study.converged(model, mix),
            "text": text if np.isnan(theirs) else f"{text} ({theirs:.1f})",
        }


def heat_map(study: Comparison) -> Figure:
    """Each model on each training set, coloured by its gain over the base set. The sets are those
    of the experiment `sets`, or else of the main one."""
    values = list(cells(study.sides.get("sets", study)))
    reach = max(1, *(abs(cell["gain"]) for cell in values))

    def order(key: str) -> list[str]:
        return list(dict.fromkeys(cell[key] for cell in values))

    figures = ["accuracy:Q", "gain:Q", "low:Q", "high:Q", "seeds:Q", "converged:N"]
    shared = alt.Chart().encode(
        x=alt.X("test:N", sort=order("test"), axis=alt.Axis(orient="top", labelAngle=0)),
        y=alt.Y("training:N", title=None, sort=order("training")),
        tooltip=["model:N", "training:N", "test:N", *figures],
    )
    # Pale at both ends, so that black text can be read on every cell.
    shades = [COLOURS[2], "white", COLOURS[5]]
    colours = alt.Scale(domain=[-reach, 0, reach], range=shades, interpolate="rgb")
    layers = alt.layer(
        shared.mark_rect(stroke="#DDDDDD").encode(
            color=alt.Color("gain:Q", title=["gain over base", "(points)"], scale=colours).legend(
                gradientLength=150  # by default it follows the panels' height, and theirs differ
            )
        ),
        shared.mark_text(color="black").encode(text="text:N"),
        data=alt.Data(values=values),
    ).properties(width=alt.Step(95), height=alt.Step(18))
    rows = layers.facet(row=alt.Row("model:N", title=None, sort=order("model")), spacing=8)
    return Figure(rows.resolve_scale(y="independent").configure_header(labelAngle=0))


def fraction_curve(study: Comparison) -> Figure:
    """Accuracy against the share that is replaced: each seed, their mean, and the paper's."""
    points = []
    for model, mix, (panel, where) in product(study.models, study.mixes, study.panels().items()):
        share = 100 * float(sum(share for _, share in study.parts[mix][1:]))
        about = {"model": model, "share": share, "test": panel}
        found = study.estimate(model, mix, where[0], palette=where[1])
        points += [
            about | {"accuracy": round(values[0], 1), "seed": seed} | found.interval().ends()
            for seed, values in found.by_seed.items()
        ]
        if not np.isnan(theirs := published(model, mix, panel)):
            points.append(about | {"accuracy": theirs, "seed": "the paper"})
    colours = alt.Scale(domain=study.models[::-1], range=COLOURS)
    shared = alt.Chart().encode(
        x=alt.X("share:Q", title="replaced (%)", scale=alt.Scale(domain=[0, 100])),
        y=alt.Y("accuracy:Q", title="accuracy (%)", scale=alt.Scale(domain=[0, 100])),
    )
    ours = shared.transform_filter("isNumber(datum.seed)").encode(
        color=alt.Color("model:N", title=None, scale=colours, legend=alt.Legend(orient="top"))
    )
    tooltip = ["model:N", "share:Q", "seed:N", "accuracy:Q", "low:Q", "high:Q"]
    layers = alt.layer(
        ours.transform_filter("isValid(datum.low)")
        .mark_rule(strokeWidth=0.6, clip=True)
        .encode(y=alt.Y("low:Q", title="accuracy (%)"), y2="high:Q"),
        ours.mark_line().encode(y=alt.Y("mean(accuracy):Q", title="accuracy (%)")),
        ours.mark_circle(size=18, opacity=1).encode(tooltip=tooltip),
        shared.transform_filter("!isNumber(datum.seed)")
        .mark_point(shape="diamond", fill=PAPER_COLOUR, stroke="black", strokeWidth=0.7, size=70)
        .encode(tooltip=tooltip[:-2]),
        data=alt.Data(values=points),
    ).properties(width=180, height=140)
    panels = alt.Facet("test:N", title=None, sort=list(study.panels()))
    return Figure(layers.facet(panels, columns=3))


def two_fractions(study: Comparison) -> Table:
    """The first of two mixes against the second: in distribution, and where the paper has both."""
    (_, first, second), lines = study.mixes, []
    quoted = set(paper_accuracy().query("train_set == @second")["test_set"])
    for (panel, (test, palette)), model in product(study.panels().items(), study.models):
        if panel in study.tests and panel not in quoted:
            continue
        ours = {mix: study.estimate(model, mix, test, palette=palette) for mix in (first, second)}
        theirs = [published(model, mix, panel) for mix in ours]
        lines.append(
            {"test": panel, "model": model}
            | {study.label(mix): found.interval().effect for mix, found in ours.items()}
            | {"difference": str((ours[first] - ours[second]).interval())}
            | {"the paper's": theirs[0] - theirs[1]}
        )
    return Table(pd.DataFrame(lines))


def answers(study: Comparison) -> Gallery:
    """The first model's first seed, under each training set: the first questions of a test, and
    then the next that it gets wrong under the most of them."""
    test = "2-hop-ood" if "2-hop-ood" in study.tests else next(iter(study.tests))
    test_set, model = study.test_set(test), study.models[0]
    questions, given = questions_of(test_set), {}
    for mix in study.mixes:
        if found := evaluation_of(study.arm(model, mix)[0], test, "b"):
            given[study.label(mix)] = unpack(found[1]["predictions"])
    rights = np.sum([said == questions.answers for said in given.values()], 0)
    rows = np.r_[:_FIRST, _FIRST + np.argsort(rights[_FIRST:], kind="stable")[:_FAILURES]]
    notes = [
        [
            f"{label}: {CLEVR.answer.names[said[row]]} "
            + ("\u2713" if said[row] == questions.answers[row] else "\u2717")
            for label, said in given.items()
        ]
        for row in rows
    ]
    return Gallery([(f"{model} on {test}", load_scenes(test_set.source), questions[rows])], notes)
