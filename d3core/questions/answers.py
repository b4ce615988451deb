"""Kinds of answer. A model that gives a number to a yes/no question has not understood its type."""

from collections.abc import Sequence

import numpy as np

from d3core.world.attributes import FEATURES

_KINDS = {"yes": "yes_no", "no": "yes_no", **{value: attribute for attribute, value in FEATURES}}


def answer_kind(answer: str) -> str:
    return "number" if answer.isdecimal() else _KINDS.get(answer, "other")


def wrong_type(predicted: Sequence[str], true: Sequence[str]) -> np.ndarray:
    pairs = zip(predicted, true, strict=True)
    return np.array([answer_kind(ours) != answer_kind(truth) for ours, truth in pairs], bool)
