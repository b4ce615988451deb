"""The ledger's list: each claim in words, with its verdict, and its rows beneath."""

from collections import Counter
from collections.abc import Sequence
from html import escape
from pathlib import Path

import yaml

from d3core.analysis.convergence import met_in_words
from d3core.analysis.rules import MARGIN
from d3core.analysis.verdicts import Row, deciding, summarise

VERDICTS = ("reproduced", "mixed", "contradicted", "inconclusive", "not run")
_CLAIMED = {1: "above 0", -1: "below 0", 0: "about 0"}


def places() -> dict[str, str]:
    """Each claim's figure, as a link from a page of the book."""
    chapters = yaml.safe_load(Path(__file__).with_name("claim_places.yaml").read_bytes())
    return {
        claim: f"../notebooks/{chapter}.html#{section}"
        for chapter, sections in chapters.items()
        for section, claims in sections.items()
        for claim in claims
    }


def reason(row: Row) -> str:
    """Why a row has its verdict, by the ledger's rules."""
    if not (found := row.interval):
        return "It has no runs."
    sign = row.contrast.sign
    if not row.competent:
        return "A run lost under five points when the images were shuffled, so it may not see."
    if found.low is None or found.high is None:
        return "One seed gives no interval."
    claimed = f"The claim is of an effect {_CLAIMED[sign]}, and the interval"
    if sign == 0:
        lies = {"reproduced": "within", "contradicted": "wholly beyond"}.get(row.verdict)
        return f"{claimed} lies {lies or 'partly beyond'} {MARGIN:g} points of 0."
    if row.verdict == "contradicted":
        return f"{claimed} rules out one of {MARGIN:g} points, or of the paper's size if smaller."
    return f"{claimed} {'lies wholly there' if row.verdict == 'reproduced' else 'holds 0'}."


def _badge(verdict: str) -> str:
    return f'<span class="d3-verdict d3-{verdict.replace(" ", "-")}">{verdict}</span>'


def _row(row: Row, counts: bool) -> str:
    line = row.columns()
    model = f"{line['model']} ({line['vision']})" if line["vision"] else line["model"]
    figures = {
        "ours": row.interval,
        "the paper's": line["paper_effect"],
        "blind": None if line["blind_effect"] is None else f"{line['blind_effect']:z.1f}",
        "size": line["size"] or None,
        "seeds": line["seeds"] or None,
        "converged": met_in_words(row.runs) or None,
    }
    shown = "; ".join(f"{name} {value}" for name, value in figures.items() if value is not None)
    about = f"{line['contrast']}: {model} on {line['test_set']}"
    more = f"{shown[:1].upper()}{shown[1:]}. " if shown else ""
    more += reason(row) + ("" if counts else " Another row of this contrast counts in its place.")
    return f"<li>{_badge(row.verdict)} {escape(about)}<br><small>{escape(more)}</small></li>"


def tally(rows: Sequence[Row]) -> str:
    """The number of claims with each verdict, in words."""
    counts = Counter(line["verdict"] for line in summarise(rows))
    *some, last = (f"{counts[verdict]} {verdict}" for verdict in VERDICTS if counts[verdict])
    return f"{', '.join(some)} and {last}"


class ClaimList:
    def __init__(self, rows: Sequence[Row]) -> None:
        self.claims, self.deciding = summarise(rows), deciding(rows)
        self.rows = [row for row in rows if row.contrast.model != "blind"]

    def _claim(self, claim: str, statement: str, verdict: str, place: str) -> str:
        counted = [row for row in self.deciding if row.contrast.claim == claim]
        counts = Counter(row.verdict for row in counted)
        why = ", ".join(f"{counts[name]} {name}" for name in VERDICTS if counts[name])
        rows = (row for row in self.rows if row.contrast.claim == claim)
        listed = "".join(_row(row, any(row is other for other in counted)) for row in rows)
        return (
            f'<details class="d3-claim" id="{claim.lower()}" data-verdict="{verdict}"><summary>'
            f"<b>{claim}</b> {escape(statement)} {_badge(verdict)} "
            f'<small>Contrasts: {why}. <a href="{place}">See the figure</a></small>'
            f"</summary><ul>{listed}</ul></details>"
        )

    def _repr_html_(self) -> str:
        links = places()
        claims = "".join(self._claim(**line, place=links[line["claim"]]) for line in self.claims)
        return f'<div class="d3-claims tex2jax_ignore">{claims}</div>'

    def __repr__(self) -> str:
        return "\n".join("{claim} {statement} ({verdict})".format(**line) for line in self.claims)
