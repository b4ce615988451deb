# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Complexity: how should a budget of questions be shared?
#
# Say that you can afford a fixed number of questions, of three kinds: 0-Hop A, 1-Hop Full and 2-Hop
# A. A *mixture* gives each a share, in sixths and in that order, so `4:2:0` is the simplest here,
# `2:2:2` is equal thirds and `0:2:4` the most complex. The paper's Section 3.3 finds that with little
# data MAC depends heavily on the mixture and Vector-NMN does better, and that with six times the
# data MAC overtakes it.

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
train_size = None  # the large budget; the small one is a sixth of it
lr = None
batch_size = None
recipe = None  # converge or fixed; by default the stored runs', or converge for new ones
backbone = None  # for resnet: resnet18, resnet50, resnet101 or a .safetensors file
generator = None  # for models that run generated programs, such as single-stream
typed = False  # generate only well-typed programs
mixtures = None  # such as 4:2:0,2:2:2, or any mixes; by default the authors' ten
budgets = None  # numbers of questions, such as 10000,60000, in place of train_size
# Giving mixtures or budgets leaves out the growth curve.

# %% tags=["hide-input"]
import d3core
from d3core.analysis.display import Table
from d3core.pages.complexity import MixtureComparison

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
    mixtures=mixtures,
    budgets=budgets,
)

# %% [markdown]
# ## The design
#
# The parameters above change this [experiment](../book/manual/experiments.md). Edit it, and a copy of
# this notebook is a new one.

# %%
experiment = d3core.Experiment(
    name="complexity_distribution",
    models=["mac", "vnmn", "vnmn-gt"],
    mixtures="4:2:0,4:1:1,2:4:0,2:3:1,2:2:2,1:4:1,1:3:2,1:2:3,0:4:2,0:2:4",
    budget_shares=["1/6", 1],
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
report = MixtureComparison(study)
study.setting()

# %% [markdown]
# By default we train the ten mixtures that the authors released.
# The paper's budgets are 100,000 and 600,000, and at the smaller it
# has three more mixtures, which it gives only as a picture. A run trains until it
# [masters its most complex set](../book/method.md#training), or reaches the cap.
#
# Our budgets are smaller, because our models need less data. We first tried 50,000 and 300,000, for a set number of steps, and
# MAC did about as well in distribution on both, so neither was little data. We then took the smaller
# as the large budget.
#
# ## The questions

# %% tags=["hide-input"]
study.examples()

# %% [markdown]
# ## Does the model look?
#
# This is accuracy on fresh palette A scenes, over all of a model's runs. Each run is asked the
# questions of its own base set: 2-Hop A if its mixture has any, and otherwise its largest part. A run
# sees if it loses five points there when every question gets another's image.

# %% tags=["hide-input"]
report.competence()

# %% [markdown]
# ## Every mixture
#
# A run's *score* is its mean accuracy on 0-Hop, 2-Hop OOD, 3-Hop A and 3-Hop OOD, with palette B. A
# mixture lies nearer to the corner of which it has more. In the book, hover over one for its shares
# and each test's accuracy. The paper prints no figures to set beside these.

# %%
scores = study.scores().query("palette == 'b'")
scores = scores.assign(mixture=scores["train_set"].map(report.labels))
means = scores.pivot_table("accuracy", "mixture", ["model", "train_size"], sort=False)
Table(means.set_axis([f"{model}, {size:,}" for model, size in means.columns], axis=1).reset_index())

# %% tags=["hide-input"]
report.triangle()

# %% tags=["hide-cell"]
report.scores()

# %% [markdown]
# Across the mixtures, the *spread* is their standard deviation,
# and the *best* is chosen for each seed on the others, so that no
# run both chooses it and scores it. The [ledger](../book/claims.ipynb) has the intervals and verdicts.

# %% tags=["hide-input"]
report.summary()

# %% tags=["finding", "remove-input"]
study.finding("mixtures")

# %% [markdown]
# ## More data
#
# The paper grows its best small mixture, and finds little gain beyond its large budget. We grow equal
# thirds, a choice made before any run, with the first seed.

# %% tags=["hide-input"]
report.growth()

# %% tags=["finding", "remove-input"]
study.finding("growth")

# %% [markdown]
# ## Run it yourself
#
# `d3 study complexity_distribution --runs runs` trains every run of this page. No released mixture is one
# set alone. To see what 1-Hop Full does by itself:
#
# ```sh
# d3 notebook complexity_distribution -p mixtures 0:6:0,2:2:2 -p models vnmn-gt -p seeds 0 --out pure.ipynb
# ```

# %% tags=["hide-cell"]
study.provenance()
