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
# is a contrast, in points: one condition minus another, for each of its models and tests.

# %% tags=["hide-input"]
import numpy as np

from d3core.analysis.display import prose
from d3core.analysis.rules import MARGIN
from d3core.analysis.verdicts import ledger_rows, undecided
from d3core.pages import ledger
from d3core.pages.claim_list import ClaimList, tally

rows = ledger_rows()
prose(
    f"""We find **{tally(rows)}**. These verdicts are about our setting: a claim that fails in it is not
    thereby refuted in the paper's. On the site, open a claim for its rows, and the reason for each verdict."""
)

# %% tags=["hide-input"]
ClaimList(rows)

# %% tags=["hide-input"]
twice, waiting = ledger.second_looks(rows, undecided())
theirs = ", ".join(dict.fromkeys(row.contrast.claim for row in waiting))
prose(
    f"""Of the rows that decide a contrast, {twice} have ten seeds. Another **{len(waiting)} were inconclusive on five and have had no
    second look** ({theirs}), because our hours ran out. [The sweep](manual/development.md#the-sweep) would make their runs."""
)

# %% [markdown]
# The chapters show the first five seeds, and the ledger uses all that are stored, so their figures can differ.
# C23 to C27 are measured on samples of photographs; the [opening page](index.ipynb) has the commands for the full downloads.
#
# ## The rules
#
# These were fixed before any stored run that trains to a [criterion](method.md#training) was made, but for two, and a change to the order of the runs.
# The rule for a model that was not trained serves only C21, and was fixed before its longer runs ended. The rule for a tie between
# rows came after the first five seeds, and changes no claim's verdict on them.
#
# | The claim is | Reproduced if the interval | Contradicted if it |
# |---|---|---|
# | of a sign | lies wholly on that side of zero | otherwise rules out an effect on that side as large as the margin, or as the paper's if that is smaller |
# | "about 0" | lies within the margin of zero | lies wholly beyond the margin |
#
# Anything else is inconclusive. So is a single seed, and a contrast in which some run did not learn to
# see: it lost under five points, in distribution, when the images were shuffled. Program generators
# are exempt from that, as are C28 to C35, which are about little data. No correction is made for the
# number of contrasts.
#
# **Size.** An effect is *as published* if its interval holds the paper's figure, which a wide interval
# does easily. Otherwise it is *larger* or *smaller*, in the direction claimed.
#
# **A claim's verdict.** Each contrast counts once, by its row with the most seeds, and in a tie by the one nearest to
# the standard training and front end. The claim is *mixed*
# if some are reproduced and some contradicted. Otherwise it takes the verdict that at least half of its
# measured contrasts have, or is inconclusive.
#
# **Seeds.** Every row takes five. One that is then inconclusive takes five more, in the ledger's order, as far as
# about 70 [core-hours](compute.ipynb) in all reach. Partway through, we moved the rows across mixtures to the end, since their 200 runs would have
# left no time for the rows after them.
# A row uses every seed that its runs have, so it also gains those that another row asks of the same runs.
# A *best* mixture or setting is chosen afresh for each seed, on the other seeds.
#
# **Intervals.** An *arm* is a set of runs that differ only in seed. Arms are independent, so this is
# Welch's interval; two figures from the same weights are first subtracted seed by seed. A model that
# was not trained has one figure, which is taken from every seed of the other arm. An arm of $S$
# seeds, whose squared deviations sum to $Q$, adds the variance
#
# $$
# v = \frac{Q + 2^2}{S\,(S - 1)},
# $$
#
# where the 2 points keep seeds that happen to agree from giving a width of zero. A jackknife over 100
# groups of test scenes adds one more variance. Since a row may be looked at twice, each look uses
# Student's $t$ at 97.5%, which gives 95% over both. Ends are cut to the possible range. All the book's
# intervals over seeds are of this kind. Every seed has the same training scenes, so their luck is not
# taken in.

# %% tags=["hide-input"]
covered = ledger.coverages(rows)
prose(
    f"""To check this, we redrew the seeds of the {len(covered)} contrasts that have three or more
    from their own runs, many of which have two peaks, and followed the rule with its second look, in
    all of them together. The intervals held the true effect **{np.mean(covered):.1f}%** of the time. For the worst contrast it was
    {min(covered):.0f}%: no interval can allow for a rare peak that five seeds all miss."""
)

# %% [markdown]
# ## Reading a row
#
# A row names its contrast, its model with the front end, and its test, which on rendered scenes has palette B. *Ours* is the effect with its 95%
# interval. The paper's is left out where it shows only a picture. *Blind*
# is the same contrast for the model that never sees the image, and *few* marks the small data of the
# [pretrained model](../notebooks/vlm.ipynb). The paper does not say whether its module networks had
# true programs in the length experiments, so both kinds are held to the same figure. C28 to C35 use the score and budgets of
# the [complexity experiment](../notebooks/complexity_distribution.ipynb). They have a row across all the
# mixtures that were run. Where some mixtures have more seeds than the rest, those have a row of their own.
# In C44 to C47, the paper's effect is between its nearest settings, which had other amounts of training,
# or against other systems. In C23 and C24 it is on TallyQA's test file, also beside our `held-out`.
#
# `d3 claims --csv` prints every row, and `--summary` the claims. With `--runs` it judges your own runs.

# %% tags=["hide-input"]
prose(f"The runs are at {ledger.settings(rows)}. The rules' *margin* is {MARGIN:g} points.")

# %% [markdown]
# ## Runs that missed the criterion
#
# They stay in every figure above. `d3 claims --converged` leaves them out. A figure across mixtures then loses that seed on all of them,
# so it is given on the group of mixtures that keeps the most seeds.

# %% tags=["hide-input"]
changed = ledger.without_missed_runs(rows, ledger_rows(converged=True))
changed if len(changed.frame) else prose("No row has such a run.")
