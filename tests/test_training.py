from dataclasses import replace

import numpy as np
import pytest
import torch

import d3core
from d3core.models import MODELS
from d3core.models.base import ModelSizes
from d3core.questions.vocabulary import CLEVR, Tokens
from d3core.studies.weights import Trained, load_trained, save_trained
from d3core.training import devices, trainer
from d3core.training.examples import Examples, predict
from d3core.training.muon import Muon
from d3core.training.trainer import Recipe, fit
from d3core.vision.front_ends import TOKEN_SIZES, see_scenes

CPU = torch.device("cpu")
NEEDS_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")


def fresh(name):
    torch.manual_seed(0)
    return MODELS[name](ModelSizes(93, 44, 32, TOKEN_SIZES["scene"], width=32, depth=2))


def colours(device=CPU, shift=0):
    """One question about 32 one-object images, whose answer is the object's colour."""
    scenes = d3core.sample_scenes(32, objects=(1, 1))
    words, programs = np.tile(np.uint8([13, 31, 50, 51]), (32, 1)), np.zeros((32, 1), np.uint8)
    examples = Examples(see_scenes(scenes), np.roll(np.arange(32), shift), words, programs, device)
    return examples, scenes.attributes[:, 0, 1].astype(np.uint8)


@pytest.fixture(scope="module")
def mixed():
    scenes = d3core.sample_scenes(100)
    q = d3core.sample_mix("2-hop-a+0-hop@0.3", scenes, 200)
    return Examples(see_scenes(scenes), q.scene_rows, q.words, q.programs, CPU), q.answers


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=NEEDS_GPU)])
@pytest.mark.parametrize("name", MODELS)
def test_a_model_that_sees_needs_the_right_image(name, device):
    model, (examples, answers) = fresh(name), colours(torch.device(device))
    fit(model, examples, answers, Recipe(80, 32, 0.02), 0)
    accuracy = (predict(model, examples) == answers).mean()
    assert accuracy == (1 if model.sees else np.bincount(answers).max() / 32)
    assert (predict(model, colours(torch.device(device), shift=1)[0]) == answers).mean() < 0.4


@pytest.mark.parametrize("name", MODELS)
def test_padding_changes_nothing(name, mixed):
    model, rows = fresh(name).eval(), np.arange(20)
    together = mixed[0].batch(rows)
    noisy = replace(together, visual=together.visual + 9 * ~together.visual_mask[..., None])
    alone = torch.cat([model(mixed[0].batch(row)) for row in rows[:, None]])
    assert torch.allclose(model(noisy), alone, atol=1e-5)


@pytest.mark.parametrize("name", MODELS)
def test_weights_come_back_with_their_own_vocabulary(name, mixed, tmp_path):
    model, vocabulary = fresh(name), replace(CLEVR, question=Tokens.of(map(str, range(89))))
    save_trained(Trained(name, model, "scene", vocabulary), tmp_path / "w.safetensors")
    loaded, batch = load_trained(tmp_path / "w.safetensors"), mixed[0].batch(np.arange(50))
    assert loaded.vocabulary == vocabulary
    assert torch.equal(loaded.model(batch), model.eval()(batch))


def test_an_epoch_shows_each_question_once(mixed):
    schedule = mixed[0].schedule(20, 0, 0)
    first, second = ([next(schedule) for _ in range(10)] for _ in range(2))
    assert sorted(np.concatenate(first)) == sorted(np.concatenate(second)) == list(range(200))
    assert not np.array_equal(first, second)


def test_a_stopped_run_resumes_to_the_same_weights(mixed, tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "_CHECKPOINT_SECONDS", 0)
    recipe, checkpoint, calls = Recipe(40, 32, 0.01), tmp_path / "run.checkpoint", []

    def stop_once(model):
        calls.append(model)
        if len(calls) == 9:
            raise KeyboardInterrupt
        return 0.0

    with pytest.raises(KeyboardInterrupt):
        fit(fresh("mac"), *mixed, recipe, 3, validate=stop_once, checkpoint=checkpoint)
    resumed, unbroken = fresh("mac"), fresh("mac")
    history = fit(resumed, *mixed, recipe, 3, validate=stop_once, checkpoint=checkpoint)
    assert len(calls) == 21  # only the ninth stretch of twenty is done twice
    assert history.curve == fit(unbroken, *mixed, recipe, 3, validate=lambda _: 0.0).curve
    assert all(map(torch.equal, resumed.parameters(), unbroken.parameters()))

    checkpoint.write_bytes(checkpoint.read_bytes()[:999])
    with pytest.warns(UserWarning, match="damaged"):
        assert (
            fit(
                fresh("mac"), *mixed, recipe, 3, validate=lambda _: 0.0, checkpoint=checkpoint
            ).curve
            == history.curve
        )


def test_a_loss_that_is_not_finite_stops_the_run(mixed):
    with pytest.raises(d3core.TrainingError, match="lower the lr"):
        fit(fresh("mac"), *mixed, Recipe(20, 32, 1e30), 0)


@pytest.mark.parametrize("shape", [(24, 40), (40, 24)])
def test_muon_agrees_with_pytorchs(shape):
    torch.manual_seed(0)
    gradients, ends = torch.randn(3, *shape), []
    for kind in (Muon, torch.optim.Muon):
        weight = torch.nn.Parameter(torch.ones(shape))
        optimiser = kind([weight], lr=0.1, weight_decay=0.1)
        for weight.grad in gradients.clone():
            optimiser.step()
        ends.append(weight.detach())
    assert (ends[0] - 1).abs().max() > 0.1
    assert torch.allclose(*ends, atol=0.005)  # PyTorch's works in bfloat16


@pytest.mark.skipif(torch.cuda.is_available(), reason="the GPU here is usable")
def test_a_gpu_that_cannot_be_used(monkeypatch):
    monkeypatch.setattr(devices.shutil, "which", lambda name: f"/usr/bin/{name}")
    with pytest.warns(UserWarning, match="there is a GPU"):
        assert devices.pick_device("auto") == CPU
    with pytest.raises(d3core.InputError, match="'cuda' cannot be used"):
        devices.pick_device("cuda")


@NEEDS_GPU
def test_a_whole_run_on_the_gpu(tmp_path):
    from d3core.studies.records import read_run

    path = d3core.train(d3core.plan_run("mac", "2-hop-a", scale="smoke"), tmp_path)
    assert read_run(path)["environment"]["hardware"] == torch.cuda.get_device_name()
