# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The ledger of claims
#
# We read 48 testable claims out of the D3 paper and the MGN paper (Saqur and Narasimhan, 2020). Each
# is a contrast, in points: one condition minus another. `d3 claims --csv` prints the whole ledger,
# and with `--runs` it judges your own runs.

# %% tags=["hide-input"]
import d3core
from d3core.analysis import ledger
from d3core.analysis.display import prose
from d3core.analysis.verdicts import MARGIN

rows = d3core.claims()
prose(
    f"""The verdicts here are for {ledger.settings(rows)}. **They are about our setting**: a claim
    that fails in it is not thereby refuted in the paper's. The *margin* below is {MARGIN:g} points."""
)

# %% [markdown]
# ## The rule
#
# | The claim is | Reproduced if the 95% interval | Contradicted if it |
# |---|---|---|
# | of a sign | lies wholly on that side of zero | lies wholly on the other side; or holds zero and lies within the margin, while the paper's effect is beyond it |
# | "about 0" | lies within the margin of zero | lies wholly beyond the margin |
#
# Anything else is inconclusive. So is a single seed, and a contrast in which some run did not learn to
# see: it lost under five points, in distribution, when the images were shuffled. Program generators
# are exempt from that, as are C28 to C35, which are about little data. A verdict is on the sign, so compare the sizes yourself; and no correction is
# made for the number of contrasts.
#
# **Intervals.** The two conditions are paired by seed and by test question. With $S$ seeds, the
# interval is the mean difference plus or minus
#
# $$
# \sqrt{t_{S-1}^2 \, v_\text{seeds} + t_{99}^2 \, v_\text{scenes}},
# $$
#
# where $t$ is Student's 97.5% quantile, $v_\text{seeds}$ is the variance between the seeds' differences
# divided by $S$, and $v_\text{scenes}$ comes from a jackknife over 100 groups of test scenes. It errs on
# the wide side, and the tests check its coverage by simulation. Every seed has the same training
# scenes, so their luck is not taken in.
#
# ## Every claim
#
# A claim has a row in the ledger for each of its models, tests and contrasts. These are the numbers
# of rows. The paper does not say whether its module networks had true programs in the length
# experiments, so both kinds are held to the same figure.

# %% tags=["hide-input"]
ledger.overview(rows)

# %% [markdown]
# C23 to C27 need the photographs, and the [opening page](index.ipynb) has their commands and cost. For
# any other row that is not run, `d3 train` or a notebook makes the runs and `d3 claims` then judges them.
#
# ## What was measured
#
# Tests use palette B. Where the paper shows an effect only as a picture, its column is empty. *Blind*
# is the same contrast for the model that never sees the image, and *few* marks the small data of the
# [pretrained model](../notebooks/vlm.ipynb). C28 to C35 use the score and budgets of
# the [complexity experiment](../notebooks/complexity_distribution.ipynb). They have a row across all the
# mixtures that were run, and another if only some have several seeds. "Best" is the best of a row's
# mixtures, so where that is also the other side, the effect is exactly zero and the row is inconclusive.
# In C44 to C47, the paper's effect is between its nearest settings, which had other amounts of training,
# or against other systems.

# %% tags=["hide-input"]
ledger.measured(rows)
