"""Sweeps in local processes and on Slurm, and retraining a record."""

import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest
import submitit
from conftest import load, save

import d3core
from d3core.files import lock_for
from d3core.studies import runner, slurm, sweep
from d3core.studies.catalogue import Study
from d3core.studies.estimates import estimate_minutes
from d3core.studies.workers import local_outcomes

QUICK = ("--scale", "smoke", "--vision", "scene", "--device", "cpu")
MODELS = """
import os, signal
from pathlib import Path
from d3core.models.blind import Blind
from d3core.training import trainer

class Raises(Blind):
    def forward(self, batch):
        raise ZeroDivisionError("a fault")

class Dies(Blind):
    def forward(self, batch):
        os._exit(9)

class Stopped(Blind):
    \"\"\"Notes each step, and at the twelfth gets the signal that the file `signal` names.\"\"\"
    def loss(self, batch, answers):
        trainer._CHECKPOINT_SECONDS, trainer._SAVING_SHARE = 0, 1e9
        with open("steps", "a") as steps:
            steps.write(".")
        if Path("steps").stat().st_size == 12 and Path("signal").exists():
            os.kill(os.getpid(), getattr(signal, Path("signal").read_text()))
        return super().loss(batch, answers)

if Path("signal").exists():
    trainer._CHECKPOINT_SECONDS = 0
"""


@pytest.fixture
def faulty(d3, monkeypatch):
    Path("faulty.py").write_text(MODELS)
    monkeypatch.syspath_prepend(".")
    monkeypatch.setattr("d3core.training.trainer._CHECKPOINT_SECONDS", 20.0)
    monkeypatch.setattr("d3core.training.trainer._SAVING_SHARE", 0.02)
    yield
    sys.modules.pop("faulty", None)


@pytest.fixture
def cluster(d3, monkeypatch):
    """Slurm's commands as stand-ins: sbatch keeps each script, and runs nothing."""
    Path("bin").mkdir()
    sbatch = 'n=$(ls job*.sh 2>/dev/null | wc -l); cp "$1" job$n.sh; echo Submitted batch job 7$n'
    for name, code in {"sbatch": sbatch, "srun": "", "sacct": ""}.items():
        Path("bin", name).write_text(f"#!/bin/sh\n{code}\n")
        Path("bin", name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path('bin').resolve()}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture
def local_cluster(cluster, monkeypatch):
    monkeypatch.setattr(slurm, "_executor", submitit.LocalExecutor)


def plan(model, **settings):
    return d3core.plan_run(model, "2-hop-a", scale="smoke", device="cpu", **settings)


def study_of(*models):
    return Study("own", tuple(map(plan, models)), ())


def scores(path):
    return load(path, "curve"), load(path, "evaluations")


def directives(script):
    lines = [line for line in Path(script).read_text().splitlines() if line.startswith("#SBATCH")]
    return dict(shlex.split(line)[1].removeprefix("--").partition("=")[::2] for line in lines)


@pytest.mark.parametrize(
    ("jobs", "model", "cause"),
    [
        (1, "Raises", "ZeroDivisionError: a fault"),
        pytest.param(2, "Dies", "its process died", marks=pytest.mark.slow),
    ],
)
def test_a_run_that_crashes_does_not_stop_the_rest(faulty, capsys, jobs, model, cause):
    study = Study("own", (plan(f"faulty:{model}"), *(plan("blind", seed=s) for s in range(3))), ())
    with pytest.raises(d3core.TrainingError, match=f"1 of 4 runs failed.*{cause}"):
        d3core.run_study(study, "runs", jobs=jobs, device="cpu")
    assert capsys.readouterr().err.count(": done") == 3
    assert sweep.missing_runs(study, "runs") == [study.runs[0]]


def test_a_killed_sweep_resumes_to_the_same_result(faulty):
    Path("signal").write_text("SIGKILL")
    arguments = ["study", "length", "--models", "faulty:Stopped", "--jobs", "1", *QUICK]
    assert subprocess.run([sys.executable, "-m", "d3core", *arguments]).returncode == -9
    Path("signal").unlink()
    study = study_of("faulty:Stopped")
    (resumed,) = d3core.run_study(study, "runs", device="cpu")
    assert Path("steps").stat().st_size == 30 + 1  # only the step that was cut is done twice
    assert scores(resumed) == scores(d3core.run_study(study, "other", device="cpu")[0])


def test_a_sweep_puts_off_the_run_that_another_is_doing(d3, monkeypatch):
    study, order = Study("own", tuple(plan("blind", seed=s) for s in range(3)), ()), []
    monkeypatch.setattr(sweep, "train", lambda run, *_, **__: order.append(run.seed))
    with lock_for(runner.record_path(study.runs[0], "runs")):
        d3core.run_study(study, "runs", device="cpu")
    assert order == [1, 2, 0]


@pytest.mark.slow
def test_two_sweeps_share_a_folder_and_do_each_run_once(faulty):
    arguments = ["study", "length", "--models", "faulty:Stopped", "--jobs", "1", *QUICK]
    sweeps = [subprocess.Popen([sys.executable, "-m", "d3core", *arguments]) for _ in range(2)]
    assert [process.wait() for process in sweeps] == [0, 0]
    assert Path("steps").stat().st_size == 2 * 30
    assert len({row["run"] for row in d3core.results("runs")}) == 4


def note_device(run, *, device, jobs):
    Path(f"{device} {os.getpid()}").touch()
    deadline = time.monotonic() + 120
    while len(list(Path().glob("cuda*"))) < 2 and time.monotonic() < deadline:
        time.sleep(0.1)


def test_each_worker_keeps_to_its_device(d3):
    todo = [plan("blind", seed=seed) for seed in range(5)]
    outcomes = dict(local_outcomes(note_device, todo, ["cuda:0", "cuda:1"], lambda run: False))
    assert outcomes == dict.fromkeys(todo)
    devices, processes = zip(*(path.name.split() for path in Path().iterdir()), strict=True)
    assert sorted(devices) == ["cuda:0", "cuda:1"]
    assert len(set(processes)) == 2


@pytest.mark.parametrize(("flags", "numbers"), [((), "02"), (("--jobs", 3), "020")])
def test_jobs_are_spread_over_the_devices(d3, monkeypatch, flags, numbers):
    seen = []
    monkeypatch.setattr(sweep, "pick_device", lambda name: name)
    monkeypatch.setattr(sweep, "spare_memory", lambda _: 2**34)
    monkeypatch.setattr(sweep, "local_outcomes", lambda *given: seen.append(given) or [])
    d3("study", "length", "--scale", "smoke", "--devices", "0,2", *flags)
    assert seen[0][2] == [f"cuda:{number}" for number in numbers]


def test_the_batch_scripts(d3, cluster, monkeypatch):
    monkeypatch.setattr(submitit.helpers, "as_completed", lambda *_, **__: [])
    monkeypatch.setattr("torch.version.cuda", "13.0")
    options = ("partition=gpu", "time=1-02:00:00", "job-name=my runs", "exclusive")
    flags = ("--models", "vnmn", "--scale", "paper", "--device", "cuda", "--jobs", 8)
    said = d3("study", "length", *flags, "--slurm", *options).err
    assert "job 71 has 18 runs" in said  # generators, executors and blind models
    check, first, second = (directives(f"job{number}.sh") for number in range(3))
    wanted = {"partition": "gpu", "time": "1560", "job-name": "my runs", "exclusive": ""}
    wanted |= {"gpus-per-node": "1", "mem": "16G", "signal": "USR2@90"}
    assert (wanted | {"array": "0-17%8", "dependency": "afterok:70"}).items() <= first.items()
    assert (
        wanted | {"array": "0-5%6", "dependency": "afterok:70,afterany:71"}
    ).items() <= second.items()
    assert (wanted | {"time": "10"}).items() <= check.items()
    assert "dependency" not in check


def test_a_users_own_memory_and_gpus_replace_ours():
    options = slurm.sbatch_options({"mem-per-cpu": "4G", "gres": "gpu:a100:1"}, "cuda")
    assert not {"mem", "gpus_per_node"} & options.keys()
    assert "gpus_per_node" not in slurm.sbatch_options({}, "cpu")


@pytest.mark.slow
def test_a_job_that_runs_out_of_time_resumes_from_its_checkpoint(faulty, local_cluster):
    Path("signal").write_text("SIGUSR2")  # what Slurm sends when the time is nearly up
    study = study_of("faulty:Stopped", "faulty:Raises")
    with pytest.raises(d3core.TrainingError, match=r"1 of 2 runs failed.*Raises.*; see ") as raised:
        d3core.run_study(study, "runs", device="cpu", slurm={})
    assert "ZeroDivisionError" in Path(str(raised.value).rpartition("see ")[2]).read_text()
    assert Path("steps").stat().st_size == 30 + 1
    Path("signal").unlink()
    unbroken = d3core.train(study.runs[0], "other", device="cpu")
    assert scores(runner.record_path(study.runs[0], "runs")) == scores(unbroken)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--slurm", "time=soon"], "time must be"),
        (["--slurm", "time=1"], "5 minutes or more"),
        (["--slurm", "array=0-3"], "cannot be changed"),
        (["--slurm", "comment=a\nb"], "'comment'"),
        (["--slurm", "partition=none"], "invalid partition"),
        (["--devices", "99"], "cuda:99"),
    ],
)
def test_mistakes_are_named(d3, cluster, options, cause):
    Path("bin/sbatch").write_text("#!/bin/sh\necho 'sbatch: error: invalid partition' >&2; exit 1")
    outcome = d3.attempt("study", "length", "--scale", "smoke", *options)
    assert outcome.code == 2
    assert cause in outcome.err.splitlines()[-1]


def test_retraining_reports_the_distance_from_the_record(d3, monkeypatch):
    flags = ("--model", "nsvqa", "--generator", "single-stream", "--typed", "--steps", 7)
    path = d3("train", *flags, "--train", "two-attributes", "--train-size", 99, *QUICK).out.strip()
    record = load(path)
    next(iter(record["evaluations"].values()))["metrics"]["accuracy"] -= 2.5
    fits, fit = [], runner.fit
    monkeypatch.setattr(runner, "fit", lambda *a, **k: fits.append(1) or fit(*a, **k))
    rows = d3core.retrain(save("changed.json", record), device="cpu")
    assert [row["difference"] for row in rows] == [2.5, 0, 0, 0, 0, 0]
    assert {row["same"] for row in rows} == {100}
    assert len(d3("retrain", path, "--device", "cpu").out.splitlines()) == 7
    assert len(fits) == 2  # neither the run in `runs` nor the first retraining stood in


def test_a_record_that_cannot_be_retrained_says_why(d3, smoke_runs):
    record = load(runner.record_path(plan("mac"), smoke_runs))
    record["config"]["versions"]["trainer"] = 0
    d3.refuses("retrain", save("old.json", record | {"run": "0"}), naming=["old.json", "versions"])
    record["config"]["model"] = "unloaded:Model"
    d3.refuses("retrain", save("own.json", record), naming=["own.json", "user's own"])
    assert "unloaded" not in sys.modules
    d3.refuses("retrain", "0123456789abcdef", naming=["no shipped run"])


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        *((model, {}) for model in ("blind", "film", "gpt2", "mac", "sepstem-gt", "vnmn-gt")),
        ("mac", {"vision": "resnet", "recipe": "grid"}),
    ],
)
def test_a_further_run_is_estimated_at_about_what_the_stored_ones_took(tmp_path, model, settings):
    runs = [d3core.plan_run(model, "2-hop-a", seed=s, device="cpu", **settings) for s in range(3)]
    further = estimate_minutes(runs, tmp_path) - estimate_minutes(runs[1:], tmp_path)
    took = [sweep.stored_record(run)["seconds"]["training"] / 60 for run in runs]
    assert 0.8 * min(took) < further < 1.5 * max(took)
