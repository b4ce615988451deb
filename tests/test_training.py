import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import load
from tiny import CPU, VARIANTS, fresh, mixed

import d3core
from d3core.training import devices, trainer
from d3core.training.graphs import Graphs
from d3core.training.muon import Muon
from d3core.training.recipes import Recipe
from d3core.training.steps import Stepper
from d3core.training.trainer import fit

SHORT = Recipe(steps=40, batch_size=32, lr=0.01)


def test_an_epoch_shows_each_question_once():
    schedule = mixed()[0].schedule(fresh("mac"), 20, 16, 0)
    first, second = ([next(schedule) for _ in range(10)] for _ in range(2))
    assert sorted(np.concatenate(first)) == sorted(np.concatenate(second)) == list(range(200))
    assert not np.array_equal(first, second)


@pytest.mark.parametrize(("name", "read"), [("mac", "question"), ("vnmn-gt", "program")])
def test_batches_are_of_similar_length_in_what_the_model_reads(name, read):
    examples, _ = mixed()

    def padding(pool):
        schedule = examples.schedule(fresh(name), 20, pool, 0)
        return sum((getattr(examples.batch(next(schedule)), read) == 0).sum() for _ in range(10))

    assert padding(10) < padding(1) / 5


@pytest.mark.parametrize(
    ("name", "form", "optimiser"), [("mac", "tokens", "muon"), ("film", "grid", "adam")]
)
def test_a_stopped_run_resumes_to_the_same_weights(name, form, optimiser, tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "_CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(trainer, "_SAVING_SHARE", float("inf"))
    checkpoint, calls = tmp_path / "run.checkpoint", []

    def stop_once(model):
        calls.append(model)
        if len(calls) == 9:
            raise KeyboardInterrupt
        return {}

    def train(**settings):
        model, recipe = fresh(name, form), replace(SHORT, optimiser=optimiser)
        curve = fit(model, *mixed(form), recipe, 3, validate=stop_once, **settings).curve
        return curve, [value.tolist() for value in model.state_dict().values()]

    with pytest.raises(KeyboardInterrupt):
        train(checkpoint=checkpoint)
    resumed = train(checkpoint=checkpoint)
    assert len(calls) == 21  # only the ninth check of twenty is made twice
    assert resumed == train()

    checkpoint.write_bytes(checkpoint.read_bytes()[:999])
    with pytest.warns(UserWarning, match="damaged"):
        assert train(checkpoint=checkpoint) == resumed


@pytest.mark.slow
def test_a_killed_process_resumes_to_the_same_record(d3, monkeypatch):
    arguments = (
        "train --model mac --train 2-hop-a --scale smoke --vision scene --device cpu --steps 300"
    )
    code = (
        "import sys, d3core.cli, d3core.training.trainer as t; t._CHECKPOINT_SECONDS = 0;"
        "t._SAVING_SHARE = 1; d3core.cli.main(sys.argv[1:])"
    )
    with subprocess.Popen([sys.executable, "-c", code, *arguments.split()]) as process:
        while process.poll() is None and not list(Path("runs").glob("weights/*.checkpoint")):
            time.sleep(0.01)
        process.kill()
    unbroken = load(d3(*arguments.split(), "--runs", "other").out.strip())
    steps, step = [], Stepper.__call__
    monkeypatch.setattr(Stepper, "__call__", lambda s, n, rows: (steps.append(n), step(s, n, rows)))
    resumed = load(d3(*arguments.split()).out.strip())
    assert steps[0] > 0
    assert all(resumed[key] == unbroken[key] for key in ("curve", "evaluations"))


def test_a_loss_that_is_not_finite_stops_the_run():
    with pytest.raises(d3core.TrainingError, match="lower the lr"):
        fit(fresh("mac"), *mixed(), replace(SHORT, lr=1e30), 0)


def test_batch_norm_refuses_a_batch_of_one():
    with pytest.raises(d3core.InputError, match="at least 2"):
        fit(fresh("film", "grid"), *mixed("grid"), replace(SHORT, batch_size=1), 0)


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


# What the GPU path rests on, as far as a CPU can show it. tests/test_cuda.py has the rest.


@pytest.mark.parametrize(("name", "form", "revision"), VARIANTS)
def test_gradients_never_need_a_value_on_the_host(name, form, revision):
    """The meta device has shapes but no values, so any wait for the device raises."""
    meta = torch.device("meta")
    model, batch = fresh(name, form, revision).to(meta), mixed(form, meta)[0].batch(np.arange(4))
    model.loss(batch, torch.zeros(4, dtype=torch.long, device=meta)).backward()
    assert model.capturable
    assert all(weight.grad is not None for weight in model.parameters())


@pytest.mark.parametrize(("name", "form", "revision"), VARIANTS)
def test_bfloat16_gives_nearly_the_same_loss(name, form, revision):
    losses = []
    for precision in ("fp32", "bf16"):
        stepper = Stepper(fresh(name, form, revision), *mixed(form), SHORT, precision)
        stepper(0, np.arange(8))
        losses.append(stepper.total.item())
    assert losses[1] == pytest.approx(losses[0], rel=0.05)
    assert losses[1] != losses[0]


@pytest.mark.parametrize("optimiser", ["muon", "adamw"])
def test_replaying_fixed_buffers_trains_as_eager_steps_do(monkeypatch, optimiser):
    """Like a CUDA graph, the stand-in rereads the same tensors, the falling rate among them."""

    def capture(graphs, inputs, work):
        graphs.held[tuple(tensor.shape for tensor in inputs)] = inputs, work

    monkeypatch.setattr(Graphs, "rehearse", lambda _, work: work())
    monkeypatch.setattr(Graphs, "capture", capture)
    ends, recipe = [], replace(SHORT, steps=10, lr=1e-3, optimiser=optimiser)
    for captures in (False, True):
        model, (examples, answers) = fresh("film", "grid"), mixed("grid")
        stepper = Stepper(model, examples, answers, recipe, "fp32")
        stepper.captures = captures
        for step, rows in enumerate(np.arange(200).reshape(10, 20)):
            stepper(step, rows)
        ends.append([stepper.total, model.output.weight, model.body.stem[1].running_var])
    assert 1 < len(stepper.graphs.held) < 10
    assert all(torch.allclose(*pair, rtol=1e-3, atol=2e-4) for pair in zip(*ends, strict=True))
