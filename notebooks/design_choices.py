# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Design choices: does the way of training matter?
#
# The paper reports three choices in passing, with no figures: one shuffled mixture beat simple
# questions first, long training beat early stopping, and FiLM and MAC did poorly on true programs.
# It does not say how they were tried, so the versions here are our reading. Each changes one thing in
# the experiment on [attribute composition](attribute_composition.ipynb). The last section asks whether D3
# makes a model modular.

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
base = None  # a set by name, or a YAML file; by default two-attributes
d3_sets = None  # the sets to mix in; by default 0-hop
tests = None  # by default those of the base set
# Giving models, base, d3_sets or tests leaves out the side experiments on other sets.

# %% tags=["hide-input"]
from functools import partial

import d3core
from d3core.analysis.display import Table
from d3core.pages import breakdowns, design_choices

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
    name="design_choices",
    models=["mac", "film"],
    base="two-attributes",
    d3_sets=["0-hop"],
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
changes = partial(design_choices.changes, study)
study.setting()

# %% tags=["hide-cell"] mystnb={"code_prompt_show": "Show the questions that the models were trained and tested on"}
study.examples()

# %% [markdown]
# ## Four ways of training
#
# Bars are means over the seeds, with 95% intervals, and every test but the first uses palette B. In the tables below, a
# difference is the changed run minus the standard one, with its [95% interval](../book/claims.ipynb).

# %% tags=["hide-input"]
design_choices.chart(study)

# %% [markdown]
# With the standard way, the gain from D3 is:

# %%
scores = study.scores().query("palette == 'b'")
study.contrast(scores.query("fraction > 0"), scores.query("fraction == 0"))

# %% [markdown]
# ## Simple questions first
#
# With a *curriculum*, the questions that D3 mixes in take their share of the steps first, and the
# base set takes the rest. In a run that ends at the earliest, each question is seen as often as before, and only the order changes.

# %% tags=["hide-input"]
study.side("curriculum", changes)

# %% tags=["finding", "remove-input"]
study.finding("curriculum")

# %% [markdown]
# ## Shorter training
#
# *Short* runs take half the steps of a standard run's earliest end, which is about when MAC's accuracy in distribution levels off.
# Their rate still decays to its end, so they are finished runs and not early checkpoints.

# %% tags=["hide-input"]
study.side("short", changes)

# %% tags=["finding", "remove-input"]
study.finding("short")

# %% [markdown]
# ## Programs as input
#
# `mac-gt` and `film-gt` read the true program's tokens in place of the question's words.

# %% tags=["hide-input"]
study.side("programs", changes)

# %% tags=["finding", "remove-input"]
study.finding("programs")

# %% [markdown]
# ## Is the model modular?
#
# A modular model would handle each attribute on its own. The paper's measure of this is accuracy on
# 0-Hop, attribute by attribute, after training on the two-hop questions of the
# [length experiment](length.ipynb). Vector-NMN is given true programs here, so no failure is the
# parser's.

# %% tags=["hide-input"]
study.side("modularity", breakdowns.by_attribute)

# %% tags=["hide-input"]
study.side("modularity", breakdowns.by_value)

# %% tags=["finding", "remove-input"]
study.finding("modularity")

# %% [markdown]
# ## Run it yourself
#
# `d3 study design_choices --runs runs` trains every run of this page. To try the three choices on
# comparison questions:
#
# ```sh
# d3 notebook design_choices -p base comparison -p models mac -p seeds 0 --out comparison.ipynb
# ```

# %% tags=["hide-cell"]
study.provenance()
