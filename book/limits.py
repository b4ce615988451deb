# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # What did not reproduce, and limits
#
# A verdict is about our setting: small models that read detected objects, for minutes. A claim that
# fails here is not thereby wrong in the paper's setting.
#
# ## Claims that we did not confirm
#
# These claims were measured, and their verdict in the [ledger](claims.ipynb) is not *reproduced*. Most
# are inconclusive, because a few seeds that disagree leave a wide interval, and one seed leaves none.

# %% tags=["hide-input"]
from d3core.analysis.display import Table
from d3core.analysis.verdicts import ledger_rows
from d3core.pages import ledger

rows = ledger_rows()
ledger.with_verdict(rows, "contradicted", "mixed", "inconclusive")

# %% [markdown]
# C2, the gain on comparisons, is half of the paper's first table. That set
# [cannot be rebuilt](departures.md) as published, so its verdict is about [ours](../notebooks/attribute_composition.ipynb).
#
# These are all the rows whose interval speaks against the paper. The ledger has their other columns.

# %% tags=["hide-input"]
Table(ledger.measured(rows, "contradicted").drop(columns=["blind", "converged", "size"]))

# %% [markdown]
# ## Limits
#
# - **Seeing is easier than in the paper.** The detector was taught CLEVR's attributes and hands over
#   separate objects. Of the experiments with hops, only MAC's headline was also [run on a ResNet's features](../notebooks/length.ipynb).
#   Nothing was trained at paper scale.
# - **Not every run masters its training set**, so part of a gain can be faster learning. Some miss their
#   [criterion](method.md#training), as SepStem always does at 90%, and the grid forms take a set number of steps.
#   Each chapter shows accuracy in distribution first.
# - **The size of a gain depends on the model's details.** Our token forms of MAC, FiLM and GPT-2 have [additions](models.ipynb) that let them
#   master the base set. These were chosen in distribution, but they may also change how a model generalises.
# - **Our small budget is a floor.** On it no model masters a set with hops, so C28, C29 and the small-budget rows of C33 to C35
#   are [hardly tested](../notebooks/complexity_distribution.ipynb), whatever their verdicts.
# - **The test of [simplicity](../notebooks/simplicity.ipynb) is of one model**, MAC, and one bias.
# - **Part of the gain needs no picture.** [Shortcuts](../notebooks/shortcuts.ipynb) says how much. For
#   MAC's small grid form on two-hop questions, it is [nearly all](../notebooks/length.ipynb).
# - **Three hops need no more reasoning than two.** In chains of CLEVR's kind, the [last two hops](sets.ipynb) decide
#   the answer, so the three-hop tests may measure only how well a longer sentence is read.
# - **Intervals leave things out**: the luck of the training scenes, which all seeds share, and the
#   number of contrasts.
# - **The pretrained model learnt little** from its [few questions](../notebooks/vlm.ipynb), so C21 and
#   C22 are weakly tested, with three seeds and a small sample of one test.
# - **No model generalises to CLOSURE**, and MGN's captions hardly judge a relation. The paper leaves
#   [much of that model](departures.md) open, so [our result](../notebooks/mgn.ipynb) is about one
#   reading of it.
# - **Photographs are tested on samples.** Our samples are small, the front ends are not the paper's, and most of its effects there are
#   smaller than our intervals are wide. C25 needs colour, which boxes lack. On GQA the pretrained model has one seed and one fold.
# - **No GPU or cluster was used.** That code is tested only with stand-ins.
