# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Environment and compute
#
# Each stored run used one CPU core. The tables add up the seconds in the records, for preparing data
# and for training. These are by the clock, and some runs shared their core, so they err on the high
# side. They leave out scoring, the detector's training, benchmarks, and trial runs that were not
# kept. A run that serves several studies counts in each, but once in the total.

# %% tags=["hide-input"]
from d3core.pages.compute import by_environment, by_study

by_study()

# %% [markdown]
# The processors are of several generations, and the oldest takes about twice as long as the newest.
# Some runs on AMD's had MKL use its kernels for Intel's, which is a little faster.
# `constraints.txt` pins the other libraries, and each record names the commit that made it.

# %% tags=["hide-input"]
by_environment()
