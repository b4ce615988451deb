"""A specimen of each version of each format, in `formats/`. They are never made again or edited."""

import shutil
from pathlib import Path

import pytest
from conftest import load

import d3core
from d3core.datasets import scene_files
from d3core.extras.retraining import replan
from d3core.studies import records, weights
from d3core.training import trainer

SPECIMENS = Path(__file__).with_name("formats")
NEWEST = {
    "data": scene_files.FORMAT_VERSION,
    "record": records.SORTED_FORMAT,
    "weights": weights.FORMAT,
    "checkpoint": trainer.CHECKPOINT_FORMAT,
}


def versions(kind):
    folders = [SPECIMENS / f"{kind}-{n}" for n in range(1, NEWEST[kind] + 1)]
    return pytest.mark.parametrize("folder", folders, ids=lambda folder: folder.name)


@versions("data")
def test_a_data_set_opens_whole(d3, folder):
    d3("convert", "scenes", folder / "scenes.json", "--out", "s.json")
    assert load("s.json", "scenes") == load(folder / "scenes.json", "scenes")
    questions = load(folder / "questions.json", "questions")
    for name in ("questions.json", "questions.h5"):
        read = d3core.read_questions(folder / name).records
        assert [q["question"] for q in read] == [q["question"] for q in questions]
        d3("execute", folder / name, "--scenes", "s.json", "--out", "a.json")
        assert [a["answer"] for a in load("a.json")] == [q["answer"] for q in questions]


@versions("record")
def test_records_open_whole(d3, folder):
    assert d3("results", "--runs", folder, "--csv").out == (folder / "results.csv").read_text()
    value = {
        row["train_set"]: row["value"]
        for row in d3core.results(folder)
        if (row["test_set"], row["palette"], row["metric"]) == ("2-hop-ood", "b", "accuracy")
    }
    (row,) = (row for row in d3core.claims(folder) if row["claim"] == "C3" and row["seeds"])
    assert row["effect"] == pytest.approx(value["2-hop-a+1-hop-full@0.3"] - value["2-hop-a"])


def test_sorted_predictions_are_read_in_the_order_of_their_questions():
    plain, tight = (list(records.run_records(SPECIMENS / f"record-{n}")) for n in (1, 2))
    for before, after in zip(plain, tight, strict=True):
        for key, scores in before["evaluations"].items():
            ours = after["evaluations"][key]["predictions"]
            assert ours != scores["predictions"]
            assert (records.unpack(ours) == records.unpack(scores["predictions"])).all()


def test_sorted_predictions_name_the_test_that_they_lack(d3):
    shutil.copytree(SPECIMENS / "record-2", "runs", ignore=shutil.ignore_patterns("tests"))
    key, scores = next(iter(next(records.run_records("runs"))["evaluations"].items()))
    with pytest.raises(d3core.InputError, match=key):
        records.unpack(scores["predictions"])


@versions("weights")
def test_weights_give_the_answers_that_they_gave(d3, folder):
    data = (SPECIMENS / "data-1/questions.json", "--scenes", SPECIMENS / "data-1/scenes.json")
    d3("answer", *data, "--run", folder / "mac.safetensors", "--out", "a.json")
    assert load("a.json") == load(folder / "answers.json")


@versions("checkpoint")
def test_a_checkpoint_resumes(d3, folder, monkeypatch):
    finished = load(folder / "finished.json")
    shutil.copytree(folder / "weights", "runs/weights")
    steps, step = [], trainer.Stepper.__call__
    monkeypatch.setattr(trainer.Stepper, "__call__", lambda *a: (steps.append(a[1]), step(*a)))
    curve = load(d3core.train(replan(finished), "runs", device="cpu"), "curve")
    assert steps == list(range(20, 30))
    assert [p["loss"] for p in curve] == pytest.approx(
        [p["loss"] for p in finished["curve"]], rel=0.02
    )
