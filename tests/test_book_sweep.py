"""The script that makes the book's runs: their order, and the records that it keeps."""

import runpy
from pathlib import Path

import pytest
from conftest import ROOT
from photos import gqa_download
from test_claims import write_pair

import d3core
from d3core.studies.records import run_records, shipped


@pytest.fixture(scope="module")
def sweep():
    return runpy.run_path(str(ROOT / "scripts/sweep.py"))


def test_the_sweep_gives_five_seeds_to_every_side_of_every_claim_on_objects(sweep):
    from d3core.analysis.contrasts import contrasts

    seeds = {}
    for run in sweep["first_look"]():
        seeds.setdefault((run.model, str(run.train)), set()).add(run.seed)
    for contrast in contrasts():
        if not 21 <= int(contrast.claim[1:]) <= 27:
            for side in contrast.sides:
                assert seeds.get((side.model, side.train)) == set(range(5)), (contrast.claim, side)


def test_only_an_undecided_row_takes_five_more_seeds(d3, sweep):
    write_pair("mac", [50, 60, 70, 60, 60])
    write_pair("film", [0, 0, 0, 0, 90])
    write_pair("gpt2", [0, 0, 90])  # its first look is unfinished
    write_pair("vnmn-gt", [0, 0, 0, 0, 90], recipe="fixed")
    more = sweep["second_look"](Path("runs"))
    assert {(run.model, run.seed) for run in more} == {("film", seed) for seed in range(5, 10)}
    assert len(more) == 10


def test_the_mixtures_take_their_second_look_after_every_other_row(sweep):
    studies = sweep["second_look"](shipped("records")).values()
    mixture = ["complexity_distribution" in served for served in studies]
    assert mixture == sorted(mixture)
    assert len(set(mixture)) == 2


def on_photographs(plan):
    return {run: served for run, served in plan.items() if served & {"tallyqa", "gqa"}}


def test_the_sweep_passes_over_photographs_that_it_was_not_given(d3, sweep):
    plan = on_photographs(sweep["second_look"](shipped("records")))
    assert plan
    run = d3core.plan_run("blind", "2-hop-a", scale="smoke", steps=2)
    Path("kept/tests").mkdir(parents=True)
    sweep["work"](plan | {run: {"length"}}, Path("runs"), Path("kept"))
    assert [record["run"] for record in run_records("kept")] == [run.name]


@pytest.mark.parametrize("name", ["tallyqa", "gqa"])
def test_more_seeds_on_photographs_need_the_same_sample(d3, sweep, shared, name):
    record = next(r for r in run_records() if name in r["studies"] and r["config"]["seed"] == 4)
    found, named = (sweep["next_seed"](record, data) for data in (shared, None))
    assert (found.name, found.seed) == (named.name, 9)
    assert not sweep["lacks_data"](found)

    other = Path("other", name)
    other.mkdir(parents=True)
    for path in (shared / name).iterdir():
        if path.name.startswith("test"):
            (other / path.name).write_bytes(path.read_bytes() + b"\n")
        else:
            (other / path.name).symlink_to(path)
    with pytest.raises(d3core.InputError, match=f"other/{name} is not the sample of run"):
        sweep["next_seed"](record, Path("other"))


def test_the_sweep_keeps_each_record_with_its_parts_and_tests(d3, sweep):
    run = d3core.plan_run("nsvqa", "2-hop-a", scale="smoke", vision="scene", steps=2)
    Path("kept/tests").mkdir(parents=True)
    sweep["work"]({run: {"length", "shortcuts"}}, Path("runs"), Path("kept"))
    rows = d3core.results("kept")
    assert {row["model"] for row in rows} == {"nsvqa", "nsvqa-parser"}
    assert {row["study"] for row in rows} == {"length", "shortcuts"}
    assert len(list(Path("kept/tests").iterdir())) == 10


def test_the_sweep_stacks_like_runs_and_the_parts_of_pipelines(d3, sweep):
    usual = {"scale": "smoke", "steps": 2, "device": "cpu"}
    named = [("vnmn", 0), ("blind", 0), ("vnmn-gt", 1), ("vnmn-gt", 2)]
    runs = [d3core.plan_run(model, "2-hop-a", seed=seed, **usual) for model, seed in named]
    Path("kept/tests").mkdir(parents=True)
    sweep["work"]({run: {"mine"} for run in runs}, Path("runs"), Path("kept"), together=2)
    stacks = {
        (r["config"]["model"], r["config"]["seed"]): r.get("stack") for r in run_records("kept")
    }
    assert stacks == dict(zip(named, [None, 1, 2, 1], strict=True)) | {
        ("two-stream", 0): 1,
        ("vnmn-gt", 0): 2,
    }


def test_the_sweep_keeps_a_record_of_photographs_whole(d3, sweep):
    gqa_download("gqa", pictures=False)
    run = d3core.plan_run("blind", "gqa-base", data_set="gqa", data="gqa", scale="smoke")
    Path("kept").mkdir()
    sweep["work"]({run: {"gqa"}}, Path("runs"), Path("kept"))
    (made,), (kept,) = run_records("runs"), run_records("kept")
    assert kept["evaluations"] == made["evaluations"] != {}
