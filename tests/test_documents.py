"""The README against the stored records, and those against themselves and today's code."""

import re
import runpy

import numpy as np
import pytest
import yaml
from conftest import ROOT

import d3core
from d3core.extras.answering.parsing import SHIPPED_PARSER
from d3core.extras.retraining import replan
from d3core.extras.upkeep.training_benchmarks import MIX
from d3core.files import file_digest
from d3core.models import MODELS
from d3core.pages.index import Opening
from d3core.questions.vocabulary import CLEVR
from d3core.studies.evaluation import questions_of
from d3core.studies.records import read_record, run_records, shipped, stored_benchmark, unpack
from d3core.studies.study_files import chapters
from d3core.studies.sweep import missing_runs, without_awaited
from d3core.vision import detector
from d3core.world import renderer
from d3core.world.attributes import VALUES

BENCHMARKS = (
    *("generation", "detector", "speed", "learning"),
    *("scaling", "real-images", "split", "audit", "mix"),
)
README = " ".join((ROOT / "README.md").read_text().split())


@pytest.mark.parametrize(
    "name", [n for n, c in chapters().items() if c.experiment.data_set == "clevr"]
)
def test_the_shipped_records_are_of_todays_code(name):
    study = without_awaited(d3core.plan_study(name, device="cpu"), shipped("records"))
    assert missing_runs(study, shipped("records")) == []
    for test_set in {test_set for run in study.runs for test_set in run.data.test_sets()}:
        stored = read_record(shipped("records") / "tests" / f"{test_set.key}.json")
        assert stored["digest"] == questions_of(test_set).digest()


@pytest.mark.parametrize("name", ["tallyqa", "gqa", "daquar"])
def test_the_shipped_runs_on_photographs_are_whole(name):
    assert missing_runs(d3core.plan_study(name, device="cpu"), shipped("records")) == []


def test_no_shipped_record_is_outdated():
    for record in run_records():
        assert (run := replan(record)).name == record["run"]
        assert "photos" in record["config"] or run.variant == record["variant"]


def test_the_records_stay_small():
    assert sum(path.stat().st_size for path in shipped("records").rglob("*.json")) < 60e6


def test_stored_metrics_follow_from_stored_predictions():
    groups = [["yes", "no"], list(map(str, range(11))), *VALUES.values()]
    kinds = sum(n * np.isin(CLEVR.answer.names, names) for n, names in enumerate(groups, 1))
    evaluations = [pair for record in run_records() for pair in record["evaluations"].items()]
    assert evaluations
    for key, scores in evaluations:
        for metric in scores["metrics"] if "sums" in scores else ():
            right, total = (unpack(scores["sums"][name]).sum() for name in (metric, "all"))
            assert scores["metrics"][metric] == pytest.approx(100 * right / total, abs=0.01)
        if "exact" in scores:
            exact = 100 * unpack(scores["exact"]).mean()
            assert scores["metrics"]["program_accuracy"] == pytest.approx(exact, abs=1e-3)
        if "predictions" not in scores or "sums" in scores:
            continue
        ours = unpack(scores["predictions"])
        true = unpack(read_record(shipped("records") / "tests" / f"{key}.json")["answers"])
        right_type = kinds[ours] == kinds[true]
        assert scores["metrics"]["accuracy"] == pytest.approx(100 * (ours == true).mean(), abs=1e-3)
        assert scores["metrics"]["wrong_type"] == pytest.approx(
            100 * (~right_type).mean(), abs=1e-3
        )


def test_the_stored_benchmarks_are_of_todays_code():
    for name in ("generation", "detector", "real-images"):
        assert stored_benchmark(name)["versions"] == {
            "renderer": renderer.VERSION,
            "detector": detector.VERSION,
        }
    assert {row["run"] for row in stored_benchmark("real-images")["rows"]} == {
        run.name
        for run in d3core.plan_study("length", models="mac", seeds="0,1,2", device="cpu").runs
    }
    for row in [*stored_benchmark("speed")["rows"], *stored_benchmark("learning")["rows"]]:
        assert row["run"] == d3core.plan_run(row["model"], MIX, recipe="fixed", device="cpu").name


def test_the_readmes_figures_are_the_recorded_ones():
    study = d3core.compare_study("length", runs=shipped("records"), max_minutes=0)
    tests = [("2-hop-a", "a"), ("2-hop-ood", "b"), ("3-hop-ood", "b")]
    for model in ("mac", "blind"):
        for mix, label in zip(study.mixes, ("biased", "with D3"), strict=True):
            figures = " | ".join(f"{study.mean(model, mix, *test):.1f}" for test in tests)
            assert f"| `{model}`, {label} | {figures} |" in README
    assert (
        "from {:.1f}% to {:.1f}%".format(*(study.mean("mac", m, "2-hop-ood") for m in study.mixes))
        in README
    )
    assert all(f"*{question}*" in README for question, _ in Opening().asked)
    assert stored_benchmark("answers")["parser"] == file_digest(SHIPPED_PARSER)
    for row in stored_benchmark("answers")["rows"][0:3:2]:
        assert f"{row['accuracy']:.0f}% of {row['n']:,} {row['questions']}" in README
    rates, real = (
        stored_benchmark("generation")["per_second"],
        stored_benchmark("detector")["scores"]["real, odd"],
    )
    questions, images = round(rates["questions_as_tokens"], -3), rates["images_as_png"]
    assert f"{questions:,.0f} questions or {images:.0f} images" in README
    assert f"{real['recall']:.1f}% of the objects in {real['images']} real" in README


def test_the_readmes_figure_is_drawn_from_the_records():
    drawn = runpy.run_path(str(ROOT / "scripts/headline.py"))["headline"]()
    assert (ROOT / "book/_static/headline.svg").read_text() == drawn


def test_every_work_that_is_cited_is_in_the_bibliography():
    keys = re.findall(r"^@\w+\{(\w+),", (ROOT / "book/references.bib").read_text(), re.M)
    pages = [p for end in ("md", "py") for p in ROOT.glob(f"[bn]*ook*/**/*.{end}")]
    text = " ".join(" ".join(page.read_text().replace("\n#", "").split()) for page in pages)
    cited = re.findall(r"([A-Z][\w']+) (?:et al\.|and [A-Z]\w+),? \(?(20\d\d)", text)
    assert {name.lower().replace("'", "") + year for name, year in cited} == set(keys)


def test_the_citation_is_of_this_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == d3core.__version__
    assert f"version = {{{d3core.__version__}}}" in (ROOT / "book/cite.md").read_text()


@pytest.mark.slow
def test_the_benchmarks_run(d3, smoke_runs):
    d3("scenes", "--count", 40, "--split", "val", "--out", "clevr/scenes/CLEVR_val_scenes.json")
    d3(
        "render",
        "clevr/scenes/CLEVR_val_scenes.json",
        "--size",
        "240x160",
        "--out",
        "clevr/images/val",
    )
    for name in BENCHMARKS:
        d3(
            "benchmark",
            name,
            "--scale",
            "smoke",
            "--device",
            "cpu",
            "--clevr",
            "clevr",
            "--runs",
            smoke_runs,
            "--out",
            f"{name}.json",
        )
        assert read_record(f"{name}.json").keys() == stored_benchmark(name).keys()
    assert read_record("detector.json")["scores"]["real, odd"]["images"] == 20
    assert [row["model"] for row in read_record("speed.json")["rows"]] == list(MODELS)
    for row in read_record("learning.json")["rows"]:
        assert row["ours"]["accuracy"] < 75
        assert row["baseline"]["seconds"] >= row["ours"]["seconds"]
    # These "real" images are our own renders, so both views must score alike.
    rows = read_record("real-images.json")["rows"]
    real, rendered = (
        [row["accuracy"] for row in rows if row["images"] == view] for view in ("real", "rendered")
    )
    assert real == rendered
