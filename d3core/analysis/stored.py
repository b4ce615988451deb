"""The shipped benchmark records, as tables and charts."""

import pandas as pd

from d3core.analysis.comparison import bars
from d3core.analysis.display import Figure, Table
from d3core.studies.records import Record, read_record, shipped

_RATES = {
    "scenes": "scenes",
    "questions_as_tokens": "2-Hop A questions, as tokens and programs",
    "questions_as_json": "2-Hop A questions, written as JSON",
    "images_in_memory": "480x320 images, in memory",
    "images_as_png": "480x320 images, written as PNG",
}


def stored_benchmark(name: str) -> Record:
    return read_record(shipped("records") / "benchmarks" / f"{name}.json")


def generation_table(record: Record) -> Table:
    lines = [(job, f"{record['per_second'][key]:,.0f}") for key, job in _RATES.items()]
    return Table(pd.DataFrame(lines, columns=["job", "per second"]))


def detector_table(record: Record) -> Table:
    return Table(pd.DataFrame([{"pictures": name} | s for name, s in record["scores"].items()]))


def real_images_chart(record: Record) -> Figure:
    rows = pd.DataFrame(record["rows"])
    rows = rows[(rows["model"] != "blind") | (rows["images"] == "real")]
    system = rows["model"].where(rows["model"] == "blind", rows["model"] + ", " + rows["images"])
    points = rows.assign(system=system, test=rows["test_set"], training=rows["train_set"])
    columns = ["test", "system", "training", "accuracy", "seed"]
    return bars(points[columns], list(points["test"].unique()), list(points["training"].unique()))


def real_images_table(record: Record) -> Table:
    """Means over the seeds."""
    rows = pd.DataFrame(record["rows"]).rename(
        columns={"test_set": "test", "train_set": "trained on"}
    )
    means = rows.groupby(["model", "images", "test", "trained on"], sort=False)["accuracy"].mean()
    columns = {
        "blind": ("blind", "real"),
        "mac, real": ("mac", "real"),
        "mac, rendered": ("mac", "rendered"),
    }
    return Table(pd.DataFrame({name: means.xs(key) for name, key in columns.items()}).reset_index())
