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
# Train a model on questions with a hidden bias, and it fails when familiar words meet in new ways. D3 replaces 30% of
# those questions with **simple, diverse** ones.

# %% tags=["remove-input"]
from d3core import compare_study
from d3core.analysis.display import prose
from d3core.analysis.verdicts import ledger_rows
from d3core.pages.claim_list import tally
from d3core.pages.index import Opening, cost_table, headline_chart

Opening()

# %% [markdown]
# ## What we found

# %% tags=["hide-input"]
shown = {"tests": "2-hop-ood,3-hop-ood", "max_minutes": 0}
study = compare_study("length", models="mac", seeds=range(5), **shown)
base, mixed = study.mixes


def change(model: str) -> str:
    before, after = (study.mean(model, mix, "2-hop-ood") for mix in (base, mixed))
    return f"from {before:.1f}% to {after:.1f}%"


prose(
    f"""**D3 works**: on questions that combine words in new ways, which are out of distribution (OOD), it takes
    a small model called MAC {change("mac")}. Part of that needs no picture, since a blind model goes {change("blind")}.
    And **it is the new combinations that help, not simplicity**: [long questions](../notebooks/simplicity.ipynb)
    that break the bias do as well as short ones, and the very shortest do not help."""
)

# %% tags=["hide-input"]
headline_chart(study)

# %% [markdown]
# Bars are means over five seeds, and whiskers their 95% intervals. A hop is one spatial relation, such as *left of*.
# [Length](../notebooks/length.ipynb) has these runs.

# %% tags=["hide-input"]
prose(f"Of the 48 claims in the [ledger](claims.ipynb), we find **{tally(ledger_rows())}**.")

# %% [markdown]
# ## Run it
#
# This book is an independent, executable edition of [*D3: Data Diversity Design for Systematic Generalization in Visual Question
# Answering*](https://openreview.net/forum?id=ZAin13msOp), by Rahimi, D'Amario, Yamada, Takemoto,
# Sasaki and Boix. Its scenes, images, questions and models come from one package, `d3core`, and every number of
# ours is read from a stored record. With Python 3.11 or later, in a checkout:
#
# ```sh
# make run    # installs, builds this book, and trains MAC with and without D3
# ```
#
# [Install](manual/install.md) has other ways.
#
# <p class="d3-web-only">The book is also <a href="../d3core.pdf">a PDF</a>.</p>
#
# ## Reading on
#
# - [The question sets](sets.ipynb) shows the data, and [Method](method.md) and
#   [Models](models.ipynb) how we differ from the paper.
# - [Attribute composition](../notebooks/attribute_composition.ipynb),
#   [Length](../notebooks/length.ipynb), [Complexity](../notebooks/complexity_distribution.ipynb),
#   [Design choices](../notebooks/design_choices.ipynb) and [A pretrained model](../notebooks/vlm.ipynb)
#   are the experiments on rendered scenes, and
#   [TallyQA](../notebooks/tallyqa.ipynb), [GQA](../notebooks/gqa.ipynb) and [DAQUAR](../notebooks/daquar.ipynb) those on photographs. Each
#   is a notebook that you can run with your own parameters.
# - [MGN](../notebooks/mgn.ipynb) reproduces a second paper, by Saqur and Narasimhan (2020), and tries
#   D3 on its benchmark, CLOSURE.
# - [Shortcuts](../notebooks/shortcuts.ipynb) asks how much of the gain needs the picture,
#   [Simplicity](../notebooks/simplicity.ipynb) whether the added questions need be short, and
#   [Real CLEVR images](real_clevr.ipynb) tests the models on pictures that we did not draw.
# - The [ledger](claims.ipynb) lists the paper's claims, and our verdict on each that we have tested.
#   Then come [what did not reproduce](limits.ipynb), and [how to cite](cite.md).
# - You can apply D3 to [your own data](../notebooks/own_data.ipynb), try [your own model](manual/export.md) on our benchmark, or
#   [ask a question](manual/ask.md) about an image.
# - The [manual](manual/commands.md) covers the commands, and how to declare a bias or add
#   a model of your own.
#
# ## Not run
#
# Our results are about our setting: small models, most of which read detected objects, not the paper's large
# ones on ResNet features. Those are implemented, but have not been trained, and nothing has been run
# on a GPU. A far smaller model stands in for MiniGPT-v2.
#
# **On photographs we have only samples, through other front ends than the paper's**, and its test on cars is not run. The paper's own runs need
# [these downloads](manual/photos.md): TallyQA's questions with the COCO 2014 and Visual Genome images,
# and GQA's balanced questions with its images. Then:
#
# ```sh
# d3 study tallyqa --scale paper --data tallyqa
# d3 study gqa --scale paper --data gqa
# ```
#
# Each runs three seeds. This is a rough estimate of the training for one, from the models' sizes. It
# is work for a GPU, on which we have no timing to give.

# %% tags=["hide-input"]
cost_table(["tallyqa", "gqa"])
