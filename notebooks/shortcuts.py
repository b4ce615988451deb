# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Shortcuts: how much of the gain needs the picture?
#
# This analysis is ours, not the paper's. It trains nothing new: it looks again at the runs of the
# [length experiment](length.ipynb). A model can gain from D3 without reasoning any better. It may
# only stop giving a number to a yes/no question, or learn which answers are common.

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

# %% tags=["hide-input"]
import d3core
from d3core.analysis.display import Table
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
    name="shortcuts",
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
shortcuts = Shortcuts(study)
study.setting()

# %% tags=["hide-cell"] mystnb={"code_prompt_show": "Show the questions that the models were trained and tested on"}
study.examples()

# %% [markdown]
# ## The gain that the blind model gets

# %%
scores = study.scores().query("palette == 'b' and model == 'blind'")
study.contrast(scores.query("fraction > 0"), scores.query("fraction == 0"))

# %% [markdown]
# ## Two parts of a gain
#
# Give every question another scene's image, and score the same runs again. What they still gain
# from D3 **needs no picture**. The rest of the gain **needs the picture**. So each model is its own
# control: one may lean on the words far more, or far less, than the blind model does.
#
# Figures are points on palette B, as means over the seeds, with [95% intervals](../book/claims.ipynb).
# A whisker is that of the whole gain.

# %% tags=["hide-input"]
shortcuts.chart()

# %% tags=["hide-input"]
shortcuts.parts()

# %% tags=["finding", "remove-input"]
study.finding("parts")

# %% [markdown]
# ## If only answers of the right type are allowed
#
# In this control a model gives its most likely answer among those of the right type, so no gain can
# come from learning the type. It needs each run's whole ranking of the answers, which `nsvqa` does not have.

# %% tags=["hide-input"]
shortcuts.masked()

# %% tags=["finding", "remove-input"]
study.finding("masked")

# %% [markdown]
# ## Is it the palette, or questions that are easier than they look?
#
# The paper tests on palette B, so each score mixes new questions with new pairs of colour and shape.
# This is what the change of palette alone does, on the base set's own questions:

# %% tags=["hide-input"]
shortcuts.palettes()

# %% [markdown]
# And in many questions some relation is [redundant](../book/sets.ipynb), so that fewer hops would do.
# Here is the gain on palette A, and on the questions that need every relation:

# %% tags=["hide-input"]
shortcuts.controls()

# %% tags=["finding", "remove-input"]
study.finding("controls")

# %% [markdown]
# ## Does D3 move training closer to the test?
#
# The paper argues that D3 helps without doing so. We measure distance by the divergences of Keysers
# et al. (2020), $1 - \sum_k p_k^{\alpha} q_k^{1-\alpha}$, where $p$ is the training mix and $q$ the
# test. *Atoms* are program tokens, such as `filter_color[red]`, with $\alpha = 0.5$. *Compounds* are
# here pairs of different tokens in one program, with $\alpha = 0.1$. Each counts once in a question,
# and `scene` and `unique` are left out. Zero means alike, and one disjoint. Each mix is a sample of
# 20,000 questions, and the gain is the mean over the models that are shown the image.

# %% tags=["hide-input"]
Shortcuts(study.sides.get("sets", study)).distances()

# %% tags=["finding", "remove-input"]
study.finding("distances")

# %% [markdown]
# ## Run it yourself
#
# `d3 study shortcuts --runs runs` trains every run of this page. 1-Hop A adds shortness and no new pair of
# words. To see what is left of its gain:
#
# ```sh
# d3 notebook shortcuts -p d3_sets 1-hop-a -p models vnmn-gt -p seeds 0 --out one-hop-a.ipynb
# ```

# %% tags=["hide-cell"]
study.provenance()
