# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Real CLEVR images: does what our renders teach carry over?
#
# Here the MAC runs of the
# [length experiment](../notebooks/length.ipynb) answer D3's test sets, generated on real CLEVR
# scenes (Johnson et al., 2017; CC BY 4.0), from the real Blender images. Neither the models nor the
# detector were trained on a real image. The renderer was fitted to images with an even index, so
# only odd ones are used here.

# %% tags=["hide-input"]
from d3core.analysis.display import prose
from d3core.pages.real_clevr import real_images_chart, real_images_table
from d3core.studies.records import stored_benchmark

record = stored_benchmark("real-images")
sizes = [row["n"] for row in record["rows"]]
widest = max(row["high"] - row["low"] for row in record["rows"]) / 2
prose(
    f"""The sample is small: {record["scenes"]} scenes, with {min(sizes):,} to {max(sizes):,} questions
    in a test set, so one run's 95% interval reaches up to {widest:.0f} points either way. The runs are at
    `{record["scale"]}` scale, with the `objects` front end. Real CLEVR uses the plain palette, half
    way between A and B. *Rendered* means our own renders of the same scenes."""
)

# %% [markdown]
# Bars are means over the seeds, and a whisker spans the 95% intervals of all three.

# %% tags=["hide-input"]
real_images_chart(record)

# %% tags=["hide-input"]
real_images_table(record)

# %% [markdown]
# Real pictures cost MAC almost nothing: every mean is within a point of that on our renders, and the
# gain from D3 carries over whole. That says more about the detector, which is all of the model that
# meets a pixel, than about MAC. Without D3, MAC is only about ten points above the blind model on the tests that
# mix the two groups of words.
#
# With a CLEVR download in `clevr/`, these commands remake the record on all of its odd images:
#
# ```sh
# d3 study length --models mac
# d3 benchmark real-images --clevr clevr --out real-images.json
# ```
