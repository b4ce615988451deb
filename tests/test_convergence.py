"""Training to a criterion."""

import re
from dataclasses import replace

import numpy as np
import pytest
import torch
from conftest import load
from tiny import SEEING, SIZES, THIRD, colours, fresh, mixed

import d3core
from d3core.analysis.divergence import divergence
from d3core.extras.retraining import replan
from d3core.models import MODELS, layers
from d3core.models.cells import Cells
from d3core.studies import scene_data
from d3core.studies.evaluation import progress_check, questions_of
from d3core.studies.scales import load_scale
from d3core.studies.weights import Trained, load_trained, save_trained
from d3core.training import trainer
from d3core.training.prediction import predict
from d3core.training.recipes import Criterion, Recipe
from d3core.training.steps import Stepper
from d3core.vision.front_ends import see_scenes
from d3core.vision.seeing import FrontEnd
from d3core.vision.visuals import THRESHOLDS

RULE = {"each_type": 90, "overall": 95, "every": 4, "smoothing": 0.5, "warm_up": 2}
RULE |= {"earliest": 8, "decay": 8}
RECIPE = Recipe(steps=40, batch_size=16, lr=0.01, criterion=Criterion(**RULE))


def passing_from(check):
    """A stand-in for validation, in which one type lags until this check."""
    scores = iter([50] * (check - 1) + [90] * 99)
    return lambda model: {"accuracy": 99, "worst_type": next(scores)}


@pytest.mark.parametrize(("check", "end"), [(1, 16), (2, 16), (5, 28), (9, 40), (99, 40)])
def test_the_rate_is_held_until_every_type_passes_and_then_runs_down(check, end, monkeypatch):
    rates, step = [], Stepper.__call__

    def noting(stepper, *arguments):
        step(stepper, *arguments)
        rates.append(stepper.optimisers[0].param_groups[0]["lr"] / RECIPE.lr)

    monkeypatch.setattr(Stepper, "__call__", noting)
    history = trainer.fit(fresh("blind"), *mixed(), RECIPE, 0, validate=passing_from(check))
    assert history.step == end
    assert rates == pytest.approx([0.5, *[1] * (end - 9), *np.arange(8, 0, -1) / 8])


def test_checks_see_a_moving_average_and_the_last_sees_the_weights_that_are_kept():
    model, (examples, answers) = fresh("blind"), mixed()
    stepper, expected = Stepper(model, examples, answers, RECIPE, "fp32"), model.output.bias + 0
    for step in range(3):
        stepper(step, np.arange(16))
        expected = (expected + model.output.bias) / 2
    assert torch.allclose(stepper.to_check(3).output.bias, expected, atol=1e-7)
    assert not torch.allclose(expected, model.output.bias)
    assert stepper.to_check(RECIPE.steps) is model


@pytest.mark.parametrize("stopped_at", [2, 4])
def test_a_run_resumes_to_the_same_end_before_or_during_its_decay(
    stopped_at, tmp_path, monkeypatch
):
    monkeypatch.setattr(trainer, "_CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(trainer, "_SAVING_SHARE", float("inf"))
    calls = []

    def validate(model):
        calls.append(model)
        if len(calls) == stopped_at:
            raise KeyboardInterrupt
        return {"accuracy": 1e4 * model.output.bias[0].item(), "worst_type": 90}

    def train(**settings):
        model = fresh("blind")
        curve = trainer.fit(model, *mixed(), RECIPE, 0, validate=validate, **settings).curve
        return curve, model.output.weight.tolist()

    with pytest.raises(KeyboardInterrupt):
        train(checkpoint=tmp_path / "c")
    resumed = train(checkpoint=tmp_path / "c")
    assert len(calls) == 5
    assert resumed == train()


def test_the_worst_type_is_not_hidden_by_the_others(monkeypatch):
    questions = d3core.sample_questions("0-hop", d3core.sample_scenes(50), 40)
    counting = np.array([questions.answer(q).isdecimal() for q in range(40)])
    said = questions.answers.copy()
    said[np.flatnonzero(counting)[:5]] = 0
    monkeypatch.setattr("d3core.studies.evaluation.predict", lambda *_: said)
    assert progress_check(fresh("blind"), None, questions) == {"accuracy": 87.5, "worst_type": 75}


@pytest.fixture
def smoke_criterion(monkeypatch):
    """The book's way of training, at the sizes of the smoke scale."""

    def declare(**changes):
        settings = {"revision": 2, "steps": 24, "momentum": 0.9, "criterion": RULE | changes}
        listed = {"all": settings, "mac": {}, "vnmn-gt": {}}
        monkeypatch.setitem(load_scale("smoke").recipes, "converge", listed)

    return declare


@pytest.mark.parametrize(
    ("model", "needed", "steps", "met"), [("mac", 0, 16, True), ("vnmn", 90, 24, False)]
)
def test_a_record_says_whether_its_run_converged(d3, smoke_criterion, model, needed, steps, met):
    smoke_criterion(each_type=needed, overall=needed)
    flags = ("--train", "2-hop-a", "--scale", "smoke", "--vision", "scene", "--device", "cpu")
    record = load(d3("train", "--model", model, *flags).out.strip())
    assert (record["steps"], record["converged"], record["variant"]) == (steps, met, "")
    assert replan(record).name == record["run"]


@pytest.mark.parametrize("steps", [7, 24])
def test_given_steps_are_taken_exactly(d3, smoke_criterion, steps):
    smoke_criterion(each_type=0)
    run = d3core.plan_run("mac", "2-hop-a", scale="smoke", vision="scene", steps=steps)
    record = load(d3core.train(run, "runs"))
    assert (record["curve"][-1]["step"], record["variant"]) == (steps, f"steps={steps}")
    assert "converged" not in record
    assert replan(record) == run


def test_the_criterion_is_judged_on_base_questions_about_scenes_that_nothing_else_uses(
    smoke_criterion,
):
    smoke_criterion()
    base, d3 = (d3core.plan_run("mac", m, scale="smoke") for m in ("2-hop-a", "2-hop-a+0-hop@0.3"))
    held_out = scene_data.held_out_questions(d3)
    assert held_out.digest() == scene_data.held_out_questions(replace(base, seed=9)).digest()
    assert scene_data.training_questions(d3).scene_rows.max() < held_out.scene_rows.min()
    assert d3.data.scenes not in {test_set.source for test_set in d3.data.test_sets()}


@pytest.mark.parametrize(
    ("mix", "hops", "named"),
    [
        ("0-hop-a+1-hop-full@1/3", 1, "1-hop-full"),
        ("0-hop-a@2/3+1-hop-full@1/6+2-hop-a@1/6", 2, None),
        ("1-hop-full+0-hop-a@1/3", 1, None),
        ("0-hop-a", 0, None),
        ("2-hop-a+3-hop-full@0.9", 2, None),
    ],
)
def test_a_mixture_is_judged_on_its_most_complex_set_and_a_d3_mix_on_its_base(
    smoke_criterion, mix, hops, named
):
    smoke_criterion()
    run = d3core.plan_run("mac", mix, scale="smoke")
    held_out = scene_data.held_out_questions(run)
    relations = re.compile("left|right|front|behind")
    assert {len(relations.findall(held_out.text(row))) for row in range(50)} == {hops}
    assert run.identity().get("judged_on") == named
    assert "judged_on" not in d3core.plan_run("mac", mix, recipe="fixed").identity()


def test_a_recipe_leaves_alone_the_models_that_it_is_not_for(d3):
    def name(model, **settings):
        return d3core.plan_run(model, "2-hop-a", **settings).name

    assert name("mac") == name("mac", recipe="published") != name("mac", recipe="fixed")
    assert name("nsvqa") == name("nsvqa", recipe="fixed") != name("nsvqa", recipe="published")
    assert name("mac", vision="resnet") == name("mac", vision="resnet", recipe="fixed")
    assert name("blind") == name("blind", recipe="fixed") == name("blind", recipe="grid")
    assert name("film", vision="resnet") == name("film", vision="resnet", recipe="grid")
    assert d3core.plan_run("mac", "2-hop-a", vision="resnet", recipe="grid").recipe.criterion
    published = d3core.plan_run("nsvqa", "clevr", recipe="published").architecture
    assert (published.width, published.depth, published.embedding) == (512, 2, 300)
    d3.refuses("train", "--model", "mac", "--train", "clevr", "--recipe", "x", naming=["recipe"])


def test_mac_learns_from_cells_and_comes_back_from_disk(tmp_path):
    model, (examples, answers) = fresh("mac", "grid", 3), colours("grid")
    trainer.fit(model, examples, answers, Recipe(steps=60, batch_size=32, lr=0.02), 0)
    save_trained(
        Trained("mac", model, FrontEnd("resnet", "resnet18"), model.vocabulary),
        path := tmp_path / "m.safetensors",
    )
    assert (predict(load_trained(path).model, examples) == answers).all()
    assert (predict(model, colours("grid", shift=1)[0]) == answers).mean() < 0.4


def read_cells(strengths):
    """The column and row of each cell that is kept of a 14x14 grid, and its weight."""
    directions = torch.nn.functional.normalize(torch.rand(1, 196, SIZES.visual), dim=2)
    tokens, weights = Cells(replace(SIZES, grid=14))(directions * strengths.reshape(1, 196, 1))
    places = ((tokens[0, :, [-THRESHOLDS - 1, -1]] + 1) * 6.5).round().int().tolist()
    return dict(zip(map(tuple, places), weights[0].exp().tolist(), strict=True))


@pytest.mark.parametrize("seed", range(3))
def test_the_cells_that_stand_out_are_kept_with_their_columns_and_rows(seed):
    torch.manual_seed(seed)
    strengths, planted = torch.ones(196), torch.randperm(196)[:32]
    strengths[planted] = 5
    assert set(read_cells(strengths)) == {(n % 14, n // 14) for n in planted.tolist()}


def test_a_faint_object_is_kept_beside_one_that_covers_many_cells():
    strengths = torch.ones(14, 14)
    strengths[1:8, 1:8], strengths[4, 4], strengths[11, 12] = 10, 12, 7
    weights = read_cells(strengths)
    assert (12, 11) in weights
    assert set(sorted(weights, key=weights.get)[-2:]) == {(4, 4), (12, 11)}


def test_summed_thresholds_are_the_ground_coordinates():
    scenes = d3core.sample_scenes(50)
    layer, seen = layers.OnCoordinates(SIZES.visual, 2), see_scenes(scenes)
    layer.weight.data, layer.bias.data = torch.eye(layer.in_features)[-2:], torch.zeros(2)
    right, front = layer(torch.tensor(seen.tokens).float()).detach().numpy().transpose(2, 0, 1)
    # CLEVR's camera looks along neither of the world's axes.
    for found, direction in ((right, [0.656, 0.754, 0]), (front, [0.754, -0.656, 0])):
        true = scenes.positions @ direction
        assert np.corrcoef(found[seen.mask], true[seen.mask])[0, 1] > 0.999


@pytest.mark.parametrize("name", THIRD)
@pytest.mark.parametrize(("revision", "sees"), [(2, False), (3, True)])
def test_a_model_still_sees_an_attribute_that_its_stem_has_erased(name, revision, sees):
    model, (examples, answers) = fresh(name, revision=revision), colours()
    stem = model.project if name == "gpt2" else getattr(model, "body", model).stem[0]
    stem.weight.requires_grad_(False).zero_()
    alike = (answers == answers[0]).astype(np.uint8)
    trainer.fit(model, examples, alike, Recipe(steps=60, batch_size=32, lr=0.02), 0)
    assert (predict(model, examples) == alike).all() == sees


@pytest.mark.parametrize(
    ("name", "revision"), [*((name, 2) for name in SEEING), *((name, 3) for name in THIRD)]
)
def test_a_revised_model_learns_ignores_padding_and_comes_back_from_disk(name, revision, tmp_path):
    model, (examples, answers) = fresh(name, revision=revision), colours()
    trainer.fit(model, examples, answers, Recipe(steps=100, batch_size=32, lr=0.02), 0)
    assert (predict(model, examples) == answers).all()
    save_trained(
        Trained(name, model, FrontEnd("scene"), model.vocabulary), tmp_path / "w.safetensors"
    )
    loaded, varied = load_trained(tmp_path / "w.safetensors").model.double(), mixed()[0]

    def logits(model, batch):
        return model(replace(batch, visual=batch.visual.double()))

    together = logits(loaded, varied.batch(np.arange(8), few_shapes=True))
    alone = [logits(model.double(), varied.batch(row)) for row in np.arange(8)[:, None]]
    assert torch.allclose(together, torch.cat(alone), atol=1e-6)


def test_a_span_of_gpt2_holds_just_the_objects_on_one_side_of_its_edge():
    block = fresh("gpt2", revision=3).blocks[-1]
    places = torch.randn(50, 10, 2, generator=torch.Generator().manual_seed(0))
    right, front = places.unbind(2)
    state = torch.zeros(50, 1, SIZES.width)
    state[..., :2] = places[:, :1] + 1e-3  # just beside the first object
    with torch.no_grad():
        block.edge.bias.zero_()
        block.edge.weight.zero_()[:, :2] = torch.cat([torch.eye(2), -torch.eye(2)]) / 2
        block.log_sharpness.fill_(20)
        within = block.spans(state, places).exp()[:, :, 0]
    is_left, is_behind = right < state[..., 0], front < state[..., 1]
    assert torch.equal(within, torch.stack([is_left, is_behind, ~is_left, ~is_behind], 1).float())


def test_a_masked_answer_is_of_the_right_type(d3, monkeypatch):
    """Every run would rather give a colour, and next to that "yes" or 1."""
    names = d3core.Model.vocabulary.answer.names
    liking = torch.tensor([{"red": 2.0, "yes": 1.0, "1": 1.0}.get(name, 0.0) for name in names])
    monkeypatch.setattr(
        MODELS["blind"],
        "forward",
        lambda m, b: 0 * m.output.bias + liking.expand(len(b.visual), -1),
    )
    run = d3core.plan_run("blind", "2-hop-a", scale="smoke", steps=1)
    scores, test_set = load(d3core.train(run, "runs"), "evaluations"), run.data.test_sets()[0]
    true = [names[answer] for answer in questions_of(test_set).answers]
    assert scores[test_set.key]["metrics"]["accuracy"] == 0
    assert scores[test_set.key]["metrics"]["accuracy_masked"] == true.count("yes") + true.count("1")


def test_the_matched_mixes_of_simplicity_are_matched():
    study, scenes = d3core.plan_study("simplicity", device="cpu"), d3core.sample_scenes(4000, "a")
    test = d3core.sample_questions("2-hop-ood", scenes, 5000).programs
    mixes = {
        label: {run.train for run in runs if run.train.parts[1:]}
        for label, runs in study.experiments.items()
    }
    crossed = {(mix.parts[1][0].hops, float(mix.parts[1][1])) for mix in mixes["crossed"]}
    assert crossed == {(hops, 0.3) for hops in range(4)}
    distances = [
        divergence(d3core.sample_mix(mix, scenes, 40_000).programs, test).compounds
        for mix in mixes["equal-divergence"]
    ]
    words = [
        float(share) * (d3core.sample_questions(added, scenes, 2000).words > 0).sum()
        for _, (added, share) in (mix.parts for mix in mixes["equal-words"])
    ]
    assert (len(distances), len(words)) == (3, 4)
    assert np.ptp(distances) < 0.01
    assert max(words) < 1.04 * min(words)
