# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # A pretrained model: does D3 still help?
#
# The paper scores MiniGPT-v2, built on a language model of seven billion parameters, as it comes and
# after fine-tuning on each training set. That is out of a laptop's reach, so **SmolVLM-256M
# (Marafioti et al., 2025) stands in for it**, on few questions. Its vision tower is frozen, and
# low-rank adapters (Hu et al., 2022) on its query and value matrices are trained for one pass. It is
# asked for a very brief answer, and its reply must be exactly the true one, but for case and a full
# stop. The recipe is a usual one for such adapters, and was not tuned.

# %% tags=["parameters", "hide-input"] mystnb={"code_prompt_show": "Show the parameters"}
scale = "book"  # smoke, book or paper
seeds = None  # such as 0,1,2; by default those of the stored runs, or only 0 at smoke scale
models = None  # by default vlm; any other gets the same few questions.
vision = None  # for models other than vlm, which has its own
device = "auto"
data = None  # a CoGenT download, in place of our scenes and renders
runs = "runs"  # searched before the shipped records; new runs are written here
max_minutes = 15  # stop rather than train for longer than this
steps = None  # this and the next three are by default those of the scale
train_size = None
lr = None
batch_size = None
recipe = None  # converge or fixed; by default the stored runs', or converge for new ones
backbone = None  # a name on the Hugging Face Hub, or a folder; by default SmolVLM-256M-Instruct
generator = None  # for models that run generated programs, such as single-stream
typed = False  # generate only well-typed programs
fraction = 0.3  # the share of the base set that is replaced
base = None  # a set by name, or a YAML file; by default 2-hop-a
d3_sets = None  # the sets to mix in; by default 1-hop-full
tests = None  # by default 2-hop-ood, or all four at paper scale
# Giving models, base, d3_sets or tests leaves out the model as it comes.

# %% tags=["hide-input"]
import d3core
from d3core.analysis.display import Table
from d3core.pages import vlm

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
    name="vlm",
    models=["vlm"],
    base="2-hop-a",
    d3_sets=["1-hop-full"],
    fractions=[0.3],
    few=True,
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
# *In distribution* is the base set's questions on fresh palette A scenes. A model counts as seeing
# if it loses five points there when every question gets another's image. With so few questions,
# chance can move either figure by about that much.

# %% tags=["hide-input"]
vlm.competence(study)

# %% [markdown]
# ## As it comes, base and D3
#
# The test uses palette B, and the diamonds are MiniGPT-v2's (the paper's Section 3.2 and Table 7).
# The blind model is trained from nothing on the same few questions.

# %% tags=["hide-input"]
vlm.chart(study)

# %% tags=["hide-input"]
study.gains()

# %% [markdown]
# Those gains come from a frame with a row for each run and test, and any two parts of it can be
# contrasted:

# %%
scores = study.scores().query("palette == 'b' and model == @study.models[0]")
study.contrast(scores.query("fraction > 0"), scores.query("fraction == 0"))

# %% [markdown]
# The percentage of replies that are not an answer of the right type:

# %% tags=["hide-input"]
study.wrong_types()

# %% tags=["finding", "remove-input"]
study.finding("tuned")

# %% [markdown]
# ## Three seeds, and three times the training
#
# These runs make one pass over three times as many questions, about the same scenes. That was sized
# so that the six would fit in four core-hours, once the images are cached. The recipe is otherwise the same.

# %% tags=["hide-input"]
study.side("longer", lambda side: side.competence())

# %% tags=["hide-input"]
study.side("longer", lambda side: vlm.chart(study, side))

# %% tags=["hide-input"]
study.side("longer", lambda side: side.gains())

# %% [markdown]
# The percentage of replies of the wrong type:

# %% tags=["hide-input"]
study.side("longer", lambda side: side.wrong_types())

# %% tags=["finding", "remove-input"]
study.finding("longer")

# %% [markdown]
# ## Run it yourself
#
# Training needs the extra `vlm` (`pip install '.[vlm]'` in the checkout), and downloads the model.
# `d3 study vlm --runs runs` trains every run of this page, in about five core-hours. `backbone` takes any
# model with SmolVLM's architecture, Idefics3. To watch the whole path on a handful of questions:
#
# ```sh
# d3 notebook vlm -p scale smoke --out handful.ipynb
# ```

# %% tags=["hide-cell"]
study.provenance()
