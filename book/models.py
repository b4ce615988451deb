# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Models
#
# Every model chooses among all of CLEVR's answers, so nothing stops it giving a number to a yes/no
# question. One that sees has two forms. The **grid form** reads the `resnet` front end, and is the
# published architecture, at the scale's sizes. The **token form** reads one token for each object,
# and is our adaptation. The D3 authors released no model code, so the grid forms follow the CLOSURE
# code on which they built, and NS-VQA's own.
#
# | Model | Grid form | How the token form differs |
# |---|---|---|
# | `film` (Perez et al., 2018) | A GRU's last state scales and shifts four residual blocks; a spatial maximum is classified. | The question vector is a sum of word vectors, gated by a bidirectional LSTM. The maximum and sum over the objects stand in for each 3x3 convolution, and the sum also reaches the classifier. Layer norm replaces batch norm. |
# | `mac` (Hudson and Manning, 2018) | Steps of control, read and write, with no self-attention or memory gate. | A null token to attend to when nothing matches; layer norms; ReLU for ELU. |
# | `gpt2` | Pre-norm causal blocks over the cells and then the words, with learned positions; the last word is classified. | Objects take no position, and all attend to each other. |
# | `vnmn-gt` (Bahdanau et al., 2019) | Vector-NMN: one modulated residual network runs for each token of the **true program**, and passes on its spatial maximum. | One modulated layer at book scale, with no residual. A node passes on the maximum and the sum, and a gated share of its first input, through a layer norm. |
# | `sepstem-gt` (D'Amario et al., 2021) | Vector-NMN with a stem for each of eight groups of tokens. | As for `vnmn-gt`. |
#
# Token forms use PyTorch's usual initial weights, and a two-layer perceptron for the stem (`gpt2`
# has one linear map). Their first revision, which the recipe `fixed` keeps, stalls for want of
# skills that the recipe `converge` supplies:
#
# - **Comparing positions.** With a dozen thresholds on each axis, "left of" must be learnt at every
#   place. Each model now sums them back into one coordinate, and MAC adds its memory to each object, so
#   that a relation is the sign of one difference.
# - **Counting, in MAC and GPT-2.** A softmax gives the mean of what matches, and hides how many do. Each of MAC's reads, and
#   GPT-2's last block, now also has the sum of the sigmoids of its scores.
# - **Keeping an attribute, in MAC, FiLM and GPT-2.** The base set's counting questions never name a material. While MAC
#   learns them, its stem erases material as noise, and existence questions then stall: it ignores that word. So each
#   step also matches its control with the front end's own features, which training cannot erase. FiLM lingers
#   on the same plateau, so its question also scales those features, and their sums join each block's shift.
#   GPT-2's queries match them in every block.
# - **Holding a relation, in MAC.** A control attends to about one word, so a relation and a description take a
#   step each. The control is now written to memory, which is an option in the authors' code.
# - **Drawing a line, in GPT-2.** Attention that is linear in a coordinate has no edge, so GPT-2 miscounts objects that lie near
#   a relation's line. Its early heads now also read the coordinates of where they look. In the last block each head faces one way
#   along the ground, and its query says where its span ends.
# - **Joining a description, in GPT-2.** A word's embedding takes in the three words before it, which spares a block.
#
# These accounts come from short trials in distribution, which are not stored. GPT-2's additions were tried together, so
# not each is known to be needed.
#
# The recipe `grid` gives MAC's token form 32 of the ResNet's 196 cells in place of objects, which makes a step cheap enough for a CPU.
# It keeps those that stand out: a cell's merit is the length of its features, less half of the greatest among the four beside it.
# That suits objects on plain ground, and not photographs. A two-layer perceptron reads each kept cell, which also has its coordinates, a learnt
# offset to them, and a learnt weight, since one object covers several cells. **It learns from answers alone.** We chose the rule by how many of the training
# scenes' objects it keeps, and the sizes from three short trials in distribution, which are not stored. [Length](../notebooks/length.ipynb) has its runs.
#
# | Model | What it is |
# |---|---|
# | `blind` | A bidirectional LSTM over the question, and a small classifier. |
# | `film-gt`, `mac-gt` | `film` and `mac`, with the same sizes and recipe, reading the true program in prefix order in place of the words. |
# | `single-stream` | CLOSURE's program generator: an LSTM decoder with attention. |
# | `two-stream` | Two such networks that share nothing. One writes operations (`filter`) and decides the length; the other, the best parameter (`gray`) that the operation allows. |
# | `vnmn`, `sepstem` | The `two-stream` run's programs, executed by the `-gt` run of the same data and seed. |
# | `vlm`, `vlm-as-is` | A [pretrained vision-language model](../notebooks/vlm.ipynb), fine-tuned or not. |
# | `mgn-fixed`, `mgn-e2e`, `mgn-captions`, `nsvqa-reinforce` | The [Multimodal Graph Network](../notebooks/mgn.ipynb), and its parser without the graphs. That parser has the sizes and recipe of `nsvqa-parser`. |
# | `nsvqa` (Yi et al., 2018) | Its own parser (`nsvqa-parser`), trained on programs without REINFORCE, and a symbolic executor. It runs on the front end's scene graphs: detected ones with `objects`, and true ones, as in the paper, otherwise. A description that fits several objects means the first; a program that fails is wrong. |
#
# Decoding is greedy. With `typed`, it is held to tokens that complete a well-typed program. The
# module networks run any program, trees included, and all the programs of a batch advance together.
# [Departures](departures.md) lists what the paper leaves open, and what we chose.
#
# ## Do they learn?
#
# The stored runs that train [to a criterion](method.md#training), on `2-hop-a` alone and with 30% of
# each of the length experiment's sets. *Minutes* are core-minutes of training, on a shared virtual
# machine whose speed varies about twofold. *To 95%* is the first check at which the held-out accuracy
# reached that. Both are medians, and the second is empty if most runs never got there. Some of these runs
# shared their core.

# %% tags=["hide-input"]
from d3core.pages.models import (
    competence_table,
    convergence_table,
    curves,
    data_table,
    in_distribution,
    recipe_table,
)

convergence_table()

# %% [markdown]
# Each line is one run of MAC, and shows the type of question that it does worst on.

# %% tags=["hide-input"]
curves("mac", ["2-hop-a", "2-hop-a+1-hop-full@0.3"])

# %% [markdown]
# The runs that take a set number of steps, up to five seeds: accuracy (%) in distribution, on `2-hop-a` alone (*base*) and
# with 30% `1-hop-full` (*D3*). *Shuffled* is the mean when each question gets another's image. *Minutes*
# are those of the longest run on one core, parts included.

# %% tags=["hide-input"]
runs = in_distribution("2-hop-a", "2-hop-a+1-hop-full@0.3")
answering = ["blind", "mac", "nsvqa"]
competence_table(runs, answering)

# %% [markdown]
# The share (%) of generated programs that are exact, on the same questions:

# %% tags=["hide-input"]
competence_table(runs, ["single-stream", "two-stream", "nsvqa-parser"], "program_accuracy")

# %% [markdown]
# The grid forms on ResNet-18 features, on `two-attributes`. Beyond these and MAC's above, grid forms
# have been trained only on the small sets of the tests.

# %% tags=["hide-input"]
simple = in_distribution("two-attributes", "two-attributes+0-hop@0.3")
competence_table(simple[simple["vision"] != "objects"], ["blind", "film", "mac"])

# %% [markdown]
# ## Scales
#
# `smoke` takes seconds, and is for tests. `book` takes minutes on one core. `paper` is for a GPU;
# each of its models takes a step in the tests, but none has been trained.

# %% tags=["hide-input"]
data_table()

# %% [markdown]
# **Book scale.** A range of steps runs from the earliest end of a run to its cap. On a base set that has
# no hops and names its own tests, the earliest end is step 1,250, and a set number is a quarter of this.

# %% tags=["hide-input"]
recipe_table("book", grid=False, recipe="converge")

# %% [markdown]
# **Book scale, with the recipe `fixed`.**

# %% tags=["hide-input"]
recipe_table("book", grid=False)

# %% [markdown]
# **Book scale, on a grid.**

# %% tags=["hide-input"]
recipe_table("book", grid=True)

# %% [markdown]
# **Paper scale.** `d3core/studies/scales.yaml` has the remaining sizes.

# %% tags=["hide-input"]
recipe_table("paper", grid=True)
