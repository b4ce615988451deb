import csv
import io
from pathlib import Path

import numpy as np
import pytest
from conftest import load

import d3core
from d3core.analysis.contrasts import contrasts
from d3core.analysis.divergence import divergence
from d3core.analysis.effects import Estimate, Interval, jackknife
from d3core.analysis.ledger import measured
from d3core.analysis.marking import Marker
from d3core.analysis.shortcuts import split_gain
from d3core.analysis.verdicts import verdict
from d3core.datasets.mixing import parse_mix
from d3core.questions.sets import built_in_sets
from d3core.questions.vocabulary import CLEVR
from d3core.studies.photos.selection import TESTS
from d3core.studies.records import pack, write_record

BASE, FULL = "2-hop-a", "2-hop-a+1-hop-full@0.3"


def numbers(kind, names):
    return np.array([getattr(CLEVR, kind).numbers[name] for name in names])


def write_test(answers, first_tokens=None, redundant=None):
    """A test in which each question has a scene of its own."""
    count = len(answers)
    columns = {
        "scene_rows": np.arange(count),
        "programs": numbers("program", first_tokens or ["count"] * count),
        "answers": numbers("answer", answers),
        "redundant": np.array(redundant or [0] * count),
        "families": np.zeros(count),
    }
    for key in ("own", "t"):
        write_record(f"runs/tests/{key}.json", {k: pack(values) for k, values in columns.items()})


def write_run(model, mix, seed, predictions, shuffled=50.0, test="2-hop-ood", **settings):
    run = d3core.plan_run(model, mix, seed=seed, device="cpu", **settings)
    metrics = {"accuracy": 90.0, "accuracy_shuffled": shuffled}
    given = pack(numbers("answer", predictions))
    record = {"run": run.name, "config": run.identity(), "variant": run.variant, "base": BASE}
    record |= {"studies": [], "curve": []}
    record["evaluations"] = {
        "own": {"test_set": BASE, "palette": "a", "metrics": metrics, "predictions": given},
        "t": {"test_set": test, "palette": "b", "metrics": {}, "predictions": given},
    }
    write_record(f"runs/{run.name}.json", record)
    return record


def write_pair(model, rights, **settings):
    """With D3, each seed gets its first so many of 100 questions right; without, it says "3"."""
    write_test(["yes"] * 100)
    for seed, right in enumerate(rights):
        write_run(model, BASE, seed, ["3"] * 100, **settings)
        write_run(model, FULL, seed, ["yes"] * right + ["no"] * (100 - right), **settings)


def ledger(d3, claim):
    rows = csv.DictReader(io.StringIO(d3("claims", "--runs", "runs", "--csv").out))
    return [list(row.values())[1:] for row in rows if row["claim"] == claim]


def test_a_small_ledger_against_figures_worked_out_on_paper(d3):
    """For mac the seeds' variance of the mean is 100/3, with t = 4.3027. The scenes' means are 1,
    2/3, 1/3 and 0 in the ratio 5:1:1:3, which gives 19.753, with t = 1.9842. So the half-width is
    the root of 617.09 + 77.77, or 26.36."""
    write_pair("mac", [50, 60, 70])
    write_pair("film", [80])
    write_pair("vnmn-gt", [50, 60, 70], shuffled=85.1)
    write_pair("blind", [50, 60, 70], shuffled=90.0)
    write_run("mac", FULL, 3, ["yes"] * 100)  # a seed that the base set lacks
    name, where = "1-Hop Full vs base", ["objects", "book", "2-hop-ood"]
    figures = ["60.0", "33.64", "86.36", "3"]
    assert d3("claims", "--runs", "runs", "--csv").out.startswith(
        "claim,contrast,model,vision,scale,test_set,paper_effect,effect,low,high,seeds,verdict\n"
    )
    rows = {row[1]: row for row in ledger(d3, "C3")}
    assert rows["mac"] == [name, "mac", *where, "34.8", *figures, "reproduced"]
    assert rows["film"] == [name, "film", *where, "15.6", "80.0", "", "", "1", "inconclusive"]
    assert rows["vnmn-gt"] == [name, "vnmn-gt", *where, "24.3", *figures, "inconclusive"]
    assert rows["blind"] == [name, "blind", "none", *where[1:], "", *figures, "inconclusive"]
    assert rows["vnmn"] == [name, "vnmn", "", "", "2-hop-ood", "24.3", "", "", "", "0", "not run"]
    assert ledger(d3, "C17")[0][5:] == ["-39.0", "-100.0", "-100.0", "-100.0", "3", "reproduced"]


def test_runs_of_different_recipes_are_never_set_against_each_other(d3):
    write_pair("mac", [10, 10], steps=7, train_size=99)
    write_run("mac", BASE, 0, ["no"] * 100)
    write_run("mac", FULL, 0, ["yes"] * 100, lr=0.1)
    (row,) = [row for row in ledger(d3, "C3") if row[1] == "mac"]
    assert (row[0], row[6]) == ("1-Hop Full vs base (steps=7 train_size=99)", "10.0")
    Path("runs/tests/t.json").unlink()
    d3.refuses("claims", "--runs", "runs", naming=["t.json", "missing"])


def test_the_books_ledger_tells_front_ends_apart(d3):
    write_pair("mac", [50])
    write_pair("mac", [20], vision="resnet")
    write_pair("film", [80])
    frame = measured(d3core.claims("runs")).frame
    assert set(frame[frame["claim"] == "C3"][["model", "ours"]].itertuples(index=False)) == {
        ("mac (objects)", "50.0"),
        ("mac (resnet)", "20.0"),
        ("film", "80.0"),
    }


def test_a_way_of_training_is_set_against_the_run_that_differs_in_it_alone(d3):
    write_test(["yes"] * 100)
    ways = {90: {}, 70: {"curriculum": True}, 50: {"steps": 9}, 10: {"steps": 8, "lr": 0.1}}
    for right, settings in ways.items():
        said = ["yes"] * right + ["no"] * (100 - right)
        write_run("mac", "two-attributes+0-hop@0.3", 0, said, test="two-attributes-ood", **settings)

    def measured(claim):
        return [(row[0], row[5], row[6]) for row in ledger(d3, claim) if row[6]]

    assert measured("C38") == [("shuffled vs curriculum (curriculum)", "", "20.0")]
    assert measured("C39") == [("long vs short training (steps=9)", "", "40.0")]


def test_samples_of_programs_are_set_against_each_other_and_captions_against_100(d3):
    write_test(["yes"] * 100)
    ways = {90: {"pretraining": "all"}, 60: {}, 50: {"pretraining": 9}, 10: {"finetuning": 1}}
    for right, settings in ways.items():
        said = ["yes"] * right + ["no"] * (100 - right)
        write_run("mgn-fixed", "clevr", 0, said, test="closure", **settings)
    write_run("nsvqa", "clevr", 0, ["yes"] * 100, test="closure")
    write_run("mgn-captions", "captions", 0, said, test="captions-2")

    def measured(claim):
        return [(row[4], row[6]) for row in ledger(d3, claim) if row[6]]

    assert measured("C44") == [("closure", "30.0")]
    assert measured("C47") == [("closure", "-40.0")]
    assert measured("C48") == [("captions-2", "-90.0")]


@pytest.mark.parametrize(
    ("low", "high", "sign", "paper", "expected"),
    [
        (0.1, 2, 1, 30, "reproduced"),
        (-9, -0.1, -1, None, "reproduced"),
        (-9, -0.1, 1, None, "contradicted"),
        (-1, 2, 1, 30, "contradicted"),
        (-1, 2, 1, 2.5, "inconclusive"),
        (-1, 2, 1, None, "inconclusive"),
        (-1, 9, 1, 30, "inconclusive"),
        (-3, 3, 0, None, "reproduced"),
        (1, 4, 0, None, "inconclusive"),
        (-9, -3.1, 0, None, "contradicted"),
    ],
)
def test_the_rule(low, high, sign, paper, expected):
    assert verdict(Interval((low + high) / 2, low, high, 3), sign, paper) == expected


@pytest.mark.parametrize(
    ("seeds", "by_seed", "by_scene"), [(3, 0.1, 0), (3, 0, 0.3), (3, 0.03, 0.3), (8, 0.1, 0.3)]
)
def test_intervals_cover_the_true_effect(seeds, by_seed, by_scene):
    """The second model is right 60% of the time, give or take the seed and the scene."""
    random, scenes, covered, widths = np.random.default_rng(0), np.arange(1000) // 5, [], []
    everything = np.ones(1000, bool)

    def runs(chances):
        hits = random.random((seeds, 1000)) < chances
        return Estimate({seed: jackknife(row, everything, scenes) for seed, row in enumerate(hits)})

    for _ in range(600):
        chances = 0.6 + random.uniform(-by_seed, by_seed, (seeds, 1))
        chances = chances + random.uniform(-by_scene, by_scene, 200)[scenes]
        found = (runs(chances) - runs(0.4)).interval()
        covered.append(found.low <= 20 <= found.high)
        widths.append((found.effect - 20, found.high - found.low))
    errors, widths = np.transpose(widths)
    assert np.mean(covered) >= 0.92
    assert np.median(widths) < 3 * 2 * 1.96 * errors.std()


def test_every_claim_is_declared_with_the_papers_effect():
    assert list(dict.fromkeys(c.claim for c in contrasts())) == [f"C{n}" for n in range(1, 49)]
    effects, on_photographs = {}, {}
    for study in TESTS:
        runs = d3core.plan_study(study, device="cpu").runs
        on_photographs[study] = {run.identity()["train_set"] for run in runs}
    for c in contrasts():
        effects.setdefault((c.claim, c.model), []).append(c.paper)
        assert c.paper is None or c.sign == (np.sign(c.paper) if c.sign else abs(c.paper) >= 1)
        for side in c.sides:
            if not side.palette:  # on photographs
                study = "gqa" if side.train.startswith("gqa") else "tallyqa"
                assert side.train in on_photographs[study]
                assert side.test in TESTS[study]
                continue
            assert str(parse_mix(side.train)) == side.train
            assert side.test in built_in_sets()
            assert all(any(t.startswith(s) for t in CLEVR.program.names) for s in side.among)
    assert effects["C1", "film"] == [30.64]
    assert effects["C9", "sepstem"] == [14.7]
    assert effects["C18", "vnmn"] == [10.1, 2.5]
    assert effects["C19", "gpt2"] == [16.2, 36.0, 24.0, -0.2]
    assert effects["C20", "nsvqa"][-2:] == [-0.77, 83.36]
    assert effects["C37", "vnmn-gt"] == [2.59, 6.57, 7.84, 9.97]


def test_subsets_and_the_parts_of_a_gain(d3):
    answers = ["yes", "yes", "no", "2", "2", "2", "1", "0", "0", "3"]
    tokens = ["filter_color[red]"] * 4 + ["filter_shape[cube]"] * 6
    write_test(answers, tokens, redundant=[1] * 8 + [0] * 2)
    given = {
        ("blind", BASE): "1 1 1 2 2 2 2 2 2 2",  # 3 right; 5 with guesses of the right type
        ("blind", FULL): "yes 1 1 2 2 2 2 2 2 2",  # 4; 5
        ("mac", BASE): "1 1 1 no no 2 1 2 2 2",  # 2; 6
        ("mac", FULL): "yes yes no 2 2 2 1 0 0 2",  # 9; 9
    }
    runs = {key: [write_run(*key, 0, text.split())] for key, text in given.items()}
    marker = Marker(Path("absent"), Path("runs"))

    def gain(model, **marking):
        after, before = (
            marker.estimate(runs[model, m], "2-hop-ood", **marking) for m in (FULL, BASE)
        )
        return after - before

    parts = [part.interval().effect for part in split_gain(gain, "mac").values()]
    assert parts == pytest.approx([10, 30, 30])
    assert gain("mac", among=["filter_color"]).interval().effect == pytest.approx(100)
    assert gain("mac", redundant=False).interval().effect == pytest.approx(50)
    assert not gain("mac", among=["relate"]).by_seed


def test_marking_agrees_with_the_recorded_metrics(smoke_runs):
    marker = Marker(smoke_runs)
    for record in map(load, smoke_runs.glob("*.json")):
        for scores in record["evaluations"].values():
            for metric in ("accuracy", "wrong_type"):
                found = marker.estimate([record], scores["test_set"], scores["palette"], metric)
                assert found.interval().effect == pytest.approx(scores["metrics"][metric])


def test_divergence():
    def programs(*texts):
        return np.array([numbers("program", f"{text} scene".split()) for text in texts])

    red, cube = "filter_color[red]", "filter_shape[cube]"
    biased, swapped = (
        programs(f"count {red}", f"exist {cube}"),
        programs(f"count {cube}", f"exist {red}"),
    )
    assert divergence(biased, biased) == pytest.approx((0, 0))
    assert divergence(biased, swapped) == pytest.approx((0, 1))
    # Each of the test's two pairs is a quarter of training: 1 - 2 x 0.25^0.1 x 0.5^0.9.
    assert divergence(np.vstack([biased, swapped]), swapped) == pytest.approx(
        (0, 0.066967), abs=1e-6
    )
