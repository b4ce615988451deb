"""The study of complexity, as its notebook shows it."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import altair as alt
import numpy as np
import pandas as pd
from IPython.display import Markdown

from d3core.analysis.comparison import Comparison
from d3core.analysis.convergence import met_in_words, outcomes
from d3core.analysis.display import COLOURS, LEFT_OUT, Figure, Gallery, Table, prose
from d3core.analysis.mixture_scores import MixtureScores
from d3core.analysis.scorer import evaluation_of, sees
from d3core.datasets.complexity_mixes import SETS, parts_of
from d3core.datasets.mixing import Mix
from d3core.pages.triangle import triangle


def _label(mix: Mix) -> str:
    return ":".join(map(str, parts_of(mix))) or str(mix)


def _in_distribution(record: dict[str, Any]) -> float:
    found = evaluation_of(record, record["base"], "a")
    return float(found[1]["metrics"]["accuracy"] if found else "nan")


class MixtureComparison:
    """Mixtures and budgets side by side. `rows` holds every metric, as `d3 results` gives them."""

    def __init__(self, runs: Comparison) -> None:
        self._runs, self.rows, self.models = runs, runs.rows, runs.models
        self.mixes = {str(run.train): run.train for run in runs.study.runs}
        self.labels = {name: _label(mix) for name, mix in self.mixes.items()}
        self.budgets = sorted(set(runs.rows["train_size"]))
        self.mixture_scores = {
            model: MixtureScores(
                (record for record in runs.records if record["config"]["model"] == model),
                runs.scorer,
                runs.study.tests and list(runs.tests),
            )
            for model in self.models
        }

    def setting(self) -> Markdown:
        return self._runs.setting()

    def examples(self) -> Gallery:
        return self._runs.examples()

    def provenance(self) -> Table:
        return self._runs.provenance()

    def _cell(self, model: str, mix: str, budget: int) -> dict[str, Any]:
        by_mixture = self.mixture_scores[model]
        score = by_mixture.score(mix, budget).interval()
        about = {"model": model, "mixture": self.labels[mix], "questions": budget}
        arm = by_mixture.arms[mix, budget]
        by_test = {
            t: by_mixture.scorer.estimate(arm, t).interval().effect for t in by_mixture.tests
        }
        return about | {"seeds": score.seeds, "score": score.effect} | score.ends() | by_test

    def cells(self) -> Iterator[dict[str, Any]]:
        """Each model, mixture and budget, with its score and each test's accuracy."""
        return (self._cell(*at) for at in product(self.models, self.mixes, self.budgets))

    def scores(self) -> Table:
        return Table(pd.DataFrame(self.cells()).dropna(axis=1, how="all"))

    def competence(self) -> Table:
        """In-distribution accuracy over a model's runs at each budget, how many of them see, and
        how many met their criterion."""
        lines = []
        for (model, by_mixture), budget in product(self.mixture_scores.items(), self.budgets):
            runs = [record for mix in self.mixes for record in by_mixture.arms[mix, budget]]
            ends = np.quantile(list(map(_in_distribution, runs)), [0, 0.5, 1])
            lines.append(
                {"model": model, "questions": budget}
                | dict(zip(("lowest", "median", "highest"), ends, strict=True))
                | {"runs that see": f"{sum(map(sees, runs))} of {len(runs)}"}
                | ({"converged": met_in_words(runs)} if outcomes(self._runs.records) else {})
            )
        return Table(pd.DataFrame(lines))

    def triangle(self) -> Figure | Markdown:
        """The mixtures of the paper's three sets, for each model and budget."""
        parts = {self.labels[name]: parts_of(mix) for name, mix in self.mixes.items()}
        if cells := [cell for cell in self.cells() if parts[cell["mixture"]]]:
            return triangle(cells, [parts[cell["mixture"]] for cell in cells], SETS)
        return prose(f"*The triangle shows only mixtures of {', '.join(SETS)}.*")

    def summary(self) -> Table:
        """Across the mixtures, on the seeds that they all have. The best is among those that have
        several seeds, and is chosen on other seeds than it is scored on."""
        pool, lines = list(self.mixes), []
        for (model, by_mixture), budget in product(self.mixture_scores.items(), self.budgets):
            line = {"model": model, "questions": budget}
            line["mean"] = by_mixture.mean(pool, budget).interval().effect
            line["spread"] = by_mixture.spread(pool, budget).interval().effect if pool[1:] else None
            repeated = [mix for mix in pool if len(by_mixture.seeds(mix, budget)) > 1]
            if repeated and (chosen := by_mixture.choices(repeated, budget)):
                labels = (self.labels[mix] for mix in dict.fromkeys(chosen.values()))
                line["best mixture"] = " or ".join(labels)
                line["its score"] = by_mixture.best(repeated, budget, budget).interval().effect
            lines.append(line)
        return Table(pd.DataFrame(lines))

    def growth(self) -> Figure | Markdown:
        """One mixture's score against the budget."""
        if "growth" not in self._runs.sides:
            return prose(LEFT_OUT)
        side, points = self._runs.sides["growth"], []
        grown = MixtureComparison(side).mixture_scores
        for run, record in zip(side.study.runs, side.records, strict=True):
            budget = record["config"]["train_size"]
            score = grown[run.model].score(str(run.train), budget).by_seed[run.seed]
            values = {"in distribution": _in_distribution(record), "score": score[0]}
            points += [
                {"model": run.model, "questions": budget}
                | {"panel": panel, "accuracy": round(value, 1)}
                for panel, value in values.items()
            ]
        budgets = sorted(set(side.rows["train_size"]))
        colours = alt.Scale(domain=self.models[::-1], range=COLOURS)
        lines = (
            alt.Chart(alt.Data(values=points), width=260, height=180)
            .mark_line(point=True)
            .encode(
                x=alt.X("questions:Q").scale(type="log", nice=False).axis(values=budgets),
                y=alt.Y("accuracy:Q", title="accuracy (%)").scale(domain=[0, 100]),
                color=alt.Color("model:N", title=None, scale=colours).legend(orient="top"),
                tooltip=["model:N", "questions:Q", "accuracy:Q"],
            )
        )
        return Figure(lines.facet(column=alt.Column("panel:N", title=None), spacing=40))
