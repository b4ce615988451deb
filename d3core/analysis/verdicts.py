"""A verdict on every claim, from the records in a folder."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, product
from pathlib import Path
from typing import Any

from d3core.analysis import rules
from d3core.analysis.arms import DESIGN, PLACE, SETTING, arms_of, comparable, conditions, departures
from d3core.analysis.contrasts import Contrast, Side, contrasts
from d3core.analysis.convergence import missed, outcomes
from d3core.analysis.effects import LOOKS, Estimate, Interval, best_on_other_seeds
from d3core.analysis.mixture_claims import effects, released_mixes
from d3core.analysis.mixture_scores import MixtureScores
from d3core.analysis.scorer import Scorer, sees
from d3core.files import StrPath
from d3core.studies.config import departures_of
from d3core.studies.records import Record, run_records, shipped
from d3core.studies.scales import load_scale

MARGIN = rules.MARGIN  # where released notebooks look for it
COLUMNS = (
    *("claim", "contrast", "model", "vision", "scale", "test_set"),
    *("paper_effect", "effect", "low", "high", "seeds", "verdict"),
    *("size", "blind_effect", "converged"),
)
SUMMARY_COLUMNS = ("claim", "statement", "verdict")


@dataclass(frozen=True)
class Row:
    """A contrast in one setting. It has no `runs` if it was not run."""

    contrast: Contrast
    notes: str = ""  # how the runs depart from their scale
    runs: Sequence[Record] = ()
    estimate: Estimate | None = None
    competent: bool = False  # its runs can support a verdict
    blind: Estimate | None = None  # the same contrast, for the blind model on the same data

    @cached_property
    def interval(self) -> Interval | None:
        return self.estimate.interval() if self.estimate else None

    @property
    def verdict(self) -> str:
        if not (found := self.interval):
            return "not run"
        judged = rules.verdict(found, self.contrast.sign, self.contrast.paper)
        return judged if self.competent else "inconclusive"

    @property
    def current(self) -> bool:
        """Whether its runs have today's recipe."""
        return all(departures_of(run).get("recipe") != "fixed" for run in self.runs)

    def columns(self) -> dict[str, Any]:
        contrast, found = self.contrast, self.interval
        name = f"{contrast.name} ({self.notes})" if self.notes else contrast.name
        line = dict.fromkeys(COLUMNS) | {"vision": "", "scale": "", "seeds": 0, "size": ""}
        line |= {"claim": contrast.claim, "contrast": name, "model": contrast.model}
        line |= {"test_set": contrast.test, "paper_effect": contrast.paper, "verdict": self.verdict}
        if found:
            met = outcomes(self.runs)
            line |= {key: self.runs[0]["config"][key] for key in ("vision", "scale")}
            line |= {key: value and round(value, 2) for key, value in found._asdict().items()}
            line["size"] = rules.size(found, contrast.sign, contrast.paper)
            line["blind_effect"] = round(self.blind.interval().effect, 2) if self.blind else None
            line["converged"] = sum(met) if met else None
        return line


def _blind(contrast: Contrast) -> Contrast:
    """The same contrast for the blind model, unless it sets one model against another."""
    sides = [s._replace(model="blind") for s in contrast.sides if s.model == contrast.model]
    across = [
        s._replace(model="blind")
        for s in contrast.across
        if s.model == contrast.model and not s.less
    ]
    return replace(
        contrast,
        model="blind",
        paper=None,
        sign=1,
        sides=tuple(sides) if len(sides) == 2 else (),
        across=tuple(across) if len(across) == 2 else (),
    )


def _data(row: Row) -> tuple[object, ...]:
    """What a row shares with the blind model's: its data, but not how it is seen."""
    configs = [run["config"] for run in row.runs]
    return (
        {(config["train_set"], config["train_size"]) for config in configs},
        *(configs[0].get(key) for key in ("scale", "scenes", "photos", "few")),
    )


class _Judge:
    def __init__(self, records: Sequence[Record], scorer: Scorer, converged: bool) -> None:
        self.scorer = scorer
        self.arms = arms_of([run for run in records if not (converged and missed(run))])
        mixes, groups = released_mixes(), defaultdict(list)
        for record in (record for record in records if record["config"]["train_set"] in mixes):
            groups[record["config"]["model"], conditions(record, PLACE + DESIGN)].append(record)
        # Each model's runs on the released mixtures, by recipe, with one of the runs.
        self.mixture_scores = defaultdict[str, list[tuple[Record, MixtureScores]]](list)
        for (model, _), runs in groups.items():
            scores = MixtureScores(runs, scorer, converged=converged)
            self.mixture_scores[model].append((runs[0], scores))

    def _estimate(self, contrast: Contrast, side: Side, arm: Sequence[Record]) -> Estimate:
        return self.scorer.estimate(arm, side.test, side.palette, contrast.metric, side.among)

    def _row(self, contrast: Contrast, notes: str, runs: Iterable[Record], found: Estimate) -> Row:
        used = list({run["run"]: run for run in runs}.values())
        exempt = contrast.metric == "program_accuracy"
        competent = exempt or all(sees(run, contrast.sees_on) for run in used)
        return Row(contrast, notes, used, found, competent)

    def _of_sides(self, contrast: Contrast) -> Iterator[Row]:
        """A row for each setting in which its sides were run."""
        for pair in product(*(self.arms.get((s.model, s.train), []) for s in contrast.sides)):
            if pair[1:] and not comparable(contrast, pair[0][0], pair[1][0]):
                continue
            first, *others = (
                self._estimate(contrast, *at) for at in zip(contrast.sides, pair, strict=True)
            )
            if contrast.varied == "training":
                difference, trained = first.over_untrained(*others), pair[:1]
            else:
                difference, trained = first - others[0] if others else first.less(100), pair
            if difference:
                notes = dict.fromkeys(filter(None, (departures(arm[0]) for arm in trained)))
                runs = (run for arm in pair for run in arm)
                yield self._row(contrast, " vs ".join(notes), runs, difference)

    def _of_bests(self, contrast: Contrast) -> Iterator[Row]:
        """Likewise, but each side is its best arm, which is chosen on other seeds. An arm that
        is behind another of its side does not compete until it has had its first look."""
        settings = defaultdict[str, dict[Side, list[list[Record]]]](lambda: defaultdict(list))
        for side in contrast.sides:
            for arm in self.arms.get((side.model, side.train), []):
                settings[conditions(arm[0], SETTING, contrast.best)][side].append(arm)
        for sides in (sides for sides in settings.values() if len(sides) == 2):
            bests, runs = [], list[Record]()
            for side, arms in sides.items():
                enough = min(LOOKS[0], max(map(len, arms)))
                whole = [arm for arm in arms if len(arm) >= enough]
                options = {arm[0]["run"]: self._estimate(contrast, side, arm) for arm in whole}
                chosen = best_on_other_seeds(options)
                scores = {seed: options[name].by_seed[seed] for seed, name in chosen.items()}
                bests.append(Estimate.of(scores, side))
                runs += [r for arm in whole for r in arm if r["config"]["seed"] in chosen]
            if difference := bests[0] - bests[1]:
                yield self._row(contrast, departures(runs[0], contrast.best), runs, difference)

    def _of_mixtures(self, contrast: Contrast) -> Iterator[Row]:
        """Rows for each setting in which its models were run. These claims are about learning from
        little data, so a run need not see."""
        models = list(dict.fromkeys(m for s in contrast.across for m in (s.model, s.less) if m))
        for found in product(*(self.mixture_scores.get(model, []) for model in models)):
            firsts, mixture_scores = zip(*found, strict=True)
            if len({conditions(run, PLACE) for run in firsts}) == 1:
                for note, effect, runs in effects(
                    contrast, dict(zip(models, mixture_scores, strict=True))
                ):
                    notes = f"{note} {departures(firsts[0], ['train_size'])}".strip()
                    yield Row(contrast, notes, runs, effect, contrast.model != "blind")

    def rows(self, contrast: Contrast) -> list[Row]:
        if contrast.across:
            return list(self._of_mixtures(contrast))
        if contrast.sides:
            return list((self._of_bests if contrast.best else self._of_sides)(contrast))
        return []


def ledger_rows(
    runs: StrPath | None = None, converged: bool = False, seeds: Container[int] | None = None
) -> list[Row]:
    """The rows of `claims`, each with its runs; from these `seeds` alone, if any are given."""
    records = list(run_records(runs, seeds))
    judge = _Judge(records, Scorer(shipped("records") if runs is None else Path(runs)), converged)
    blind = {c: judge.rows(c) for c in dict.fromkeys(map(_blind, contrasts()))}

    def beside_blind(row: Row) -> Row:
        alike = [other for other in blind[_blind(row.contrast)] if _data(other) == _data(row)]
        nearest = min(alike, key=lambda b: (b.notes != row.notes, len(b.notes)), default=None)
        return replace(row, blind=nearest.estimate if nearest else None)

    rows = [r for c in contrasts() for r in [*map(beside_blind, judge.rows(c))] or [Row(c)]]
    rows += [row for found in blind.values() for row in found]
    return sorted(rows, key=lambda row: int(row.contrast.claim[1:]))


def claims(runs: StrPath | None = None, *, converged: bool = False) -> list[dict[str, Any]]:
    """Judge the papers' claims by the runs in `runs`; by default, by the shipped runs.

    Args:
        converged: leave out the runs that missed their criterion.

    Returns:
        The ledger, with a row for each claim, model and test, in each setting in which it was run.
        The blind model has rows too.
    """
    return [row.columns() for row in ledger_rows(runs, converged)]


def deciding(rows: Iterable[Row]) -> list[Row]:
    """One row for each contrast but the blind model's: that with the most seeds. In a tie it is one
    that has today's recipe, then that which departs least from its scale, then one on the scale's
    front end, and then the one with the most runs."""

    def weight(row: Row) -> tuple[int, ...]:
        configs = [run["config"] for run in row.runs]
        usual = all(config["vision"] == load_scale(config["scale"]).vision for config in configs)
        seeds = row.interval.seeds if row.interval else 0
        return seeds, row.current, -len(row.notes.split()), usual, len(row.runs)

    by_contrast = defaultdict(list)
    for row in rows:
        by_contrast[row.contrast].append(row)
    return [max(found, key=weight) for c, found in by_contrast.items() if c.model != "blind"]


def undecided(runs: StrPath | None = None) -> list[Row]:
    """The rows that are due a second look, each on its first seeds, which alone settle that."""
    return [
        row
        for row in deciding(ledger_rows(runs, seeds=range(LOOKS[0])))
        if row.interval and row.interval.seeds == LOOKS[0]
        if row.verdict == "inconclusive" and row.current
    ]


def summarise(rows: Iterable[Row]) -> list[dict[str, str]]:
    grouped = groupby(deciding(rows), key=lambda row: (row.contrast.claim, row.contrast.says))
    return [
        {"claim": claim, "statement": says, "verdict": rules.overall([r.verdict for r in found])}
        for (claim, says), found in grouped
    ]


def claims_summary(runs: StrPath | None = None, *, converged: bool = False) -> list[dict[str, str]]:
    """Give each claim one verdict from its rows of `claims`, which also explains `converged`.

    Returns:
        48 rows of `claim`, `statement` and `verdict`.
    """
    return summarise(ledger_rows(runs, converged))
