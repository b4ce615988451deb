from dataclasses import replace

import pytest
import torch
from conftest import load

import d3core
from d3core.errors import TrainingError
from d3core.extras.stacking.runs import STACKABLE, kinship, train_together
from d3core.studies.data_source import Workspace
from d3core.studies.runner import record_path
from d3core.studies.weights import load_trained
from d3core.training.recipes import Criterion

ON_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")
DEVICES = ["cpu", pytest.param("cuda", marks=ON_GPU)]
REVISIONS = {"mac": 3, "film": 3, "gpt2": 3, "mac-gt": 3, "vnmn-gt": 2, "sepstem-gt": 2}
REVISIONS |= {"blind": 1, "single-stream": 1, "two-stream": 1, "film-gt": 3}
RULE = Criterion(each_type=101, overall=95, every=2, smoothing=0.5, warm_up=2, earliest=2, decay=3)


def planned(model, **recipe):
    """Three runs with questions of different lengths, one of them with a curriculum."""
    mixes = ["2-hop-a", "2-hop-a+0-hop@0.5", "2-hop-a+3-hop-full@0.3"]
    usual = {"scale": "smoke", "steps": 5, "train_size": 300, "lr": 0.002, "device": "cpu"}
    runs = [
        d3core.plan_run(model, m, seed=i, curriculum=i == 1, **usual) for i, m in enumerate(mixes)
    ]
    sizes = replace(runs[0].architecture, revision=REVISIONS[model])
    return [replace(run, architecture=sizes, recipe=replace(run.recipe, **recipe)) for run in runs]


def together(runs, folder, device="cpu"):
    assert len({kinship(run) for run in runs} - {None}) == 1
    return list(train_together(runs, Workspace(folder, folder.parent, torch.device(device), 1)))


def weights(run, folder):
    return torch.nn.utils.parameters_to_vector(
        load_trained(record_path(run, folder)).model.parameters()
    ).detach()


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    return tmp_path_factory.mktemp("alone")


def assert_same(run, folder, alone, tolerance):
    ours, theirs = load(record_path(run, folder)), load(d3core.train(run, alone, device="cpu"))
    still = replace(run, recipe=replace(run.recipe, lr=0.0, steps=1, criterion=None))
    d3core.train(still, alone, device="cpu")
    moved = (weights(run, alone) - weights(still, alone)).norm()
    assert (weights(run, folder) - weights(run, alone)).norm() < tolerance * moved
    assert ours.keys() - theirs.keys() == {"stack"}
    for key in theirs.keys() - {"seconds", "curve", "environment", "evaluations"}:
        assert ours[key] == theirs[key]
    for mine, other in zip(ours["curve"], theirs["curve"], strict=True):
        assert mine["loss"] == pytest.approx(other["loss"], rel=0.1 * tolerance)
        assert mine == pytest.approx(other, abs=50 * tolerance)
    assert ours["evaluations"].keys() == theirs["evaluations"].keys()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("model", STACKABLE)
def test_a_run_learns_in_a_stack_what_it_learns_alone(model, device, alone):
    runs, folder = planned(model), alone / f"{model}-{device}"
    assert together(runs, folder, device) == runs
    for run in runs[1:]:
        assert_same(run, folder, alone, 0.02 if device == "cpu" else 0.15)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("idle", [0.15, 0.9])
def test_each_run_of_a_stack_ends_by_its_own_criterion(device, idle, alone, monkeypatch):
    def passes_at_its_own_time(self, model):
        training, steps = original(self, model), iter(range(2, 99, 2))
        due = [6, 2, 99][self.run.seed]

        def validate(model):
            mark = 100 * float(model.output.bias.detach().sum())  # tells the average from the rest
            return {"accuracy": mark, "worst_type": 101 * (next(steps) >= due)}

        return training._replace(validate=validate)

    original = d3core.studies.scene_data._LoadedScenes.training_set
    monkeypatch.setattr(
        d3core.studies.scene_data._LoadedScenes, "training_set", passes_at_its_own_time
    )
    monkeypatch.setattr("d3core.extras.stacking.runs._MOST_IDLE", idle)
    runs, folder = planned("mac", steps=12, criterion=RULE), alone / f"ends-{device}-{idle}"
    assert together(runs, folder, device) == [runs[1], runs[0], runs[2]]
    assert [load(record_path(run, folder))["steps"] for run in runs] == [9, 5, 12]
    for run in runs:
        assert_same(run, folder, alone, 0.002 if device == "cpu" else 0.15)


def test_a_loss_that_is_not_finite_names_its_run(alone):
    with pytest.raises(TrainingError, match=r"blind on 2-hop-a, seed 0.*lower the lr"):
        together(planned("blind", lr=1e30), alone / "wild")


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ("vnmn", {}),
        ("mgn-e2e", {}),
        ("mac", {"vision": "resnet"}),
        ("mac", {"precision": "bf16"}),
        ("mac", {"train_size": 10}),
        ("mac", {"scale": "paper", "vision": "objects"}),
    ],
)
def test_other_runs_train_alone(model, settings):
    assert kinship(d3core.plan_run(model, "2-hop-a", device="cpu", **settings)) is None
