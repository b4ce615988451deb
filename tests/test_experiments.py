"""Side experiments: how they are planned, trained and shown."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from conftest import load
from tiny import fresh, mixed

import d3core
from d3core.datasets.mixing import mixed_in, parse_mix
from d3core.pages import breakdowns, design_choices, length
from d3core.questions.vocabulary import CLEVR
from d3core.studies.evaluation import questions_of
from d3core.studies.records import shipped, unpack
from d3core.studies.scales import load_scale
from d3core.studies.study_files import chapters
from d3core.training import trainer
from d3core.training.recipes import Recipe

PAIRS, PAIRS_D3 = "two-attributes", "two-attributes+0-hop@0.3"


def planned(name, **given):
    study = d3core.plan_study(name, scale="smoke", device="cpu", **given)
    assert {run.name for runs in study.experiments.values() for run in runs} == {
        run.name for run in study.runs
    }
    return {
        label: {(run.model, str(run.train), run.variant) for run in runs}
        for label, runs in study.experiments.items()
    }


def stored(name):
    return d3core.compare_study(name, runs=shipped("records"), max_minutes=0)


def first_seed(model, mix, **settings):
    name = d3core.plan_run(model, mix, seed=0, device="cpu", **settings).name
    return load(shipped("records") / f"{name}.json")


def hits(study, record, test):
    """Marked against questions generated afresh, not against the stored test."""
    test_set = study.test_set(test)
    return (
        unpack(record["evaluations"][test_set.key]["predictions"]) == questions_of(test_set).answers
    )


@pytest.mark.parametrize(
    "given", [{"models": "mac"}, {"base": "1-hop-a"}, {"d3_sets": "0-hop"}, {"tests": "0-hop"}]
)
def test_choosing_models_or_sets_asks_for_that_grid_alone(given):
    assert list(planned("length", **given)) == ["headline"]


def test_a_fraction_reaches_every_experiment_but_those_on_fractions():
    plan = planned("length", fraction=0.5)
    shares = {label: {mix.partition("@")[2] for _, mix, _ in runs} for label, runs in plan.items()}
    assert shares["headline"] == shares["sets"] == shares["other-models"] == {"", "0.5"}
    assert shares["fractions"] > shares["ninety"] == {"", "0.3", "0.9"}


@pytest.mark.parametrize(
    ("given", "front_ends"),
    [
        ({}, {"objects", "resnet"}),
        ({"vision": "scene"}, {"scene"}),
        ({"scale": "smoke"}, {"objects"}),
        ({"models": "mac"}, {"objects"}),
    ],
)
@pytest.mark.parametrize("name", ["attribute_composition", "length"])
def test_only_the_default_study_tries_another_front_end(name, given, front_ends):
    study = d3core.plan_study(name, device="cpu", **given)
    assert {run.vision for run in study.runs} - {"none"} == front_ends


def test_other_models_or_sets_train_to_the_criterion_unless_the_recipe_is_named():
    def converges(name, **given):
        return bool(d3core.plan_study(name, device="cpu", **given).runs[0].recipe.criterion)

    for name in ("length", "complexity_distribution"):
        assert converges(name, models="mac")
        assert converges(name, recipe="converge")
        assert not converges(name, models="mac", recipe="fixed")


def test_an_awaited_experiment_is_planned_but_a_notebook_does_not_train_it(monkeypatch):
    later = {"models": ["gpt2"], "seeds": [77], "awaited": True}
    monkeypatch.setitem(chapters()["shortcuts"].entries, "later", later)
    assert 77 in {run.seed for run in d3core.plan_study("shortcuts", device="cpu").runs}
    assert "Not run yet" in stored("shortcuts").side("later", None).data
    later["seeds"] = [0]
    assert stored("shortcuts").sides["later"].models == ["gpt2", "blind"]


def test_front_ends_are_compared_with_the_same_seed():
    study = stored("attribute_composition")
    frame = breakdowns.by_front_end(study, study.sides["resnet"]).frame
    assert len(frame) == 10
    for model, vision, label, *figures in frame[frame["model"] != "blind"].to_numpy():
        mix = PAIRS if label == "base" else PAIRS_D3
        record = first_seed(model, mix, vision=vision)
        assert figures[3] == pytest.approx(100 * hits(study, record, f"{PAIRS}-ood").mean())


def test_ways_of_training_follow_the_users_models_and_sets():
    plan = planned("design_choices", models="mac,gpt2", base="comparison", steps=10)
    both, mix = ["comparison", "comparison+0-hop@0.3"], "comparison+0-hop@0.3"
    assert list(plan) == ["standard", "curriculum", "short", "programs"]
    assert plan["curriculum"] - plan["standard"] == {
        (model, mix, "steps=10 curriculum") for model in ("mac", "gpt2", "blind")
    }
    assert plan["short"] == {(model, mix, "steps=5") for model, mix, _ in plan["standard"]}
    assert plan["programs"] - plan["standard"] == {("mac-gt", mix, "steps=10") for mix in both}
    assert "programs" not in planned("design_choices", models="gpt2")


def test_the_rows_that_are_mixed_in_are_known():
    scenes, mix = d3core.sample_scenes(60), parse_mix("2-hop-a+0-hop@0.29+1-hop-a@0.1")
    questions = d3core.sample_mix(mix, scenes, 207, seed=4)
    hops = [sum("relate" in step.token for step in questions.program(q)) for q in range(207)]
    assert mixed_in(mix, 207, 4).tolist() == [count < 2 for count in hops]


@pytest.mark.parametrize("resumed_at", [0, 3, 6, 11])
def test_a_curriculum_spends_each_share_of_the_steps_on_its_questions(resumed_at):
    first, recipe = np.arange(200) % 10 < 3, Recipe(steps=20, batch_size=20, lr=0.01)

    def batches(step):
        found = trainer.training_batches(fresh("mac"), mixed()[0], recipe, 1, step, first)
        return np.array([next(found) for _ in range(step, 20)])

    assert first[batches(0)].sum(1).tolist() == [20] * 6 + [0] * 14
    assert np.bincount(batches(0).ravel()).tolist() == [2] * 200
    assert np.array_equal(batches(resumed_at), batches(0)[resumed_at:])


def test_a_curriculum_is_a_run_of_its_own_and_retrains(d3):
    flags = ("--model", "blind", "--train", PAIRS_D3, "--scale", "smoke", "--device", "cpu")
    shuffled, ordered = (d3("train", *flags, *more).out.strip() for more in ([], ["--curriculum"]))
    assert load(ordered, "variant") == "curriculum"
    assert load(ordered, "curve") != load(shuffled, "curve")
    assert {row["same"] for row in d3core.retrain(ordered, device="cpu")} == {100}


@pytest.mark.parametrize("name", ["film", "mac"])
def test_a_model_on_programs_reads_no_word(name):
    model, batch = fresh(f"{name}-gt").eval(), mixed()[0].batch(np.arange(8))
    assert torch.equal(model(batch), model(replace(batch, question=batch.question.flip(0))))
    assert not torch.equal(model(batch), model(replace(batch, program=batch.program.flip(0))))
    assert load_scale("book").design(f"{name}-gt", False) == load_scale("book").design(name, False)


def test_the_heat_map_stars_lengths_seen_in_training_and_quotes_the_paper():
    study = stored("length").sides["sets"]
    cells = {(c["training"], c["test"]): c for c in length.cells(study) if c["model"] == "nsvqa"}
    assert {key for key, cell in cells.items() if "*" in cell["text"]} == {
        *((study.label(mix), "2-hop-ood") for mix in study.mixes),
        ("+30% 3-hop-full", "3-hop-a"),
        ("+30% 3-hop-full", "3-hop-ood"),
    }
    assert cells["base", "0-hop"]["text"].endswith(" (10.8)")
    assert {key[0] for key, cell in cells.items() if cell["low"] is None} == {"base"}
    before, after = (
        100 * np.mean([hits(study, run, "0-hop") for run in study.arm("nsvqa", mix)])
        for mix in ("2-hop-a", "2-hop-a+1-hop-b@0.3")
    )
    assert cells["+30% 1-hop-b", "0-hop"]["gain"] == pytest.approx(after - before, abs=0.051)


def test_the_heat_map_has_five_seeds_of_every_model_on_every_set():
    study = stored("length")
    drawn = length.heat_map(study).spec["data"]["values"]
    cells = {(c["model"], c["training"], c["test"]): c for c in drawn}
    assert len(cells) == len(drawn) == 9 * 6 * 4
    assert {cell["seeds"] for cell in drawn} == {5}
    before, after = (
        100 * np.mean([hits(study, run, "2-hop-ood") for run in study.sides["sets"].arm("vnmn", m)])
        for m in ("2-hop-a", "2-hop-a+1-hop-b@0.3")
    )
    gain = cells["vnmn", "+30% 1-hop-b", "2-hop-ood"]["gain"]
    assert gain == pytest.approx(after - before, abs=0.051)


def test_the_heat_map_marks_just_the_means_over_a_run_that_missed_the_criterion():
    study = stored("length").sides["sets"]
    marked = {(c["model"], c["training"]) for c in length.cells(study) if "!" in c["text"]}
    executors = {"vnmn": "vnmn-gt", "sepstem": "sepstem-gt"}  # these hold the pipelines' curves
    missed = {
        (model, study.label(mix))
        for model in study.models
        for mix in study.mixes
        for run in study.arm(executors.get(model, model), mix)
        if "converged" in run
        and (run["curve"][-1]["accuracy"] < 95 or run["curve"][-1]["worst_type"] < 90)
    }
    assert marked == missed
    assert ("gpt2", "+30% 1-hop-b") in marked
    assert ("gpt2", "base") not in marked


def test_two_fractions_are_set_against_each_other_and_the_papers_difference():
    study = stored("length").sides["ninety"]
    frame = length.two_fractions(study).frame.set_index(["test", "model"])
    assert set(frame.index.unique("test")) == {"in distribution", "2-hop-ood", "3-hop-ood"}
    less, more = (
        100 * np.mean([hits(study, run, "2-hop-ood") for run in study.arm("mac", mix)])
        for mix in ("2-hop-a+1-hop-full@0.3", "2-hop-a+1-hop-full@0.9")
    )
    line = frame.loc["2-hop-ood", "mac"]
    assert line["+90% 1-hop-full"] == pytest.approx(more)
    assert float(line["difference"].split()[0]) == pytest.approx(less - more, abs=0.051)
    assert line["the paper's"] == pytest.approx(8.5)


def test_the_gallery_shows_the_recorded_answers_and_failures():
    study = stored("length").sides["sets"]
    gallery, test_set = length.answers(study), study.test_set("2-hop-ood")
    record = study.arm(study.models[0], "2-hop-a")[0]
    said = unpack(record["evaluations"][test_set.key]["predictions"])[:4]
    assert [notes[0].split()[1] for notes in gallery.notes[:4]] == [
        CLEVR.answer.names[number] for number in said
    ]
    for (*_, answer, _), notes in zip(gallery.cards, gallery.notes, strict=True):
        assert all((note.split()[-2] == answer) == note.endswith("\u2713") for note in notes)
    assert all(note.endswith("\u2717") for note in gallery.notes[-1])


def test_a_breakdown_agrees_with_the_questions_text():
    study = stored("design_choices").sides["modularity"]
    questions = questions_of(study.test_set("0-hop"))
    red = np.array([" red " in questions.text(q) for q in range(len(questions))])
    line = breakdowns.by_value(study).frame.set_index("value").loc["red"]
    marks = [hits(study, run, "0-hop")[red] for run in study.arm("vnmn-gt", "2-hop-a")]
    assert line["questions"] == red.sum()
    assert line["base"] == pytest.approx(100 * np.mean(marks))


def test_a_change_of_training_is_set_against_the_standard_run():
    study = stored("design_choices")
    frame = design_choices.changes(study, study.sides["programs"]).frame
    assert sorted(frame["model"]) == ["film-gt", "film-gt", "mac-gt", "mac-gt"]
    marks = [hits(study, run, "two-attributes-ood") for run in study.arm("mac", PAIRS)]
    assert frame.query("model == 'mac-gt'")["standard run"].iloc[0] == pytest.approx(
        100 * np.mean(marks)
    )
    assert set(design_choices.changes(study, study.sides["curriculum"]).frame["trained on"]) == {
        "+30% 0-hop"
    }
