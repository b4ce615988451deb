from dataclasses import replace

import numpy as np
import pytest
import torch
from conftest import load
from tiny import CPU, FORMS, SEEING, VARIANTS, colours, fresh, mixed

import d3core
from d3core.models import MODELS
from d3core.training import trainer
from d3core.training.prediction import predict
from d3core.training.recipes import Criterion, Recipe
from d3core.training.steps import Stepper
from d3core.training.trainer import fit

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")
GPU = torch.device("cuda")
RECIPE = Recipe(steps=100, batch_size=32, lr=0.02)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", SEEING)
def test_a_model_learns_to_see_in_captured_bfloat16_steps(name, form):
    model, (examples, answers) = fresh(name, form), colours(form, GPU)
    fit(model, examples, answers, RECIPE, 0, precision="bf16")
    assert (predict(model, examples) == answers).all()
    assert (predict(model.cpu(), colours(form)[0]) == answers).all()
    assert (predict(model, colours(form, shift=1)[0]) == answers).mean() < 0.4


@pytest.mark.parametrize(("name", "form", "revision"), VARIANTS)
def test_captured_steps_agree_with_the_cpu_and_never_wait(name, form, revision):
    totals, batches = [], np.arange(200).reshape(10, 20)
    for device in (CPU, GPU):
        stepper = Stepper(fresh(name, form, revision), *mixed(form, device), RECIPE, "fp32")
        for rows in batches:
            stepper(0, rows)
        totals.append(stepper.total.item())
    assert stepper.captures
    assert totals[1] == pytest.approx(totals[0], rel=0.02)
    torch.cuda.set_sync_debug_mode("error")
    try:
        for rows in batches:
            stepper(0, rows)
    finally:
        torch.cuda.set_sync_debug_mode("default")


def flat(model):
    return torch.nn.utils.parameters_to_vector(model.parameters()).detach().cpu()


RULE = Criterion(each_type=90, overall=95, every=5, smoothing=0.8, warm_up=8, earliest=8, decay=15)
CHANGING = Recipe(steps=30, batch_size=20, lr=0.001, criterion=RULE)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("optimiser", ["muon", "adamw", "adam"])
def test_a_replayed_step_follows_the_rate_and_keeps_the_average(optimiser):
    start, moved = flat(fresh("mac")), []
    for device in (CPU, GPU):
        examples, answers = mixed(device=device)
        recipe = replace(CHANGING, optimiser=optimiser)
        stepper = Stepper(fresh("mac"), examples, answers, recipe, "fp32")
        for step, rows in enumerate(np.arange(600).reshape(30, 20) % 200):
            stepper(step, rows)
        predict(stepper.average, examples)
        moved.append([flat(model) - start for model in (stepper.model, stepper.average)])
    assert len(stepper.graphs.held) < 10
    for on_cpu, on_gpu in zip(*moved, strict=True):
        assert (on_gpu - on_cpu).norm() < 0.1 * on_cpu.norm()


@pytest.mark.parametrize(("first", "second"), [(GPU, GPU), (GPU, CPU), (CPU, GPU)])
def test_a_stopped_run_resumes_on_either_device(first, second, tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "_CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(trainer, "_SAVING_SHARE", float("inf"))

    def moved(device, checks, **settings):
        model, points = fresh("mac"), iter([{"accuracy": 0, "worst_type": 0}] * checks)
        data = mixed(device=device)
        fit(model, *data, CHANGING, 0, validate=lambda _: next(points), **settings)
        return flat(model) - flat(fresh("mac"))

    with pytest.raises(StopIteration):
        moved(first, 3, checkpoint=tmp_path / "run")
    resumed, unbroken = moved(second, 3, checkpoint=tmp_path / "run"), moved(CPU, 6)
    assert (resumed - unbroken).norm() < 0.1 * unbroken.norm()


@pytest.mark.parametrize("model", ["mac", "vnmn", "nsvqa", "mgn-fixed", "mgn-e2e", "mgn-captions"])
@pytest.mark.parametrize("vision", ["objects", "resnet"])
def test_a_whole_run_takes_the_gpu_by_default(d3, model, vision, small_resnet):
    flags = ("--scale", "smoke", "--vision", vision, "--backbone", small_resnet)
    record = load(d3("train", "--model", model, "--train", "2-hop-a", *flags).out.strip())
    assert record["environment"]["hardware"] == torch.cuda.get_device_name()
    assert record["config"]["precision"] == (
        "bf16" if torch.cuda.is_bf16_supported(False) else "fp32"
    )


def test_every_paper_scale_model_is_benchmarked():
    rows = d3core.benchmark_speed("paper", device="cuda")["rows"]
    assert [row["model"] for row in rows] == list(MODELS)


def test_the_doctor_finds_no_fault():
    assert d3core.doctor("cuda")["faults"] == []
