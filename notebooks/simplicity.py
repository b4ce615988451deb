# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Simplicity: is it short questions that help, or new combinations?
#
# The paper's thesis is that *simple* questions help, whatever their likeness to the test. But its
# best set, 1-Hop Full, is both short and full of the combinations of words that the tests need. This
# experiment, which is ours, pulls the two apart. It crosses the length of the added questions, from
# no hops to three, with their words: the base set's bias (*A*), the opposite one (*B*), or any
# (*Full*; with no hops, that set is `0-hop`).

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
d3_sets = None  # the sets to mix in; by default those below
tests = None  # by default those of the base set
# Giving models, base, d3_sets or tests leaves out the experiments at equal divergence and words.

# %% tags=["hide-input"]
import d3core
from d3core.analysis.display import Table
from d3core.pages import simplicity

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
    name="simplicity",
    models=["mac"],
    base="2-hop-a",
    d3_sets=[
        "0-hop-a",
        "1-hop-a",
        "3-hop-a",  # 2-hop-a, mixed into itself, is the base set
        "0-hop-b",
        "1-hop-b",
        "2-hop-b",
        "3-hop-b",
        "0-hop",
        "1-hop-full",
        "2-hop-full",
        "3-hop-full",
    ],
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

# %% tags=["hide-cell"]
study.examples()

# %% [markdown]
# ## At an equal number of questions
#
# A cell is the gain over the base set alone on 2-Hop OOD, with palette B, and its 95% interval.

# %% tags=["hide-input"]
simplicity.grid(study)

# %% [markdown]
# Here is the effect of the words, as a mean over the four lengths, and that of the length, as a mean over
# the three choices of words. The last column takes away what [shuffled images](shortcuts.ipynb) keep of it.

# %% tags=["hide-input"]
simplicity.factors(study)

# %% tags=["finding", "remove-input"]
study.finding("questions")

# %% [markdown]
# ## What each mix costs, and how near it comes
#
# A *compound* is a pair of different tokens in one program, such as `count` with `filter_color[red]`.
# A mix *covers* those of the test's compounds that it holds at all, and its
# [*divergence*](shortcuts.ipynb) from the test runs from 0, alike, to 1. *Words* are those of the
# added questions, for each 100 questions of training. These are measured on a sample of each mix.

# %% tags=["hide-input"]
simplicity.table(study)

# %% [markdown]
# Each point is a row of that table.

# %% tags=["hide-input"]
simplicity.chart(study)

# %% tags=["finding", "remove-input"]
study.finding("nearness")

# %% [markdown]
# ## At equal divergence
#
# Longer questions hold more compounds, so at one share they come nearer to the test. Here each has
# the share that brings it as near as 30% of 1-Hop Full, the paper's choice. No share of 0-Hop can, since it holds no
# relation and no pair of words. The second table is each mix less 1-Hop Full.

# %% tags=["hide-input"]
study.side("equal-divergence", simplicity.table)

# %% tags=["hide-input"]
study.side("equal-divergence", simplicity.against_one_hop)

# %% tags=["finding", "remove-input"]
study.finding("divergence")

# %% [markdown]
# ## At an equal number of words
#
# If questions are paid for by the word, short ones are cheap. Here each set adds as many words as
# 30% of 1-Hop Full, and again the second table is each mix less that one.

# %% tags=["hide-input"]
study.side("equal-words", simplicity.table)

# %% tags=["hide-input"]
study.side("equal-words", simplicity.against_one_hop)

# %% tags=["finding", "remove-input"]
study.finding("words")

# %% [markdown]
# ## On every test
#
# These are the gains at an equal number of questions. A set of two or three hops with any words holds
# questions of one OOD test's own kind, so the other test is the fairer one for it.

# %% tags=["hide-input"]
simplicity.by_test(study)

# %% [markdown]
# Any two parts of the runs can be contrasted. Here are three hops less one, with any words:

# %%
scores = study.scores().query("palette == 'b' and model != 'blind'")
study.contrast(scores.query("d3_set == '3-hop-full'"), scores.query("d3_set == '1-hop-full'"))

# %% tags=["finding", "remove-input"]
study.finding("advice")

# %% [markdown]
# ## Run it yourself
#
# `d3 study simplicity --runs runs` trains every run of this page. To see whether a module network agrees:
#
# ```sh
# d3 notebook simplicity -p models vnmn-gt -p d3_sets 1-hop-full,3-hop-full -p seeds 0 --out modules.ipynb
# ```

# %% tags=["hide-cell"]
study.provenance()
