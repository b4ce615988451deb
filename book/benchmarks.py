# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Benchmarks
#
# Every figure here is read from a stored record; [Development](manual/development.md) has the
# commands that remake them. Nothing has been measured on a GPU.
#
# ## Generation
#
# One core, by the wall clock: the median of three runs, after one that compiles.

# %% tags=["hide-input"]
import pandas as pd

from d3core.analysis.display import Table, prose
from d3core.analysis.stored import detector_table, generation_table, stored_benchmark
from d3core.studies.records import run_records

generation = stored_benchmark("generation")
generation_table(generation)

# %% tags=["hide-input"]
prose(
    f"""The processor is an {generation["environment"]["hardware"]}. Generating
    {generation["sizes"]["memory_questions"]:,} questions on {generation["sizes"]["scenes"]:,} scenes
    and writing them with `d3 questions` peaks at {generation["peak_mib"]} MiB, Python included."""
)

# %% [markdown]
# ## The detector
#
# Found and true objects are paired one to one, if their centres lie within 16 pixels in a 480x320
# image. An object is right if all four attributes are. *Recall* is the percentage of true objects
# that are right, and *precision* that of found ones. *Located* ignores the attributes, and
# *relations* is the percentage right among paired objects.
#
# The renderer was developed against the real images with an even index, so **the odd ones are the
# figure to quote**. They are a small sample of CLEVR v1.0, mostly from its training split.

# %% tags=["hide-input"]
detector_table(stored_benchmark("detector"))

# %% [markdown]
# ## Training
#
# Minutes on one core for the stored runs, with a second run busy on the other core. Rendering and
# perception are not included: they happen once for all the runs in a folder.

# %% tags=["hide-input"]
runs = pd.DataFrame(
    {
        "base": run["base"],
        "model": run["config"]["model"],
        "minutes": run["seconds"]["training"] / 60,
    }
    for run in run_records()
)
minutes = runs.groupby(["base", "model"])["minutes"]
Table(minutes.agg(runs="count", median="median", longest="max").reset_index())
