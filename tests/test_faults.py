"""Kills, full disks, damage, rivals and oversized input: nothing is lost or wrongly trusted."""

import base64
import json
import resource
import shutil
import subprocess
import sys
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import h5py
import pytest
from conftest import load, save
from hypothesis import given
from hypothesis import strategies as st

import d3core
from d3core.files import DEEPEST, parse_json
from d3core.studies import records, runner
from d3core.studies.cache import load_visuals
from d3core.studies.sources import Source
from d3core.training import trainer

BLIND = d3core.plan_run("blind", "2-hop-a", scale="smoke", device="cpu")
TRAIN = ("train", "--model", "blind", "--train", "2-hop-a", "--scale", "smoke", "--device", "cpu")


@contextmanager
def full_disk(room):
    """The system itself refuses to let any file grow past `room` bytes."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def flip(path, where=0.5):
    content = bytearray(Path(path).read_bytes())
    content[int(where * len(content))] ^= 0x10
    Path(path).write_bytes(content)


def scores(path):
    return load(path, "curve"), load(path, "evaluations")


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def eager_checkpoints(monkeypatch):
    monkeypatch.setattr(trainer, "_CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(trainer, "_SAVING_SHARE", float("inf"))


def test_a_kill_during_generation_leaves_the_old_file(d3, scenes_file):
    save("q.json", ["old"])
    arguments = ["questions", "2-hop-a", "--scenes", scenes_file, "--out", "q.json", "--count"]
    job = subprocess.Popen([sys.executable, "-m", "d3core", *arguments, "40000"])
    while job.poll() is None and not any(part.stat().st_size for part in Path().glob(".*.part")):
        time.sleep(0.005)
    job.kill()
    assert (job.wait(), load("q.json")) == (-9, ["old"])
    d3(*arguments, 9)
    assert len(load("q.json", "questions")) == 9


def test_a_kill_while_a_checkpoint_is_written_resumes_from_the_last(d3, smoke_runs, monkeypatch):
    code = f"""
import os, pathlib, d3core.cli
from d3core.training import trainer
trainer._CHECKPOINT_SECONDS, trainer._SAVING_SHARE = 0, 1e9
write, count = pathlib.Path.write_bytes, iter(range(99))
def cut(path, content):
    last = next(count) == 10
    write(path, content[:999] if last else content)
    last and os.kill(os.getpid(), 9)
pathlib.Path.write_bytes = cut
d3core.cli.main({TRAIN})"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == -9
    steps, step = [], trainer.Stepper.__call__
    monkeypatch.setattr(trainer.Stepper, "__call__", lambda *a: (steps.append(a[1]), step(*a)))
    assert scores(d3(*TRAIN).out.strip()) == scores(runner.record_path(BLIND, smoke_runs))
    assert steps == list(range(10, 30))


@pytest.mark.parametrize(
    "line",
    [
        "scenes --count 9 --seed 1 --out s.json",
        "questions 2-hop-a --scenes s.json --count 30 --seed 1 --out q.json",
        "convert questions q.json --out q.h5",
        "mix q.json q.json --renumber --out s.json",
        "render s.json --limit 1 --jobs 1 --out images",
    ],
)
def test_a_full_disk_changes_no_file(d3, line):
    d3("scenes", "--count", 9, "--out", "s.json")
    d3("questions", "2-hop-a", "--scenes", "s.json", "--count", 30, "--out", "q.json")
    d3("render", "s.json", "--limit", 1, "--out", "images")
    before = files()
    with full_disk(2000):
        outcome = d3.attempt(*line.split())
    (said,) = outcome.err.splitlines()
    assert (outcome.code, files()) == (1, before)
    assert line.split()[-1] in said


@pytest.mark.parametrize("room", [500, 20_000])
def test_a_run_that_meets_a_full_disk_finishes_later(d3, smoke_runs, eager_checkpoints, room):
    with full_disk(room):
        outcome = d3.attempt(*TRAIN)
    assert (outcome.code, len(outcome.err.splitlines())) == (1, 1)
    assert d3core.results("runs") == []
    assert scores(d3(*TRAIN).out.strip()) == scores(runner.record_path(BLIND, smoke_runs))


def test_one_wrong_bit_in_a_checkpoint_starts_the_run_again(d3, smoke_runs, eager_checkpoints):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runner, "save_trained", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            d3(*TRAIN)
    flip(next(Path("runs/weights").glob("*.checkpoint")), 0.4)
    said = d3(*TRAIN)
    assert "checkpoint is damaged" in said.err
    assert scores(said.out.strip()) == scores(runner.record_path(BLIND, smoke_runs))


@pytest.mark.parametrize("vision", ["objects", "resnet"])
def test_one_wrong_bit_in_the_cache_is_noticed(d3, small_resnet, vision):
    front_end = d3core.plan_run("mac", "2-hop-a", vision=vision, backbone=small_resnet).front_end
    source = Source("valA", 2, (3, 10))
    load_visuals(source, front_end, Path("runs"))
    before = files()
    flip(*Path("runs").rglob("*.np?"))
    load_visuals(source, front_end, Path("runs"))
    assert files() == before


def test_damage_to_a_finished_run_is_named_or_mended(d3, smoke_runs, scenes_file):
    runs = Path(shutil.copytree(smoke_runs, "runs"))
    path, sheets = runner.record_path(BLIND, runs), sorted(runs.glob("tests/*.json"))
    record, before = load(path), files()

    for stored_test in sheets:
        save(stored_test, load(stored_test) | {"answers": load(stored_test, "answers")[:-8]})
    d3.refuses("claims", "--runs", runs, naming=["runs/tests/", "packed column"])
    d3(*TRAIN)
    assert files() == before

    marked = {k: s | {"predictions": "AAAA"} for k, s in record["evaluations"].items()}
    for change in ({"evaluations": marked}, {"evaluations": {"a": 1}}, {"config": {}}):
        save(path, record | change)
        d3.refuses("claims", "--runs", runs, naming=[path.name, "damaged"])
    save(path, record | {"format": 3})
    d3.refuses(*TRAIN, naming=[path, "newer"])
    assert load(path, "format") == 3

    save(path, record)
    flip(weights := runs / "weights" / f"{BLIND.name}.safetensors", 0.9)
    save("q.json", [{"image_index": 0, "question": "Is there a cube?"}])
    answer = ("answer", "q.json", "--scenes", scenes_file, "--run", path, "--out", "a.json")
    d3.refuses(*answer, naming=[weights, "checksum"])


def test_two_writers_of_one_file_leave_one_whole(d3):
    rivals = [d3core.sample_scenes(count) for count in (60, 90)]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda scenes: d3core.write_scenes(scenes, "s.json"), rivals * 3))
    assert [path.name for path in files()] == ["s.json"]
    assert len(d3core.read_scenes("s.json")) in (60, 90)


@given(st.lists(st.booleans(), min_size=DEEPEST - 3, max_size=DEEPEST + 3))
def test_nesting_is_limited_at_the_stated_depth(kinds):
    content = "[[[ text"
    for is_list in kinds:
        content = [0, content] if is_list else {"key": content}
    if len(kinds) <= DEEPEST:
        assert parse_json(json.dumps(content)) == content
    else:
        with pytest.raises(d3core.InputError, match="nested too deeply"):
            parse_json(json.dumps(content))


def test_input_beyond_the_limits_is_refused(d3, scenes_file, monkeypatch):
    with open("huge.json", "wb") as file:
        file.truncate(4 * 2**30 + 1)
    d3.refuses("render", "huge.json", "--out", "images", naming=["huge.json", "bytes"])
    Path("huge.json").unlink()

    d3("questions", "2-hop-a", "--scenes", scenes_file, "--count", 2, "--out", "q.h5")
    with h5py.File("q.h5", "w") as file:
        file.create_dataset("questions", (10**9, 50), "i4", chunks=(9, 9))
    d3.refuses("convert", "questions", "q.h5", "--out", "o.json", naming=["q.h5", "unpacks"])

    doubling = "".join(f"  - &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
    for text, cause in [
        (f"hops:\n  - &a0 [1]\n{doubling}", "values"),
        ("hops: &a [*a]", "values"),
        ("#" * 70_000, "bytes"),
        ("[" * 5000, "YAML"),
    ]:
        Path("set.yaml").write_text(text)
        arguments = ("set.yaml", "--scenes", scenes_file, "--count", 1, "--out", "o.json")
        d3.refuses("questions", *arguments, naming=["set.yaml", cause])

    monkeypatch.setattr(records, "_MOST_PACKED", 400)
    with pytest.raises(d3core.InputError, match="too long"):
        records.unpack(base64.b64encode(zlib.compress(bytes(4000))).decode())
