"""The scales' sizes and recipes, and what the shipped runs reached with them."""

from collections.abc import Iterator, Sequence

import pandas as pd

from d3core.analysis.curves import learning_curves
from d3core.analysis.display import Figure, Table
from d3core.analysis.effects import LOOKS
from d3core.analysis.scorer import evaluation_of
from d3core.models import MODELS, ON_PROGRAMS
from d3core.studies.catalogue import plan_study
from d3core.studies.config import departures_of
from d3core.studies.records import Record, run_records
from d3core.studies.scales import load_scale

_TARGET = 95


def _standard(mixes: Sequence[str]) -> Iterator[Record]:
    for run in run_records():
        standard = "converged" in run and not run["variant"] and "parts" not in run["config"]
        if standard and run["config"]["train_set"] in mixes:
            yield run


def _line(run: Record) -> dict[str, object]:
    minutes, scores = run["seconds"]["training"] / 60, evaluation_of(run, run["base"], "a")
    reached = [point["step"] for point in run["curve"] if point["accuracy"] >= _TARGET]
    return {
        "model": run["config"]["model"],
        "trained on": run["config"]["train_set"],
        "converged": run["converged"],
        "accuracy": scores and scores[1]["metrics"]["accuracy"],
        "steps": run["steps"],
        "minutes": minutes,
        "to target": minutes * reached[0] / run["steps"] if reached else float("inf"),
    }


def convergence_table() -> Table:
    """Each model on the base set of `length`, and on each of its 30% mixes."""
    mixes = [str(run.train) for run in plan_study("length", device="cpu").experiments["sets"]]
    arms = pd.DataFrame(map(_line, _standard(mixes))).groupby(["model", "trained on"])
    columns = {
        "runs": arms.size(),
        "converged": arms["converged"].sum(),
        "lowest in distribution": arms["accuracy"].min(),
        "steps": arms["steps"].median().map("{:,.0f}".format),
        "minutes": arms["minutes"].median(),
        f"to {_TARGET}%": arms["to target"].median().replace(float("inf"), None),
    }
    return Table(pd.DataFrame(columns).reset_index())


def curves(model: str, mixes: Sequence[str]) -> Figure:
    runs = [run for run in _standard(mixes) if run["config"]["model"] == model]
    return learning_curves(sorted(runs, key=lambda run: run["config"]["train_set"]), "worst_type")


def in_distribution(base: str, d3: str) -> pd.DataFrame:
    """Each shipped run of the scale's set number of steps on a base set or its mix `d3`, up to
    the fifth seed, with its metrics in distribution."""
    return pd.DataFrame(
        {key: run["config"][key] for key in ("model", "vision", "seed")}
        | {"set": "base" if run["config"]["train_set"] == base else "D3"}
        | {"minutes": run["seconds"]["training"] / 60, "parameters": run["parameters"]}
        | scores["metrics"]
        for run in run_records(seeds=range(LOOKS[0]))
        if departures_of(run) in ({}, {"recipe": "fixed"})
        and "converged" not in run
        and "few" not in run["config"]
        and run["config"]["train_set"] in (base, d3)
        for scores in run["evaluations"].values()
        if (run["base"], scores["test_set"], scores["palette"]) == (base, base, "a")
    )


def competence_table(runs: pd.DataFrame, models: Sequence[str], metric: str = "accuracy") -> Table:
    """Each seed's `metric`, for rows of `in_distribution`."""
    lines = []
    for model in models:
        for (vision, name), seeds in runs[runs["model"] == model].groupby(["vision", "set"]):
            values = ", ".join(f"{value:.1f}" for value in seeds.sort_values("seed")[metric])
            shuffled = (
                {"shuffled": seeds["accuracy_shuffled"].mean()} if metric == "accuracy" else {}
            )
            lines.append(
                {"model": model, "front end": vision, "set": name, "each seed": values}
                | shuffled
                | {"minutes": seeds["minutes"].max()}
                | {"parameters": f"{seeds['parameters'].max():,}"}
            )
    return Table(pd.DataFrame(lines))


def recipe_table(scale: str, *, grid: bool, recipe: str = "fixed") -> Table:
    designs = {name: load_scale(scale).design(name, grid, recipe=recipe) for name in MODELS}
    return Table(
        pd.DataFrame(
            {"model": name, "width": sizes.width, "depth": sizes.depth}
            | {
                "steps": " to ".join(
                    f"{n:,}" for n in sorted({training.least_steps, training.steps})
                )
            }
            | {"batch": training.batch_size, "lr": f"{training.lr:g}"}
            | {"decay": f"{training.weight_decay:g}", "clip": f"{training.clip or 'none'}"}
            for name, (sizes, training) in designs.items()
            if name not in ON_PROGRAMS and (MODELS[name].sees or not grid or scale == "paper")
        )
    )


def data_table() -> Table:
    """The amounts of data at each scale."""
    columns = {}
    for name in ("smoke", "book", "paper"):
        scale = load_scale(name)
        amounts = {
            "training scenes": scale.data["train_scenes"],
            "training questions": scale.data["train_size"],
            "training scenes, without hops": scale.no_hops["train_scenes"],
            "training questions, without hops": scale.no_hops["train_size"],
            "test scenes in each palette": scale.data["test_scenes"],
            "test scenes in each palette, without hops": scale.no_hops["test_scenes"],
            "questions in each test": scale.test_size,
        }
        columns[name] = {what: f"{amount:,}" for what, amount in amounts.items()}
    return Table(pd.DataFrame(columns).rename_axis("").reset_index())
