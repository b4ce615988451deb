import csv
import io
from pathlib import Path

import numpy as np
import pytest
from conftest import load
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import d3core
from d3core.analysis.contrasts import contrasts
from d3core.analysis.divergence import compounds_covered, divergence
from d3core.analysis.effects import Estimate, Interval, jackknife
from d3core.analysis.rules import overall, size, verdict
from d3core.analysis.scorer import Scorer
from d3core.analysis.verdicts import deciding, ledger_rows, undecided
from d3core.datasets.mixing import parse_mix
from d3core.datasets.photo_splits import DOWNLOADS
from d3core.pages.coverage import Case, coverage
from d3core.pages.ledger import coverages, measured, second_looks, without_missed_runs
from d3core.pages.shortcuts import split_gain
from d3core.questions.sets import built_in_sets
from d3core.questions.vocabulary import CLEVR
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


def write_run(model, mix, seed, predictions, shuffled=50.0, test="2-hop-ood", met=True, **settings):
    run = d3core.plan_run(model, mix, seed=seed, device="cpu", **settings)
    metrics = {"accuracy": 90.0, "accuracy_shuffled": shuffled}
    given = pack(numbers("answer", predictions))
    record = {"run": run.name, "config": run.identity(), "variant": run.variant, "base": BASE}
    record |= {"studies": [], "curve": []}
    record |= {"steps": 2500, "converged": met} if run.recipe.criterion else {}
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
    """For mac with D3 the seeds add (200 + 4)/6 = 34, and without it 4/6. The scenes' means are 1,
    2/3, 1/3 and 0 in the ratio 5:1:1:3, which adds 19.753. The sum is 54.420, with 54.420^2 /
    (34^2/2 + 0.667^2/2 + 19.753^2/99) = 5.087 degrees of freedom. There t is 3.1425, so the
    half-width is 23.18."""
    write_pair("mac", [50, 60, 70])
    write_pair("film", [80])
    write_pair("vnmn-gt", [50, 60, 70], shuffled=85.1)
    write_pair("blind", [50, 60, 70], shuffled=90.0)
    name, where = "1-Hop Full vs base", ["objects", "book", "2-hop-ood"]
    figures = ["60.0", "36.82", "83.18", "3"]
    assert d3("claims", "--runs", "runs", "--csv").out.startswith(
        "claim,contrast,model,vision,scale,test_set,paper_effect,effect,low,high,seeds,verdict,"
        "size,blind_effect,converged\n"
    )
    rows = {row[1]: row[2:] for row in ledger(d3, "C3") if row[0] == name}
    assert rows["mac"] == [*where, "34.8", *figures, "reproduced", "larger", "60.0", "6"]
    assert rows["film"] == [*where, "15.6", "80.0", "", "", "1", "inconclusive", "", "60.0", "2"]
    assert rows["vnmn-gt"] == [*where, "24.3", *figures, "inconclusive", "larger", "60.0", "6"]
    assert rows["blind"] == ["none", *where[1:], "", *figures, "inconclusive", "", "", ""]
    assert rows["vnmn"] == ["", "", "2-hop-ood", "24.3", "", "", "", "0", "not run", "", "", ""]
    effect, low, high = ledger(d3, "C17")[0][6:9]
    assert (effect, low) == ("-100.0", "-100.0")
    assert -100 < float(high) < -90


def test_the_summary_has_one_verdict_for_each_claim(d3):
    write_pair("mac", [50, 60, 70])
    write_pair("mac", [0], recipe="fixed")  # the same contrast with fewer seeds does not count
    write_pair("blind", [0, 0, 0])
    write_pair("film", [80])

    def summary():
        text = d3("claims", "--runs", "runs", "--summary", "--csv").out
        assert text.startswith("claim,statement,verdict\n")
        return {row["claim"]: row["verdict"] for row in csv.DictReader(io.StringIO(text))}

    assert list(summary()) == [f"C{n}" for n in range(1, 49)]
    assert {c for c, v in summary().items() if v != "not run"} == {"C3", "C17"}
    assert summary()["C3"] == "reproduced"
    write_pair("sepstem-gt", [0] * 5)
    assert summary()["C3"] == "mixed"


@pytest.mark.parametrize("other", [{"steps": 625}, {"lr": 0.1}, {"vision": "scene"}])
@pytest.mark.parametrize("order", [list, reversed])
def test_of_two_rows_with_as_many_seeds_the_standard_one_decides(d3, other, order):
    write_pair("mac", [60] * 3)
    write_pair("mac", [10] * 3, **other)
    write_run("mac", BASE, 3, ["3"] * 100, **other)  # more runs, but no more seeds
    rows = [row for row in ledger_rows("runs") if row.contrast.claim == "C3" and row.runs]
    assert len(rows) == 2
    assert [row.interval.effect for row in deciding(order(rows))] == [pytest.approx(60)]


def test_a_run_that_missed_its_criterion_stays_and_can_be_left_out(d3):
    write_pair("mac", [60, 60, 60])
    write_run("mac", FULL, 2, ["no"] * 100, met=False)

    def figures(*flags):
        rows = csv.DictReader(io.StringIO(d3("claims", "--runs", "runs", "--csv", *flags).out))
        (row,) = (row for row in rows if (row["claim"], row["model"]) == ("C3", "mac"))
        return row["effect"], row["seeds"], row["converged"]

    assert (figures(), figures("--converged")) == (("40.0", "3", "5"), ("60.0", "2", "5"))
    for vision in ("scene", "resnet"):  # the same contrast, which must not be taken for it
        write_pair("mac", [10, 10, 10], vision=vision)
    both = without_missed_runs(ledger_rows("runs"), ledger_rows("runs", converged=True))
    line = both.frame.set_index("claim").loc["C3"]
    assert (line["missed"], line["with them"][:4], line["without"][:4]) == (1, "40.0", "60.0")


def test_only_an_undecided_row_with_its_first_seeds_awaits_a_second_look(d3):
    write_pair("mac", [0, 0, 0, 0, 90])
    write_pair("film", [60] * 5)
    write_pair("vnmn-gt", [0, 0, 90])

    def looks():
        twice, waiting = second_looks(c3(ledger_rows("runs")), c3(undecided("runs")))
        return twice, [row.contrast.model for row in waiting]

    def c3(rows):
        return [row for row in rows if row.contrast.claim == "C3"]

    assert looks() == (0, ["mac"])
    write_pair("mac", [0] * 4 + [90] * 5)  # its second look is unfinished, whatever it shows so far
    assert [r.verdict for r in c3(ledger_rows("runs")) if r.contrast.model == "mac"] == [
        "reproduced"
    ]
    assert looks() == (0, ["mac"])
    write_pair("mac", [0] * 9 + [90])
    assert looks() == (1, [])


def test_the_earlier_recipe_is_known_whether_or_not_a_record_names_it(d3):
    write_pair("mac", [10, 20, 30], recipe="fixed")
    for path in Path("runs").glob("*.json"):
        if load(path, "config")["seed"]:
            write_record(path, load(path) | {"variant": ""})
    write_pair("mac", [90])
    assert {(row[0], row[6], row[9]) for row in ledger(d3, "C3") if row[1] == "mac"} == {
        ("1-Hop Full vs base (recipe=fixed)", "20.0", "3"),
        ("1-Hop Full vs base", "90.0", "1"),
    }


def test_bests_are_chosen_on_other_seeds(d3):
    """`all` is best on the whole only by seed 0's luck. So seed 0 takes the usual sample and
    scores 50; the others take `all`, and score 40."""
    write_test(["yes"] * 100)
    ways = [("mgn-fixed", {}, [50, 50, 50]), ("mgn-fixed", {"pretraining": "all"}, [90, 40, 40])]
    ways += [("mgn-e2e", {}, [10, 10, 10]), ("mgn-e2e", {"finetuning": 1}, [20, 20, 20])]
    for model, settings, rights in ways:
        for seed, right in enumerate(rights):
            said = ["yes"] * right + ["no"] * (100 - right)
            write_run(model, "clevr", seed, said, test="closure", **settings)
    (row,) = ledger(d3, "C46")
    assert float(row[6]) == pytest.approx(130 / 3 - 20, abs=0.01)


@pytest.mark.parametrize(("usual", "other", "effect"), [(10, 5, 60), (5, 10, 60), (5, 4, 40)])
def test_a_setting_competes_for_best_once_it_has_had_its_first_look(d3, usual, other, effect):
    """Another row's second look may give one setting more seeds than its rivals."""
    write_test(["yes"] * 100)
    ways = [("mgn-fixed", {}, 50, usual), ("mgn-fixed", {"pretraining": "all"}, 70, other)]
    for model, settings, right, seeds in [*ways, ("mgn-e2e", {}, 10, 5)]:
        for seed in range(seeds):
            said = ["yes"] * right + ["no"] * (100 - right)
            write_run(model, "clevr", seed, said, test="closure", **settings)
    (row,) = [row for row in d3core.claims("runs") if row["claim"] == "C46"]
    assert (row["effect"], row["seeds"]) == (effect, 5)


def test_runs_of_different_recipes_are_never_set_against_each_other(d3):
    write_pair("mac", [10, 10], steps=7, train_size=99)
    write_run("mac", BASE, 0, ["no"] * 100)
    write_run("mac", FULL, 0, ["yes"] * 100, lr=0.1)
    (row,) = [row for row in ledger(d3, "C3") if row[1] == "mac"]
    assert (row[0], row[6]) == ("1-Hop Full vs base (steps=7 train_size=99)", "10.0")
    Path("runs/tests/t.json").unlink()
    d3.refuses("claims", "--runs", "runs", naming=["t.json", "missing"])


def test_a_model_that_was_not_trained_stands_beside_every_seed_and_amount_of_training(d3):
    """It gets the first 50 questions right. The seeds gain 0, 10 and 20, which adds (200 + 4)/6 =
    34. The scenes' mean gains are 2/3, 1/3 and 0 in the ratio 1:1:8, which adds 4.602. The sum is
    38.602, with 2.577 degrees of freedom."""
    write_test(["yes"] * 100)

    def write(model, seed, right, **settings):
        write_run(model, BASE, seed, ["yes"] * right + ["no"] * (100 - right), **settings)

    write("vlm-as-is", 0, 50)
    write("vlm", 0, 45)
    write("vlm", 0, 99, backbone="another/model")
    for seed, right in enumerate([50, 60, 70]):
        write("vlm", seed, right, steps=7, train_size=99)
    rows = {row[0].removeprefix("base vs no fine-tuning "): row[6:10] for row in ledger(d3, "C21")}
    assert rows.pop("(few)") == ["-5.0", "", "", "1"]
    (longer,) = rows.values()
    half = stats.t.ppf(0.9875, 2.577) * 38.602**0.5
    assert list(map(float, longer)) == pytest.approx([10, 10 - half, 10 + half, 3], abs=0.03)


def test_the_books_ledger_tells_front_ends_apart(d3):
    write_pair("mac", [50])
    write_pair("mac", [20], vision="resnet")
    write_pair("film", [80])
    frame = measured(ledger_rows("runs")).frame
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
        (-1, 2, 1, 1.5, "inconclusive"),
        (-1, 2, 1, 2.5, "contradicted"),
        (-1, 2, 1, None, "contradicted"),
        (-2, 9, -1, None, "contradicted"),
        (-1, 3.1, 1, None, "inconclusive"),
        (-1, 9, 1, 30, "inconclusive"),
        (-3, 3, 0, None, "reproduced"),
        (1, 4, 0, None, "inconclusive"),
        (-9, -3.1, 0, None, "contradicted"),
    ],
)
def test_the_rule(low, high, sign, paper, expected):
    assert verdict(Interval((low + high) / 2, low, high, 3), sign, paper) == expected


@pytest.mark.parametrize(
    ("low", "high", "sign", "paper", "expected"),
    [
        (5, 15, 1, 14, "as published"),
        (5, 15, 1, 16, "smaller"),
        (5, 15, 1, 4, "larger"),
        (-30, -20, 1, 4, "smaller"),
        (-30, -20, -1, -4, "larger"),
        (15, 25, 0, -0.2, "larger"),
        (5, 15, 1, None, ""),
    ],
)
def test_the_rule_on_size(low, high, sign, paper, expected):
    assert size(Interval((low + high) / 2, low, high, 5), sign, paper) == expected


@pytest.mark.parametrize(
    ("rows", "expected"),
    [("rrc", "mixed"), ("rinn", "reproduced"), ("rii", "inconclusive"), ("ci", "contradicted"),
     ("i", "inconclusive"), ("nn", "not run")],
)  # fmt: skip
def test_the_rule_for_a_claim(rows, expected):
    names = {name[0]: name for name in ("reproduced", "contradicted", "inconclusive", "not run")}
    assert overall([names[letter] for letter in rows]) == expected


def arm(name, values):
    """Scores that do not depend on the test's scenes."""
    return Estimate.of({seed: np.full(101, float(v)) for seed, v in enumerate(values)}, name)


def test_independent_arms_get_welchs_interval_and_one_arm_is_paired():
    one, other = [10, 50, 90, 30, 70], [20, 45, 80]
    ours = (arm("a", one) - arm("b", other)).interval()
    theirs = stats.ttest_ind(one, other, equal_var=False).confidence_interval(0.975)
    assert (ours.low, ours.high) == pytest.approx(tuple(theirs), rel=0.002)
    paired = (arm("a", one) - arm("a", np.subtract(one, 5))).interval()
    assert 3 < paired.low < 5 < paired.high < 7


SCORES = st.lists(st.sampled_from([0, 0.5, 56, 99.5, 100]), min_size=2, max_size=10)


@given(SCORES, SCORES)
def test_an_interval_has_some_width_and_keeps_to_what_is_possible(one, other):
    alone, difference = arm("a", one), arm("a", one) - arm("b", other)
    for estimate, least, most in [
        (alone, 0, 100),
        (difference, -100, 100),
        (alone.less(100), -100, 0),
    ]:
        found = estimate.interval()
        assert least <= found.low <= found.effect <= found.high <= most
        assert found.high - found.low > 0.5


def test_the_second_look_keeps_95_percent_on_the_spreads_of_the_stored_runs():
    covered = coverages(ledger_rows())
    assert len(covered) > 100
    assert np.mean(covered) >= 95


def test_the_simulation_shows_a_rare_peak_that_seeds_miss():
    """Five seeds all miss a peak of one in ten 59% of the time."""
    case = Case({"peaked": [50] * 9 + [100], "flat": [-10]}, sign=1)
    assert coverage([case], np.random.default_rng(0), 2000) == [pytest.approx(41, abs=4)]


@pytest.mark.parametrize(("shared", "held"), [("peaked", 65), ("flat", 41), ("neither", 41)])
def test_the_simulation_gives_a_decided_row_the_seeds_of_an_arm_that_it_shares(shared, held):
    """Ten seeds all miss the peak 35% of the time."""
    decided = Case({"peaked": [50] * 9 + [100], "flat": [-10]}, sign=1)
    undecided = Case({shared: [0], "wide": np.linspace(-50, 50, 99)}, sign=1)
    found, _ = coverage([decided, undecided], np.random.default_rng(0), 2000)
    assert found == pytest.approx(held, abs=4)


@pytest.mark.parametrize(
    ("seeds", "by_seed", "by_scene"), [(3, 0.1, 0), (3, 0, 0.3), (3, 0.03, 0.3), (8, 0.1, 0.3)]
)
def test_intervals_cover_the_true_effect(seeds, by_seed, by_scene):
    """The second model is right 60% of the time, give or take the seed and the scene."""
    random, scenes, covered, widths = np.random.default_rng(0), np.arange(1000) // 5, [], []
    everything = np.ones(1000, bool)

    def runs(chances):
        hits = random.random((seeds, 1000)) < chances
        by_seed = {seed: jackknife(row, everything, scenes) for seed, row in enumerate(hits)}
        return Estimate.of(by_seed, arm=object())

    for _ in range(600):
        chances = 0.6 + random.uniform(-by_seed, by_seed, (seeds, 1))
        chances = chances + random.uniform(-by_scene, by_scene, 200)[scenes]
        found = (runs(chances) - runs(0.4)).interval()
        covered.append(found.low <= 20 <= found.high)
        widths.append((found.effect - 20, found.high - found.low))
    errors, widths = np.transpose(widths)
    assert np.mean(covered) >= 0.95
    assert np.median(widths) < 3 * 2 * 1.96 * errors.std()


def test_every_claim_is_declared_with_the_papers_effect():
    assert list(dict.fromkeys(c.claim for c in contrasts())) == [f"C{n}" for n in range(1, 49)]
    effects, on_photographs = {}, {}
    for study in DOWNLOADS:
        runs = d3core.plan_study(study, device="cpu").runs
        on_photographs[study] = {run.identity()["train_set"] for run in runs}
    for c in contrasts():
        effects.setdefault((c.claim, c.model), []).append(c.paper)
        assert c.paper is None or c.sign == (np.sign(c.paper) if c.sign else abs(c.paper) >= 1)
        for side in c.sides:
            if not side.palette:  # on photographs
                study = "gqa" if side.train.startswith("gqa") else "tallyqa"
                assert side.train in on_photographs[study]
                assert side.test in (*(kind := DOWNLOADS[study]).usual_tests, *kind.splits)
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
    scorer = Scorer(Path("absent"), Path("runs"))

    def gain(model, **scoring):
        after, before = (
            scorer.estimate(runs[model, m], "2-hop-ood", **scoring) for m in (FULL, BASE)
        )
        return after - before

    for mix, shuffled in {BASE: 15, FULL: 40}.items():
        runs["mac", mix][0]["evaluations"]["t"]["metrics"]["accuracy_shuffled"] = shuffled
    parts = [part.interval().effect for part in split_gain(gain, "mac").values()]
    assert parts == pytest.approx([25, 45])
    assert gain("mac", metric="repaired").interval().effect == pytest.approx(30)
    assert gain("mac", among=["filter_color"]).interval().effect == pytest.approx(100)
    assert gain("mac", redundant=False).interval().effect == pytest.approx(50)
    assert not gain("mac", among=["relate"])


def test_a_failed_program_earns_the_chance_of_a_guess(d3):
    write_test(["yes", "red", "2", "2"])
    run = write_run("nsvqa", BASE, 0, ["<NULL>", "<NULL>", "2", "3"])
    found = Scorer(Path("runs")).estimate([run], "2-hop-ood", metric="guessed")
    assert found.interval().effect == pytest.approx(100 * (1 / 2 + 1 / 8 + 1) / 4)


def test_marking_agrees_with_the_recorded_metrics(smoke_runs):
    scorer = Scorer(smoke_runs)
    for record in map(load, smoke_runs.glob("*.json")):
        for scores in record["evaluations"].values():
            for metric in ("accuracy", "wrong_type", "accuracy_shuffled", "accuracy_masked"):
                found = scorer.estimate([record], scores["test_set"], scores["palette"], metric)
                assert found.interval().effect == pytest.approx(scores["metrics"][metric])


def test_divergence():
    def programs(*texts):
        return np.array([numbers("program", f"{text} scene".split()) for text in texts])

    red, cube = "filter_color[red]", "filter_shape[cube]"
    biased, swapped = (
        programs(f"count {red}", f"exist {cube}"),
        programs(f"count {cube}", f"exist {red}"),
    )
    assert compounds_covered(biased[:1], np.vstack([biased, biased[1:], biased[1:]])) == 25
    assert divergence(biased, biased) == pytest.approx((0, 0))
    assert divergence(biased, swapped) == pytest.approx((0, 1))
    # Each of the test's two pairs is a quarter of training: 1 - 2 x 0.25^0.1 x 0.5^0.9.
    assert divergence(np.vstack([biased, swapped]), swapped) == pytest.approx(
        (0, 0.066967), abs=1e-6
    )
