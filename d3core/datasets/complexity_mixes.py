"""Mixes of the paper's three complexities, which are spelt as parts, such as `1:3:2`."""

import math
import re
from fractions import Fraction

from d3core.datasets.mixing import Mix, parse_mix
from d3core.errors import InputError
from d3core.questions.sets import QuestionSet, load_set

SETS = ("0-hop-a", "1-hop-full", "2-hop-a")


def mixture(text: str) -> Mix:
    """A mix as it is usually spelt, or as parts of the three sets, such as `1:3:2`."""
    if not re.fullmatch(r"[\d:]+", text):
        return parse_mix(text)
    if not re.fullmatch(r"\d{1,6}:\d{1,6}:\d{1,6}", text) or not text.strip("0:"):
        raise InputError(f"mixture {text!r:.40}: give parts of {', '.join(SETS)}, as in 1:3:2")
    parts = list(map(int, text.split(":")))
    return parse_mix("+".join(f"{s}@{n}/{sum(parts)}" for s, n in zip(SETS, parts, strict=True)))


def parts_of(mix: Mix) -> tuple[int, ...]:
    """The reverse of `mixture`, in sixths where those do; nothing if the mix has some other set."""
    shares = dict(mix.parts)
    ordered = [shares.pop(load_set(name), Fraction(0)) for name in SETS]
    whole = math.lcm(*(share.denominator for share in ordered))
    return () if shares else tuple(int(s * (whole if 6 % whole else 6)) for s in ordered)


def judged_set(mix: Mix) -> QuestionSet:
    """What a run must master: the most complex set of a mixture, and any other mix's base set.

    The base of `4:2:0` is its simplest set, which is learnt long before the other.
    """
    held = [name for name, part in zip(SETS, parts_of(mix), strict=False) if part]
    return load_set(held[-1]) if held else mix.base
