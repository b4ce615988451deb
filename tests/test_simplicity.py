"""The crossed design of the chapter on simplicity, against the records' own accuracies."""

import re

import numpy as np
import pytest
from scipy import stats

import d3core
from d3core.analysis.display import LEFT_OUT
from d3core.pages import simplicity
from d3core.studies.records import shipped

ANY = ["0-hop", "1-hop-full", "2-hop-full", "3-hop-full"]
SAME = ["0-hop-a", "1-hop-a", "", "3-hop-a"]


def stored(**given):
    return d3core.compare_study("simplicity", runs=shipped("records"), max_minutes=0, **given)


@pytest.fixture(scope="module")
def study():
    return stored()


def seeds(study, added, share=0.3, metric="accuracy", test="2-hop-ood"):
    mix = f"2-hop-a+{added}@{share}" if added else "2-hop-a"
    chosen = {"model": "mac", "train_set": mix, "test_set": test, "palette": "b", "metric": metric}
    values = study.rows[(study.rows[list(chosen)] == chosen).all(axis=1)]["value"].to_numpy()
    assert len(values) == 5
    return values


def figures(text):
    return [float(number) for number in re.findall(r"-?\d+\.\d", text)]


def test_each_cell_of_the_grid_has_its_own_length_and_words(study):
    grid = simplicity.grid(study).set_index("hops")
    assert grid.loc[2, "same bias"] == "the base set"
    cells = {
        (0, "any words"): "0-hop",
        (3, "same bias"): "3-hop-a",
        (1, "opposite bias"): "1-hop-b",
    }
    for place, added in cells.items():
        gain = seeds(study, added).mean() - seeds(study, "").mean()
        assert figures(grid.loc[place])[0] == pytest.approx(gain, abs=0.06)


def test_a_factors_effect_is_a_mean_over_the_other_factor(study):
    lines = simplicity.factors(study).set_index(["test", "contrast"])

    def effect(first, second, **where):
        return np.mean([seeds(study, added, **where) for added in first]) - np.mean(
            [seeds(study, added, **where) for added in second]
        )

    words = lines.loc["2-hop-ood", "any words, less the same bias"]
    whole, shuffled = effect(ANY, SAME), effect(ANY, SAME, metric="accuracy_shuffled")
    assert figures(words["effect"])[0] == pytest.approx(whole, abs=0.06)
    assert figures(words["needs the picture"])[0] == pytest.approx(whole - shuffled, abs=0.06)
    three, one = ([f"{hops}-hop-{kind}" for kind in ("a", "b", "full")] for hops in (3, 1))
    length = figures(lines.loc["3-hop-ood", "three hops, less one"]["effect"])[0]
    assert length == pytest.approx(effect(three, one, test="3-hop-ood"), abs=0.06)


def test_a_factors_interval_is_that_of_a_mean_and_not_of_a_sum(study):
    _, low, high = figures(
        simplicity.factors(study).set_index(["test", "contrast"])["effect"][
            "2-hop-ood", "any words, less the same bias"
        ]
    )
    variances = np.array([stats.sem(seeds(study, added)) ** 2 for added in ANY + SAME]) / 4**2
    degrees = variances.sum() ** 2 / (variances**2 / 4).sum()
    from_seeds = stats.t.ppf(1 - 0.025 / 2, degrees) * np.sqrt(variances.sum())
    assert 0.95 * from_seeds < (high - low) / 2 < 1.5 * from_seeds  # the scenes add a little


def test_a_matched_mix_is_set_against_the_papers(study):
    side = study.sides["equal-divergence"]
    lines = simplicity.against_one_hop(side).set_index("added")
    assert list(lines.index) == ["+8% 2-hop-full", "+5% 3-hop-full"]
    expected = seeds(side, "3-hop-full", 0.05).mean() - seeds(side, "1-hop-full").mean()
    found = figures(lines.loc["+5% 3-hop-full", "2-hop-ood"])[0]
    assert found == pytest.approx(expected, abs=0.06)


def test_a_part_of_the_design_has_no_grid():
    part = stored(d3_sets="1-hop-full,3-hop-full")
    assert simplicity.grid(part).data == simplicity.factors(part).data == LEFT_OUT
    assert len(simplicity.table(part)) == 2
