import csv
import io
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import load, save
from hypothesis import given
from hypothesis import strategies as st

import d3core
from d3core.questions.vocabulary import CLEVR
from d3core.studies import runner
from d3core.studies.catalogue import Study
from d3core.studies.evaluation import questions_of
from d3core.studies.records import pack, unpack
from d3core.studies.sources import load_scenes
from d3core.vision import detector, front_ends

SMOKE = ("--scale", "smoke", "--device", "cpu")
MAC = d3core.plan_run("mac", "2-hop-a", scale="smoke", device="cpu")
STUDY = ("study", "length", "--models", "mac", *SMOKE)


@pytest.fixture
def runs(d3, smoke_runs):
    return Path(shutil.copytree(smoke_runs, "runs"))


def forbid(monkeypatch, module, name):
    monkeypatch.setattr(module, name, lambda *_, **__: pytest.fail(f"{name} ran again"))


def scores(record):
    return record["curve"], record["evaluations"]


def test_results_have_the_contracts_columns(d3, smoke_runs):
    text = d3("results", "--runs", smoke_runs, "--csv").out
    assert text.startswith(
        "run,study,scale,model,vision,variant,train_set,train_size,test_set,palette,seed,metric,value,n\n"
    )
    rows = list(csv.DictReader(io.StringIO(text)))

    def distinct(*keys):
        return {" ".join(row[key] for key in keys) for row in rows}

    assert len(rows) == 4 * 5 * 2 * 4  # runs, tests, palettes, metrics
    assert distinct("model", "vision") == {"mac objects", "blind none"}
    assert distinct("train_set") == {"2-hop-a", "2-hop-a+1-hop-full@0.3"}
    assert distinct("test_set") == {"2-hop-a", "0-hop", "2-hop-ood", "3-hop-a", "3-hop-ood"}
    assert distinct("study", "scale", "variant") == {"length smoke "}
    assert distinct("metric") == {"accuracy", "wrong_type", "accuracy_shuffled", "accuracy_masked"}


@given(st.lists(st.integers(-(2**31), 2**31 - 1)))
def test_packed_numbers_come_back(values):
    assert unpack(pack(np.array(values, int))).tolist() == values


def test_a_runs_name_follows_what_decides_its_result(monkeypatch, tmp_path):
    def name(model="mac", mix="2-hop-a+1-hop-full@0.3", **settings):
        return d3core.plan_run(model, mix, **settings).name

    changes = [
        {},
        {"seed": 1},
        {"lr": 0.1},
        {"steps": 9},
        {"vision": "scene"},
        {"train_size": 9},
        {"batch_size": 9},
        {"precision": "bf16", "seed": 1, "lr": 0.1},
        {"precision": "fp32", "seed": 1, "lr": 0.1},
        {"vision": "resnet"},
        {"vision": "resnet", "backbone": "resnet50"},
    ]
    assert len({name(**change) for change in changes}) == len(changes)
    assert name(mix="1-hop-full@3/10+2-hop-a") == name()
    assert name("blind", vision="scene") == name("blind")
    own, names = tmp_path / "own.yaml", set()
    for hops in (1, 2):
        own.write_text(f"hops: {hops}\nfamilies: [{{}}]")
        names.add(name(mix=str(own)))
    assert len(names) == 2
    before = name(), name("blind")
    monkeypatch.setattr(detector, "VERSION", 99)
    assert name() != before[0]
    assert name("blind") == before[1]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("base", ["two-attributes", "two-attributes-cs", "2-hop-a"])
def test_the_books_test_scenes_supply_evenly_balanced_tests(base):
    for test_set in d3core.plan_run("blind", base).data.test_sets():
        questions = d3core.sample_questions(
            test_set.questions, load_scenes(test_set.source), test_set.size
        )
        assert np.ptp(np.unique(questions.families, return_counts=True)[1]) <= 1


def test_finished_work_is_not_done_again(d3, runs, monkeypatch):
    forbid(monkeypatch, runner, "fit")
    forbid(monkeypatch, front_ends, "detect")
    assert d3(*STUDY, "--dry-run").out.startswith("0 of 4 runs")
    assert len(d3(*STUDY).out.splitlines()) == 4
    path = d3("train", "--model", "mac", "--train", "2-hop-a", *SMOKE).out.splitlines()[-1]
    assert load(path, "studies") == ["length"]

    # A new test needs neither training nor perception.
    d3core.train(MAC, runs, tests=["1-hop-b"], study="another")
    rows = [row for row in d3core.results(runs) if row["test_set"] == "1-hop-b"]
    assert sorted(row["study"] for row in rows) == ["another"] * 8 + ["length"] * 8


def test_results_do_not_depend_on_the_workers(d3, smoke_runs):
    shutil.copytree(smoke_runs / "cache", "runs/cache")
    paths = d3(*STUDY, "--jobs", 2).out.splitlines()
    assert [scores(load(path)) for path in paths] == [
        scores(load(smoke_runs / Path(path).name)) for path in paths
    ]


@pytest.mark.parametrize("vision", ["objects", pytest.param("resnet", marks=pytest.mark.slow)])
def test_a_study_of_every_model(d3, runs, vision, small_resnet):
    flags = ("--vision", vision, "--backbone", small_resnet, "--steps", 2, "--d3-sets", "2-hop-a")
    assert "two-stream" in d3("study", "length", *SMOKE, *flags, "--dry-run").out
    records = [load(path) for path in d3("study", "length", *SMOKE, *flags).out.splitlines()]
    fronts = {r["config"]["model"]: r["config"]["vision"] for r in records}
    neural = ["mac", "film", "gpt2", "vnmn-gt", "vnmn", "sepstem-gt", "sepstem"]
    others = {"blind": "none", "nsvqa": "scene" if vision == "resnet" else vision}
    assert fronts == dict.fromkeys(neural, vision) | others
    assert all(len(record["evaluations"]) == 10 for record in records)


def test_a_damaged_cache_is_made_again_and_a_damaged_record_is_named(d3, runs):
    path = runner.record_path(MAC, runs)
    before = load(path)
    for shard in runs.glob("cache/*/*.npz"):
        shard.write_bytes(shard.read_bytes()[:-40])
    path.unlink()
    assert scores(load(d3core.train(MAC, runs, device="cpu"))) == scores(before)
    save(path, before | {"format": 3})
    d3.refuses("results", "--runs", runs, naming=[path, "newer"])
    path.write_text("{")
    d3.refuses("results", "--runs", runs, naming=[path, "not valid JSON"])


def test_a_failed_run_does_not_stop_the_rest(d3):
    broken, sound = (
        d3core.plan_run("mac", "2-hop-a", scale="smoke", vision="scene", lr=lr)
        for lr in (1e30, 0.01)
    )
    with pytest.raises(d3core.TrainingError, match="1 of 2 runs failed"):
        d3core.run_study(Study("two", (broken, sound), ()), "runs")
    assert {(row["run"], row["variant"]) for row in d3core.results("runs")} == {
        (sound.name, "lr=0.01")
    }


def test_answers_from_text_are_the_recorded_predictions(d3, smoke_runs):
    """The whole way round: a test set written as JSON and PNG, then read as anyone's would be."""
    run, test_set = runner.record_path(MAC, smoke_runs), MAC.data.test_sets()[0]
    scenes, recorded = load_scenes(test_set.source), load(run, "evaluations")[test_set.key]
    d3core.write_scenes(scenes[::-1], "s.json")
    d3core.write_questions(questions_of(test_set), scenes, "q.json")
    images = d3core.write_images(scenes, "images", (240, 160))
    expected = [CLEVR.answer.names[number] for number in unpack(recorded["predictions"])]
    assert len(set(expected)) > 1
    shouted = [
        {"image_index": q["image_index"], "question": q["question"].upper()}
        for q in load("q.json", "questions")
    ]
    for questions, source in (
        ("q.json", ("--scenes", "s.json")),
        (save("bare.json", shouted), ("--images", "images")),
    ):
        d3("answer", questions, *source, "--run", run, "--out", "a.json")
        assert [a["answer"] for a in load("a.json")] == expected
    report = d3core.score(load("a.json"), d3core.read_questions("q.json"))
    assert all(
        report[metric] == recorded["metrics"][metric] for metric in ("accuracy", "wrong_type")
    )

    lost = images[questions_of(test_set).scene_rows[0]]
    lost.unlink()
    arguments = ("answer", "q.json", "--images", "images", "--run", run, "--out", "b.json")
    d3.refuses(*arguments, naming=["q.json", "question 0", lost.name])
    d3(*arguments, "--skip-missing")
    assert len(load("b.json")) == sum(
        q["image_filename"] != lost.name for q in load("q.json", "questions")
    )


def test_unknown_words_and_missing_weights_are_named(d3, runs, scenes_file):
    run = runner.record_path(MAC, runs)
    save("q.json", [{"image_index": 0, "question": "Is there a zebra?"}])
    assert (
        "'zebra'"
        in d3("answer", "q.json", "--scenes", scenes_file, "--run", run, "--out", "a.json").err
    )
    arguments = ("answer", "q.json", "--scenes", scenes_file, "--out", "b.json", "--run")
    d3.refuses(*arguments, "missing.pt", naming=["missing.pt"])
    weights = runs / "weights" / f"{MAC.name}.safetensors"
    weights.write_bytes(weights.read_bytes()[:-9])
    d3.refuses(*arguments, run, naming=[weights, "damaged"])
    weights.unlink()
    d3.refuses(*arguments, run, naming=[weights, "d3 train"])


def test_training_on_a_cogent_download(d3):
    for split in ("trainA", "valA", "valB"):
        d3(
            "scenes",
            "--count",
            30,
            "--palette",
            split[-1].lower(),
            "--split",
            split,
            "--out",
            f"c/scenes/CLEVR_{split}_scenes.json",
        )
        d3(
            "render",
            f"c/scenes/CLEVR_{split}_scenes.json",
            "--size",
            "120x80",
            "--out",
            f"c/images/{split}",
        )
    arguments = ("train", "--model", "mac", "--train", "2-hop-a", *SMOKE, "--data")
    record = load(d3(*arguments, "c").out.strip())
    assert record["variant"] == "cogent"
    assert record["run"] != MAC.name
    Path("c/images/valB/CLEVR_valB_000003.png").unlink()
    d3.refuses(*arguments, "c", "--seed", 1, naming=["CLEVR_valB_000003.png"])
    assert len(list(Path("runs/weights").iterdir())) == 1  # it was found before training
    d3.refuses(*arguments, "nowhere", naming=["nowhere", "CoGenT"])


def test_quickstart_says_how_long_and_then_has_nothing_to_do(d3, runs):
    runner.record_path(MAC, runs).unlink()
    first, second = d3("quickstart", *SMOKE), d3("quickstart", *SMOKE)
    assert "about 1 min" in first.err
    assert (second.err, second.out) == ("", first.out)
    assert first.out.count(" yours  ") == 4


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train --model film2 --train 2-hop-a", "unknown model 'film2'"),
        ("train --model mac --train 2-hop-z", "unknown set '2-hop-z'"),
        ("train --model mac --train 2-hop-a --scale huge", "unknown scale"),
        ("train --model mac --train 2-hop-a --vision x", "unknown vision"),
        ("train --model mac --train 2-hop-a --steps 0", "steps must be"),
        ("train --model mac --train 2-hop-a --lr nan", "lr must be"),
        ("train --model mac --train 2-hop-a --device gpu", "device 'gpu'"),
        ("train --model mac", "--train"),
        ("train --model vnmn --train 2-hop-a --generator mac", "unknown generator"),
        ("train --model mac --train 2-hop-a --precision fp16", "unknown precision"),
        ("study length --models two-stream", "gives no answers"),
        ("benchmark speed --models vnmn --out b.json", "unknown model"),
        ("study width", "unknown study"),
        ("study length --seeds a", "seeds must be"),
        ("scenes --count 0 --out s.json", "count must be"),
        ("scenes --count 1 --palette c --out s.json", "unknown palette"),
        ("scenes --count 1 --objects 3-40 --out s.json", "objects must be"),
        ("scenes --count 1 --out .", "not a file"),
        ("render absent.json --out images", "absent.json"),
        ("results --runs absent", "not a folder"),
    ],
)
def test_mistakes_get_one_line(d3, arguments, cause):
    d3.refuses(*arguments.split(), naming=[cause])
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("from d3core.cli import build_parser; build_parser()", "torch numba"),
        ("import d3core; d3core.sample_questions, d3core.execute_questions, d3core.score", "torch"),
        (
            "import d3core; d3core.run_study, d3core.quickstart",
            "altair pandas IPython papermill spacy",
        ),
    ],
)
def test_heavy_libraries_load_only_where_they_are_used(code, unwanted):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert not set(unwanted.split()) & set(loaded)
