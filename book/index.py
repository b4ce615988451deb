# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # D3: Data Diversity Design
#
# A model that answers questions about images often fails on a new combination of words that it
# knows. The paper [*D3: Data Diversity Design for Systematic Generalization in Visual Question
# Answering*](https://openreview.net/forum?id=ZAin13msOp), by Rahimi, D'Amario, Yamada, Takemoto,
# Sasaki and Boix, finds a cheap remedy: replace 30% of a biased training set with **simple, diverse**
# questions.
#
# This book is an independent, executable edition of that paper. Its scenes, images, questions and
# models come from one small package, `d3core`, and a run takes minutes on a laptop. Every number of
# ours is read from a stored record.

# %% tags=["hide-input"]
from d3core import compare_study
from d3core.analysis.display import prose

study = compare_study("length", tests="2-hop-ood,3-hop-ood", max_minutes=0)
study.chart()

# %% tags=["hide-input"]
base, mixed = study.mixes


def change(model: str) -> str:
    before, after = (study.mean(model, mix, "2-hop-ood") for mix in (base, mixed))
    return f"from {before:.1f}% to {after:.1f}%"


prose(
    f"""On two-hop questions that combine words in new ways (`2-hop-ood`), D3 takes the MAC model
    **{change("mac")}**. It takes a model that never sees the image {change("blind")}, which is why
    every result here stands beside that model's. Bars are means over the seeds."""
)

# %% tags=["hide-input"]
study.setting()

# %% [markdown]
# ## Reading on
#
# - [The question sets](sets.ipynb) shows the data, and [Method](method.md) and
#   [Models](models.ipynb) how we differ from the paper.
# - [Attribute composition](../notebooks/attribute_composition.ipynb) and
#   [Length](../notebooks/length.ipynb) are the experiments. Each is a notebook that you can run with
#   your own parameters.
# - [Shortcuts](../notebooks/shortcuts.ipynb) asks how much of the gain needs the picture, and
#   [Real CLEVR images](real_clevr.ipynb) tests the models on pictures that we did not draw.
# - The [ledger](claims.ipynb) lists the paper's claims, and our verdict on each that we have tested.
# - The [manual](manual/commands.md) covers the commands, and how to declare a bias or add
#   a model of your own.
#
# ## Limits
#
# Our results are about our setting: small models that read detected objects, not the paper's large
# ones on ResNet features. Those are implemented, but have not been trained, and nothing has been run
# on a GPU. The paper's other D3 sets, its comparison and complexity experiments, and those on
# MiniGPT-v2, TallyQA and GQA have not been run.
