from fractions import Fraction
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import d3core
from d3core.analysis.mixture_scores import MixtureScores
from d3core.analysis.scorer import Scorer
from d3core.analysis.verdicts import ledger_rows
from d3core.datasets.complexity_mixes import SETS, mixture, parts_of
from d3core.pages.complexity import MixtureComparison
from d3core.pages.ledger import without_missed_runs
from d3core.pages.triangle import triangle
from d3core.questions.vocabulary import CLEVR
from d3core.studies.records import pack, shipped, write_record

NAME = "complexity_distribution"
TESTS = ("0-hop", "2-hop-ood", "3-hop-a", "3-hop-ood")
YES, NO = (CLEVR.answer.numbers[answer] for answer in ("yes", "no"))


def write_run(model, parts, budget, seed, score, met=True, **settings):
    """A run whose four tests of 100 questions average `score` on palette B, and that is blind."""
    stored_test = {"scene_rows": np.arange(100), "answers": np.full(100, YES)}
    stored_test |= {"programs": np.ones(100), "redundant": np.zeros(100), "families": np.zeros(100)}
    write_record("runs/tests/t.json", {key: pack(values) for key, values in stored_test.items()})
    run = d3core.plan_run(model, mixture(parts), seed=seed, train_size=budget, **settings)
    scores = {}
    for palette in "ab":
        for test, offset in zip(TESTS, (6, -1, -2, -3), strict=True):
            said = pack(np.where(np.arange(100) < score + offset, YES, NO))
            scores[key := test + palette] = {"test_set": test, "palette": palette}
            scores[key] |= {"predictions": said, "metrics": {}}
            Path(f"runs/tests/{key}.json").write_bytes(Path("runs/tests/t.json").read_bytes())
    record = {"run": run.name, "config": run.identity(), "variant": run.variant, "curve": []}
    record |= {"base": run.train.base.name, "studies": [], "evaluations": scores}
    record |= {} if met else {"converged": False}
    write_record(f"runs/{run.name}.json", record)
    return record


def test_the_default_plan_has_the_released_mixtures_in_sixths():
    runs = d3core.plan_study(NAME, device="cpu").experiments["mixtures"]
    seeds = {}
    for run in runs:
        shares = {declared.name: share for declared, share in run.train.parts}
        seeds.setdefault("".join(str(6 * shares.get(s, 0)) for s in SETS), set()).add(run.seed)
    assert set(seeds) == {"132", "231", "222", "123", "141", "024", "042", "240", "420", "411"}
    assert all(its == {0, 1, 2, 3, 4} for its in seeds.values())
    assert {run.train_size for run in runs} == {8_333, 50_000}
    for model in ("mac", "vnmn", "vnmn-gt", "blind"):
        assert len({(run.recipe, run.data.scenes) for run in runs if run.model == model}) == 1


@given(st.tuples(*[st.integers(0, 99)] * 3).filter(any))
def test_parts_come_back_in_proportion(parts):
    found = parts_of(mixture(":".join(map(str, parts))))
    assert [Fraction(n, sum(found)) for n in found] == [Fraction(n, sum(parts)) for n in parts]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((NAME, "--mixtures", "1:2"), "as in 1:3:2"),
        ((NAME, "--mixtures", "0:0:0"), "as in 1:3:2"),
        ((NAME, "--mixtures", "two-attributes"), "has its own"),
        ((NAME, "--budgets", "1e5"), "whole numbers"),
        ((NAME, "--budgets", "0"), "a budget"),
        ((NAME, "--budgets", "9", "--train-size", "9"), "not both"),
        ((NAME, "--base", "2-hop-a"), "takes mixtures"),
        (("length", "--budgets", "9"), "belong to"),
    ],
)
def test_a_mistaken_plan_is_refused(d3, arguments, cause):
    d3.refuses("study", *arguments, "--dry-run", naming=[cause])


def test_the_claims_against_figures_worked_out_on_paper(d3):
    """Each triple is the simplest mixture, equal thirds and the most complex."""
    scores = {
        ("mac", 100): (20, 30, 40),  # mean 30, spread 10
        ("mac", 600): (74, 70, 72),  # 72, 2
        ("vnmn", 100): (53, 50, 47),  # 50, 3
        ("vnmn", 600): (60, 60, 60),
        ("vnmn-gt", 100): (55, 55, 55),
        ("vnmn-gt", 600): (80, 80, 80),
    }
    for (model, budget), triple in scores.items():
        for seed in (0, 1):
            for parts, score in zip(("4:2:0", "2:2:2", "0:2:4"), triple, strict=True):
                write_run(model, parts, budget, seed, score)
        write_run(model, "1:4:1", budget, 0, 10)
    write_run("mac", "2:2:2", 1200, 0, 90)  # on the growth curve, so not the large budget
    write_run("mac", "2:2:2", 600, 2, 10, lr=0.1)  # another recipe
    rows = [row for row in d3core.claims("runs") if row["seeds"]]
    effects = {}
    for row in (row for row in rows if row["contrast"].endswith("(3 mixtures of 100 or 600)")):
        effects.setdefault((row["claim"], row["model"]), []).append(row["effect"])
    assert effects == {
        ("C28", "vnmn"): [20],
        ("C29", "vnmn"): [-7],
        ("C30", "mac"): [12],
        ("C31", "mac"): [-8],
        ("C32", "mac"): [32],
        ("C32", "vnmn"): [7],
        ("C32", "vnmn-gt"): [25],
        ("C33", "vnmn-gt"): [5, 20, 15],
        ("C34", "mac"): [-20, 0],
        ("C34", "vnmn"): [0, 0],
        ("C35", "mac"): [10, 4],
        ("C35", "vnmn"): [3, 0],
    }
    assert [(r["effect"], r["seeds"], r["verdict"]) for r in rows if r["claim"] == "C28"] == [
        (15, 1, "inconclusive"),
        (20, 2, "reproduced"),
    ]
    simplest_is_best = [
        r for r in rows if (r["claim"], r["model"], r["seeds"]) == ("C34", "vnmn", 2)
    ]
    assert {(r["effect"], r["low"] < 0 < r["high"]) for r in simplest_is_best} == {(0, True)}


def test_a_few_seeds_of_one_more_mixture_take_no_row_away(d3):
    leads = {"4:2:0": (4, 10), "2:2:2": (4, 20), "0:2:4": (2, 0), "1:4:1": (1, 50)}
    for (parts, (seeds, lead)), budget in product(leads.items(), (100, 600)):
        for seed in range(seeds):
            write_run("mac", parts, budget, seed, 30)
            write_run("vnmn", parts, budget, seed, 30 + lead)
    rows = [row for row in d3core.claims("runs") if row["claim"] == "C28"]
    assert {row["seeds"]: row["effect"] for row in rows} == {1: 20, 2: 10, 4: 15}


@pytest.mark.parametrize("budgets", [(100, 600), (100, 300, 600)])
def test_leaving_out_missed_runs_keeps_the_budgets_and_the_mixtures(d3, budgets):
    """Every run of the small budget misses, and so does one of MAC's at the large."""
    for model, parts, budget, seed in product(
        ("mac", "vnmn"), ("4:2:0", "2:2:2"), budgets, range(3)
    ):
        write_run(model, parts, budget, seed, 70 if model == "mac" else 60, met=budget > 100)
    write_run("mac", "4:2:0", 600, 2, 10, met=False)
    write_run("mac", "2:2:2", 600, 2, 40)  # goes with its seed

    def rows(**options):
        return {row["claim"]: row for row in d3core.claims("runs", **options) if row["seeds"]}

    every, kept = rows(), rows(converged=True)
    assert (every["C30"]["effect"], every["C30"]["seeds"]) == (-5, 3)
    assert (kept["C30"]["effect"], kept["C30"]["seeds"]) == (10, 2)
    assert kept["C30"]["contrast"] == every["C30"]["contrast"]
    assert every.keys() - kept.keys() == {"C28", "C29", "C31", "C32"}


def test_a_mixture_whose_runs_all_miss_takes_no_other_out_with_it(d3):
    leads = {"4:2:0": 10, "2:2:2": 20, "4:1:1": 60}
    for (parts, lead), budget, seed in product(leads.items(), (100, 600), range(3)):
        write_run("mac", parts, budget, seed, 30 + lead, met=budget > 100)
        write_run("vnmn", parts, budget, seed, 30, met=budget > 100 and parts != "4:1:1")
    table = without_missed_runs(ledger_rows("runs"), ledger_rows("runs", converged=True)).frame
    (line,) = table.query("claim == 'C30'").to_dict("records")
    assert (line["missed"], line["with them"][:4], line["without"][:4]) == (3, "30.0", "15.0")
    assert line["without"].endswith("on 2 mixtures of 100 or 600")
    assert set(table.query("claim == 'C28'")["without"]) == {"no run left"}


def test_the_best_mixture_is_chosen_on_other_seeds_than_it_is_scored_on(d3):
    scores = {"4:2:0": [90, 30, 30], "2:2:2": [40, 50, 45, 10]}
    records = [
        write_run("mac", parts, 100, seed, score)
        for parts, by_seed in scores.items()
        for seed, score in enumerate(by_seed)
    ]
    simplest, thirds = pool = [str(mixture(parts)) for parts in scores]
    by_mixture = MixtureScores(records, Scorer(Path("runs")))
    assert by_mixture.choices(pool, 100) == {0: thirds, 1: simplest, 2: simplest}
    assert by_mixture.best(pool, 100, 100).interval().effect == pytest.approx((40 + 30 + 30) / 3)


def test_a_mixture_lies_at_the_weighted_mean_of_the_corners():
    parts = [(6, 0, 0), (0, 6, 0), (0, 0, 1), (2, 2, 2), (0, 2, 4)]
    cells = [{"model": "mac", "questions": 9, "score": 50.0}] * len(parts)
    figure = triangle(cells, parts, SETS)
    places = [(cell["x"], cell["y"]) for cell in figure.spec["data"]["values"]]
    assert places == [(0, 0), (0.5, 1), (1, 0), (0.5, 0.333), (0.833, 0.333)]
    assert all(name in figure.svg() for name in SETS)


def test_the_stored_runs_are_shown_with_their_scores_and_how_they_ended():
    plan = d3core.plan_study(NAME, device="cpu")
    study = d3core.compare_study(plan, runs=shipped("records"), max_minutes=0)
    rows = study.rows.query("metric == 'accuracy' and palette == 'b' and test_set in @TESTS")
    scores, report = rows.groupby(["model", "train_size", "train_set"]), MixtureComparison(study)
    shown = {
        (cell["model"], cell["questions"], str(mixture(cell["mixture"]))): cell["score"]
        for cell in report.cells()
    }
    assert shown == pytest.approx(scores["value"].mean().to_dict(), abs=0.01)
    met = report.competence().frame.set_index(["model", "questions"])["converged"]
    marks = [run["converged"] for run in study.records if run["config"]["model"] == "mac"]
    assert sum(int(count.split()[0]) for count in met["mac"]) == sum(marks)


def test_the_tables_and_the_growth_curve_follow_from_the_recorded_accuracies(d3):
    study = d3core.compare_study(NAME, scale="smoke", models="blind", steps=2, device="cpu")
    rows = study.rows.query("metric == 'accuracy' and palette == 'b' and test_set in @TESTS")
    scores = rows.groupby(["train_size", "train_set"])["value"].mean()
    summary = study.summary().frame.set_index("questions")
    assert list(summary.index) == [166, 1000]
    assert "converged" not in study.competence().frame
    for budget in summary.index:
        assert summary.loc[budget, "mean"] == pytest.approx(scores[budget].mean())
        assert summary.loc[budget, "spread"] == pytest.approx(scores[budget].std())
    points = study.growth().spec["data"]["values"]
    curve = {p["questions"]: p["accuracy"] for p in points if p["panel"] == "score"}
    assert list(curve) == [166, 500, 1000, 2000, 6000]
    assert curve[1000] == pytest.approx(scores[1000, str(mixture("2:2:2"))], abs=0.051)
