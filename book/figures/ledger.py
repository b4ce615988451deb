"""The verdicts as the book's ledger shows them."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from d3core.analysis.arms import SETTING, conditions, departures
from d3core.analysis.convergence import met_in_words, missed
from d3core.analysis.display import Table
from d3core.analysis.effects import LOOKS
from d3core.analysis.verdicts import Row, deciding, summarise
from d3core.pages.coverage import Case, coverage

VERDICTS = ("reproduced", "contradicted", "inconclusive", "not run")
_EXPECTED = {1: "above 0", -1: "below 0", 0: "about 0"}


def overview(rows: Sequence[Row]) -> Table:
    """Each claim with its verdict, and the number of its contrasts that have each."""
    found, lines = [(row.contrast.claim, row.verdict) for row in deciding(rows)], []
    for claim, says, verdict in (line.values() for line in summarise(rows)):
        counts = {name: str(found.count((claim, name)) or "") for name in VERDICTS}
        lines.append({"claim": claim, "verdict": verdict, "the paper says": says} | counts)
    return Table(pd.DataFrame(lines))


def with_verdict(rows: Sequence[Row], *verdicts: str) -> Table:
    frame = overview(rows).frame
    return Table(frame[frame["verdict"].isin(verdicts)])


def measured(rows: Sequence[Row], verdict: str = "") -> Table:
    """Each row that has an effect, or each with this `verdict`. A model that was run with several
    front ends has its row's in brackets."""
    shown = [(row, row.columns()) for row in rows if row.runs and row.contrast.model != "blind"]
    lines = []
    for row, line in shown:
        front_ends = {other["vision"] for _, other in shown if other["model"] == line["model"]}
        model = f"{line['model']} ({line['vision']})" if len(front_ends) > 1 else line["model"]
        if verdict in ("", line["verdict"]):
            lines.append(
                {"claim": line["claim"]}
                | ({} if verdict else {"verdict": line["verdict"]})
                | {"contrast": line["contrast"], "test": line["test_set"]}
                | {"model": model, "claimed": _EXPECTED[row.contrast.sign]}
                | {"paper": line["paper_effect"], "ours": str(row.interval)}
                | {"blind": line["blind_effect"], "seeds": line["seeds"]}
                | {"converged": met_in_words(row.runs), "size": line["size"]}
            )
    return Table(pd.DataFrame(lines))


def without_missed_runs(rows: Sequence[Row], converged: Sequence[Row]) -> Table:
    """Each row in which a run missed its criterion, beside the same among the `converged` rows.
    One across mixtures stands beside the pool that keeps the most seeds, which may be smaller."""

    def case(row: Row) -> object:
        if not row.runs:
            return None
        notes = departures(row.runs[0], ["train_size"]) if row.contrast.across else row.notes
        return row.contrast, notes, conditions(row.runs[0], SETTING)

    def without(row: Row) -> str:
        if not (left := deciding(others[case(row)])):
            return "no run left"
        pool = f" on {left[0].notes}" if left[0].notes != row.notes else ""
        return f"{left[0].interval}, {left[0].verdict}{pool}"

    others, lines = defaultdict(list), []
    for row in converged:
        others[case(row)].append(row)
    for row in rows:
        if misses := sum(map(missed, row.runs)):
            line = row.columns()
            lines.append(
                {key: line[key] for key in ("claim", "contrast", "model", "test_set")}
                | {"missed": misses, "with them": f"{row.interval}, {row.verdict}"}
                | {"without": without(row)}
            )
    return Table(pd.DataFrame(lines))


def second_looks(rows: Sequence[Row], due: Sequence[Row]) -> tuple[int, list[Row]]:
    """How many deciding rows have a second look's seeds, and the rows `due` one that lack them."""
    done = {row.contrast for row in rows if row.interval and row.interval.seeds >= LOOKS[1]}
    twice = sum(row.contrast in done for row in deciding(rows))
    return twice, [row for row in due if row.contrast not in done]


def coverages(rows: Sequence[Row]) -> list[float]:
    """The simulated coverage of each deciding row that has three seeds or more."""
    cases = []
    for row in deciding(rows):
        if row.estimate and row.estimate.interval().seeds > 2:
            terms = row.estimate.terms.items()
            arms = {arm: [v[0] for v in by_seed.values()] for arm, by_seed in terms}
            cases.append(Case(arms, row.contrast.sign, row.contrast.paper))
    return coverage(cases, np.random.default_rng(0))


def settings(rows: Sequence[Row]) -> str:
    """The scales and front ends of the rows that have an effect and see."""
    configs = [row.runs[0]["config"] for row in rows if row.runs]
    found = {(c["scale"], c["vision"]) for c in configs if c["vision"] != "none"}
    scales, front_ends = (
        ", ".join(f"`{name}`" for name in sorted({*names})) for names in zip(*found, strict=True)
    )
    return f"{scales} scale, with the front ends {front_ends}"
