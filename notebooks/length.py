# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Length: do short questions help with long ones?
#
# The base set, 2-Hop A, has two biases. Every question has two hops. And the question type gives
# away the words: counting questions use only colour, size, *left* and *front*, and existence
# questions only material, shape, *right* and *behind*. D3 replaces 30% of it with 1-Hop Full:
# shorter questions in which any type may use any word. Neither training set holds a question of
# zero or three hops, and neither mixes the two groups of words over two hops. The tests do.

# %% tags=["parameters", "hide-input"] mystnb={"code_prompt_show": "Show the parameters"}
scale = "book"  # smoke, book or paper
seeds = None  # such as 0,1,2; by default those of the stored runs, or only 0 at smoke scale
models = None  # such as mac,film; by default the study's. The blind model is always added
vision = None  # objects, scene or resnet; by default objects, or resnet at paper scale
device = "auto"
data = None  # a CoGenT download, in place of our scenes and renders
runs = "runs"  # searched before the shipped records; new runs are written here
max_minutes = 15  # stop rather than train for longer than this
steps = None  # this and the next three are by default those of the scale
train_size = None
lr = None
batch_size = None
recipe = None  # converge or fixed; by default the stored runs', or converge for new ones
backbone = None  # for resnet: resnet18, resnet50, resnet101 or a .safetensors file
generator = None  # for models that run generated programs, such as single-stream
typed = False  # generate only well-typed programs
fraction = 0.3  # the share of the base set that is replaced
base = None  # a set by name, or a YAML file; by default 2-hop-a
d3_sets = None  # the sets to mix in; by default 1-hop-full
tests = None  # by default those of the base set
# Giving models, base, d3_sets or tests leaves out the side experiments on other sets.
# That on front ends also needs book scale, and no vision.

# %% tags=["hide-input"]
import d3core
from d3core.analysis.display import Table
from d3core.pages import breakdowns, length
from d3core.pages.shortcuts import Shortcuts

parameters = dict(
    scale=scale,
    seeds=seeds,
    models=models,
    vision=vision,
    device=device,
    data=data,
    steps=steps,
    train_size=train_size,
    lr=lr,
    batch_size=batch_size,
    recipe=recipe,
    backbone=backbone,
    generator=generator,
    typed=typed,
    fraction=fraction,
    base=base,
    d3_sets=d3_sets,
    tests=tests,
)

# %% [markdown]
# ## The design
#
# The parameters above change this [experiment](../book/manual/experiments.md). Edit it, and a copy of
# this notebook is a new one.

# %%
experiment = d3core.Experiment(
    name="length",
    models=["mac", "film", "gpt2", "vnmn-gt", "vnmn", "sepstem-gt", "sepstem", "nsvqa"],
    base="2-hop-a",
    d3_sets=["1-hop-full"],
    fractions=[0.3],
)
plan = d3core.plan_study(experiment, **parameters)
Table({"training set": map(str, plan.mixes)})

# %% [markdown]
# A run draws scenes, asks questions about them, and mixes the sets. Here is the last mix, in small:

# %%
mix = plan.mixes[-1]
scenes = d3core.sample_scenes(100, palette="a", objects=mix.base.objects)
asked = d3core.sample_mix(mix, scenes, 500)
Table({"question": asked.text(row), "answer": asked.answer(row)} for row in range(6))

# %% [markdown]
# This trains whichever runs are neither in `runs` nor shipped with the book.

# %%
study = d3core.compare_study(plan, runs=runs, device=device, max_minutes=max_minutes)
study.setting()

# %% [markdown]
# ## The questions

# %% tags=["hide-input"]
study.examples()

# %% [markdown]
# ## Does the model look?
#
# A gain from D3 means little until the model is shown to use the image, since a model that never
# sees one gains too. *In distribution* is the base set's questions on fresh palette A scenes. A
# model counts as seeing if it loses five points there when every question gets another's image.

# %% tags=["hide-input"]
study.competence()

# %% [markdown]
# A run that stops before it has mastered its own training set would pass off faster learning as a
# gain. So each model trains until it meets a [criterion](../book/method.md#training) on held-out
# questions of the base set, but for `nsvqa` and `blind`, which learn from no image. Each line is a run.

# %% tags=["hide-input"]
study.curves()

# %% [markdown]
# ## Base against D3
#
# Bars are means over the seeds, and whiskers their 95% intervals. Every test but the first uses palette B, as in the paper. The
# paper's figures (its Tables 5 to 8) are for far larger [models](../book/models.ipynb) on ResNet
# features, and for NS-VQA on true scenes; where it gives a result only as a picture, there is no
# mark. Its tables do not say whether the module networks had true programs, so the same figure
# stands beside both variants.

# %% tags=["hide-input"]
study.chart()

# %% tags=["hide-input"]
study.gains()

# %% [markdown]
# Those gains come from a frame with a row for each run and test, and any two parts of it can be
# contrasted:

# %%
scores = study.scores().query("palette == 'b' and model == @study.models[0]")
study.contrast(scores.query("fraction > 0"), scores.query("fraction == 0"))

# %% tags=["finding", "remove-input"]
study.finding("headline")

# %% [markdown]
# ## Answers of the wrong type
#
# In the base set a colour word means "give a number". A model that learns this answers an
# existence question about colours with a number. The table gives the percentage of such answers;
# for MAC on 2-Hop OOD the paper reports about 48 without D3 and 9 with it (its Section 3.1). For
# `nsvqa` it includes programs that fail and so give no answer.

# %% tags=["hide-input"]
study.wrong_types()

# %% [markdown]
# ## Which questions help?
#
# The paper tries four sets. 1-Hop A is short and keeps the bias; 1-Hop B is short and swaps it; 1-Hop
# Full is short and has none; 3-Hop Full has none and is long. We add 2-Hop Full, which has no bias
# and is no shorter than the base set, to tell *diverse* from *simple*.
#
# A cell is the mean accuracy on palette B, with the paper's in brackets where it prints one. A star
# marks a test whose length was seen in training, and an exclamation mark a mean over a run that missed the criterion.
# A cell's colour is its gain over the base set.

# %% tags=["hide-input"]
length.heat_map(study)

# %% tags=["hide-cell"] mystnb={"code_prompt_show": "Show the gains' intervals, with and without the runs that missed the criterion"}
study.side("sets", lambda side: side.gains())

# %% tags=["finding", "remove-input"]
study.finding("sets")

# %% [markdown]
# ## How much to replace?
#
# The paper sweeps the share of 1-Hop Full in its Figure 9, and prints the figures for 30% and 90%,
# which are the diamonds. Lines are means, with 95% intervals, and dots are seeds.

# %% tags=["hide-input"]
study.side("fractions", length.fraction_curve)

# %% tags=["finding", "remove-input"]
study.finding("fractions")

# %% [markdown]
# Here is 30% against 90% for more models, with the difference's 95% interval.

# %% tags=["hide-input"]
study.side("ninety", length.two_fractions)

# %% tags=["finding", "remove-input"]
study.finding("ninety")

# %% [markdown]
# ## What does the front end change?
#
# Our detector was taught CLEVR's attributes, and hands over separate objects. The paper's models have only a frozen ResNet's grid, and
# no labels but the answers. So has MAC here, with three seeds, though a fixed rule shows it just the [cells that stand out](../book/models.ipynb) in
# ResNet-18's grid. First, accuracy in distribution:

# %% tags=["hide-input"]
study.side("cells", lambda side: side.competence())

# %% [markdown]
# Then the same seeds on both front ends. A column is a test and its palette.

# %% tags=["hide-input"]
study.side("cells", lambda side: breakdowns.by_front_end(study, side))

# %% [markdown]
# The gain on the ResNet's cells, split as in [Shortcuts](shortcuts.ipynb):

# %% tags=["hide-input"]
study.side("cells", lambda side: Shortcuts(side).parts())

# %% tags=["finding", "remove-input"]
study.finding("cells")

# %% [markdown]
# MAC's published architecture, its [grid form](../book/models.ipynb), reads every cell. Here it is, small, for
# a set number of steps and with the first seed:

# %% tags=["hide-input"]
study.side("resnet", lambda side: breakdowns.by_front_end(study, side))

# %% [markdown]
# Its gain, split in the same way:

# %% tags=["hide-input"]
study.side("resnet", lambda side: Shortcuts(side).parts())

# %% tags=["finding", "remove-input"]
study.finding("front-end")

# %% [markdown]
# ## The same questions, under each training set
#
# One run's answers, with the true one in bold: the test's first four questions, and then the first
# two that it gets wrong under the most training sets. The pictures are drawn by our renderer.

# %% tags=["hide-input"]
length.answers(study.sides.get("sets", study))

# %% [markdown]
# ## Run it yourself
#
# `d3 study length --runs runs` trains every run of this page. To see whether questions with no hop at all
# can do the work of those with one:
#
# ```sh
# d3 notebook length -p d3_sets 0-hop -p models mac -p seeds 0 --out no-hops.ipynb
# ```

# %% tags=["hide-cell"]
study.provenance()
