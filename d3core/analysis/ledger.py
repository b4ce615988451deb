"""The verdicts as the book's ledger shows them."""

from itertools import groupby
from typing import Any

import pandas as pd

from d3core.analysis.contrasts import contrasts
from d3core.analysis.display import Table
from d3core.analysis.effects import Interval

VERDICTS = ("reproduced", "contradicted", "inconclusive", "not run")
Rows = list[dict[str, Any]]


def _interval(row: dict[str, Any]) -> Interval:
    return Interval(*(row[key] for key in Interval._fields))


def overview(rows: Rows) -> Table:
    """Each claim, with the number of its rows that have each verdict."""
    says, lines = {contrast.claim: contrast.says for contrast in contrasts()}, []
    for claim, its in groupby(rows, key=lambda row: row["claim"]):
        verdicts = [row["verdict"] for row in its if row["model"] != "blind"]
        counts = {name: str(verdicts.count(name) or "") for name in VERDICTS}
        lines.append({"claim": claim, "the paper says": says[claim]} | counts)
    return Table(pd.DataFrame(lines))


def unconfirmed(rows: Rows) -> Table:
    """The claims that were measured, but reproduced in no row."""
    frame = overview(rows).frame
    tested = (frame["contradicted"] != "") | (frame["inconclusive"] != "")
    return Table(frame[tested & (frame["reproduced"] == "")].drop(columns="reproduced"))


def measured(rows: Rows, verdict: str = "") -> Table:
    """Each row that has an effect, or each with this `verdict`, beside the blind model's. A model
    that was run with several front ends has its row's in brackets."""

    def case(row: dict[str, Any]) -> tuple[str, ...]:
        return tuple(row[key] for key in ("claim", "contrast", "test_set", "scale"))

    def model(row: dict[str, Any]) -> str:
        eyes = {other["vision"] for other in rows if other["model"] == row["model"]} - {""}
        return f"{row['model']} ({row['vision']})" if len(eyes) > 1 else row["model"]

    blind = {case(row): row["effect"] for row in rows if row["model"] == "blind"}
    lines = [
        {"claim": row["claim"], "contrast": row["contrast"], "test": row["test_set"]}
        | {"model": model(row), "paper": row["paper_effect"], "ours": str(_interval(row))}
        | {"blind": blind.get(case(row)), "seeds": row["seeds"], "verdict": row["verdict"]}
        for row in rows
        if row["seeds"] and row["model"] != "blind" and verdict in ("", row["verdict"])
    ]
    return Table(pd.DataFrame(lines))


def settings(rows: Rows) -> str:
    """The scales and front ends of the rows that have an effect and see."""
    found = {(row["scale"], row["vision"]) for row in rows if row["vision"] not in ("", "none")}
    return ", and ".join(
        f"`{scale}` scale with the `{eye}` front end" for scale, eye in sorted(found)
    )
