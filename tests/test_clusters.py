"""What goes wrong on a first GPU or cluster, with stand-ins for both."""

import contextlib
import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import submitit
import torch
from test_sweeps import cluster, directives, study_of  # noqa: F401
from tiny import fresh, mixed

import d3core
from d3core.models import MODELS
from d3core.studies import doctor, slurm, sweep
from d3core.training import devices
from d3core.training.recipes import Recipe
from d3core.training.steps import Stepper

GIB = 2**30


@pytest.fixture
def workers(d3, monkeypatch):
    """64 cores, and a GPU with 40 GiB free. Nothing is run, and the workers' devices are listed."""
    seen = []
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    for module in (sweep, devices):
        monkeypatch.setattr(
            module, "pick_device", lambda name: torch.device(name.replace("auto", "cuda"))
        )
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (40 * GIB, 80 * GIB))
    monkeypatch.setattr(sweep, "local_outcomes", lambda *given: seen.extend(given[2]) or [])
    return seen


@pytest.mark.parametrize(
    ("flags", "count"),
    [
        ("--scale paper --device cuda", 1),
        ("--scale paper", 1),
        ("--scale paper --device cuda --jobs 64", 2),
        ("--scale smoke --device cuda --jobs 4", 4),
        ("--scale paper --device cpu", 64),
    ],
)
def test_a_gpu_has_one_worker_or_as_many_as_fit(d3, workers, flags, count):
    said = d3("study", "length", *flags.split())
    assert len(workers) == count
    assert ("memory" in said.err) == ("64" in flags)


def test_a_notebook_has_one_worker_on_a_gpu_too(workers):
    sweep.study_records(d3core.plan_study("length", scale="paper"), max_minutes=np.inf)
    assert workers == ["cuda"]


def test_workers_on_one_gpu_claim_only_their_share(workers, monkeypatch):
    assert devices.spare_memory(torch.device("cuda")) == 40 * GIB
    monkeypatch.setenv(devices.SHARERS, "4")
    assert devices.spare_memory(torch.device("cuda")) == 10 * GIB


def capturing(monkeypatch, fails_at=None):
    """A stepper that takes CUDA's path on the CPU, and the streams that it captured on."""
    streams, stream = [], lambda *_: SimpleNamespace(wait_stream=lambda _: None)

    def graph(_, pool, stream):
        streams.append(stream)
        if len(streams) == fails_at:
            raise torch.OutOfMemoryError
        return contextlib.nullcontext()

    stand_ins = {"Stream": stream, "current_stream": stream, "graph": graph}
    stand_ins |= dict.fromkeys(("device", "stream"), contextlib.nullcontext)
    stand_ins["graph_pool_handle"] = object
    stand_ins["CUDAGraph"] = lambda: SimpleNamespace(replay=lambda: None)
    for name, value in stand_ins.items():
        monkeypatch.setattr(torch.cuda, name, value)
    stepper = Stepper(fresh("mac"), *mixed(), Recipe(steps=9, batch_size=4, lr=0.02), "fp32")
    stepper.captures = True
    return stepper, streams


def test_every_graph_is_captured_on_one_stream(monkeypatch):
    stepper, streams = capturing(monkeypatch)
    for size in (2, 3, 4):
        stepper(0, np.arange(size))
    assert (len(streams), len(set(map(id, streams)))) == (3, 1)


def test_steps_are_eager_once_a_capture_runs_out_of_memory(monkeypatch):
    stepper, streams = capturing(monkeypatch, fails_at=1)
    eager = Stepper(fresh("mac"), *mixed(), stepper.recipe, "fp32")
    with pytest.warns(UserWarning, match="without CUDA graphs"):
        stepper(0, np.arange(4))
    eager(0, np.arange(4))
    for each in (stepper, eager):
        each(1, np.arange(9))
    assert len(streams) == 1
    assert stepper.total.item() == pytest.approx(eager.total.item())


@pytest.mark.usefixtures("cluster")
@pytest.mark.parametrize("flags", ["--device cuda --slurm", "--slurm gres=gpu:1"])
def test_gpus_are_not_asked_for_with_a_cpu_build(d3, monkeypatch, flags):
    monkeypatch.setattr(torch.version, "cuda", None)
    outcome = d3.attempt("study", "length", "--scale", "smoke", *flags.split())
    assert (outcome.code, "TORCH_BUILD" in outcome.err) == (2, True)
    assert not list(Path().glob("job*.sh"))


@pytest.mark.usefixtures("cluster")
def test_jobs_are_requeued_and_inherit_nothing_from_an_allocation(monkeypatch):
    monkeypatch.setattr(submitit.helpers, "as_completed", lambda *_, **__: [])
    monkeypatch.setenv("SLURM_MEM_PER_CPU", "9")
    Path("bin/sbatch").write_text(Path("bin/sbatch").read_text() + "env >> environment\n")
    d3core.run_study(study_of("blind"), device="cpu", slurm={})
    assert "SLURM_MEM_PER_CPU" not in Path("environment").read_text()
    assert "requeue" in directives("job1.sh")
    assert "requeue" not in slurm.sbatch_options({"no-requeue": True}, "cpu")


@pytest.mark.usefixtures("cluster")
def test_a_study_stops_if_its_first_small_job_cannot_train(monkeypatch):
    monkeypatch.setattr(slurm, "_executor", submitit.LocalExecutor)
    with pytest.raises(
        d3core.TrainingError, match=r"no run was started.*'nonsense' cannot be used"
    ):
        d3core.run_study(study_of("blind"), device="nonsense", slurm={})


def test_the_doctor_tries_every_model_and_says_what_cannot_train(d3):
    report = json.loads(d3("doctor", "--device", "cpu", "--json").out)
    assert report["can_train"]
    assert {check["model"] for check in report["checks"]} == set(MODELS)
    outcome = d3.attempt("doctor", "--device", "cuda:99")
    assert (outcome.code, "cuda:99" in outcome.err) == (1, True)


def test_the_doctor_finds_a_gpu_that_disagrees_with_the_cpu(monkeypatch):
    def loss(model, grid, device, precision):
        return 3.5 if (model, grid, device.type) == ("gpt2", True, "cuda") else 3.0

    monkeypatch.setattr(doctor, "_loss", loss)
    monkeypatch.setattr(doctor, "pick_device", torch.device)
    monkeypatch.setattr(doctor, "hardware_name", lambda _: "a stand-in")
    (fault,) = d3core.doctor("cuda")["faults"]
    assert fault.startswith("gpt2 on a grid")
