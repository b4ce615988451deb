"""What each mix costs and how near it comes to the test, beside its gain."""

from collections.abc import Hashable, Sequence
from functools import cache, partial
from itertools import product
from typing import Any

import altair as alt
from IPython.display import Markdown

from d3core.analysis.comparison import Comparison
from d3core.analysis.display import COLOURS, LEFT_OUT, Figure, Table, prose
from d3core.analysis.divergence import compounds_covered, divergence
from d3core.analysis.effects import BySeed, Estimate, Interval
from d3core.datasets.mixing import Mix, sample_mix
from d3core.pages.shortcuts import PARTS, split_gain
from d3core.questions.sampler import sample_questions
from d3core.world.sampler import sample_scenes

_SCENES, _QUESTIONS = 4000, 40_000
_PAPERS = "1-hop-full"
# The crossed design: for each choice of words, the sets of no hops to three.
_SAME = ("0-hop-a", "1-hop-a", "2-hop-a", "3-hop-a")
_OPPOSITE = ("0-hop-b", "1-hop-b", "2-hop-b", "3-hop-b")
_ANY = ("0-hop", "1-hop-full", "2-hop-full", "3-hop-full")
_WORDS = {"same bias": _SAME, "opposite bias": _OPPOSITE, "any words": _ANY}
_HOPS = list(zip(*_WORDS.values(), strict=True))
_FACTORS = {
    "any words, less the same bias": (_ANY, _SAME),
    "the opposite bias, less the same": (_OPPOSITE, _SAME),
    "one hop, less none": (_HOPS[1], _HOPS[0]),
    "three hops, less one": (_HOPS[3], _HOPS[1]),
}


def _test(study: Comparison) -> str:
    return "2-hop-ood" if "2-hop-ood" in study.tests else next(iter(study.tests))


def _tests(study: Comparison) -> list[str]:
    """Those of new combinations come first."""
    return sorted(study.tests, key=lambda test: not test.endswith("-ood"))


def _seeing(study: Comparison) -> list[str]:
    return [model for model in study.models if model != "blind"]


def _cases(study: Comparison) -> list[tuple[str, str]]:
    return list(product(study.mixes[1:], _seeing(study)))


def _named(study: Comparison, model: str) -> dict[str, str]:
    return {"model": model} if len(_seeing(study)) > 1 else {}


def _mixes(study: Comparison) -> dict[str, str]:
    """The first mix that adds each set. The base set, mixed into itself, is the base set."""
    return {study.parts[mix][-1][0].name: mix for mix in reversed(study.mixes)}


@cache
def _measured(study: Comparison, mix: str) -> dict[str, Any]:
    scenes = sample_scenes(_SCENES, "a", objects=study.base.objects)
    added, share = study.parts[mix][-1]
    mean_words = (sample_questions(added, scenes, 2000, repeat=True).words > 0).sum(1).mean()
    train = sample_mix(Mix(study.parts[mix]), scenes, _QUESTIONS).programs
    asked = study.stored_test(_test(study)).programs
    return {
        "added": study.label(mix),
        "hops": added.hops,
        "words": round(100 * float(share) * mean_words),
        "covers (%)": round(compounds_covered(train, asked)),
        "divergence": f"{divergence(train, asked).compounds:.2f}",
    }


def table(study: Comparison) -> Table:
    """A row for each mix and model that sees, with its gain on the test and the blind model's."""
    lines = Table(
        _measured(study, mix)
        | _named(study, model)
        | {"converged": study.converged(model, mix) or None}
        | {"in distribution": study.mean(model, mix, study.base.name, "a")}
        | {"gain": str(study.gain(model, mix, _test(study)).interval())}
        | {"blind": study.gain("blind", mix, _test(study)).interval().effect}
        for mix, model in _cases(study)
    )
    return Table(lines.drop(columns="hops", errors="ignore").dropna(axis=1, how="all"))


def _is_crossed(study: Comparison) -> bool:
    return study.base.name == "2-hop-a" and _mixes(study).keys() >= {*_SAME, *_OPPOSITE, *_ANY}


def grid(study: Comparison) -> Table | Markdown:
    """The gain of each length with each choice of words."""
    if not _is_crossed(study):
        return prose(LEFT_OUT)

    def gain(model: str, added: str) -> str:
        if added == study.base.name:
            return "the base set"
        return str(study.gain(model, _mixes(study)[added], _test(study)).interval())

    return Table(
        _named(study, model)
        | {"hops": hops}
        | {words: gain(model, added) for words, added in zip(_WORDS, sets, strict=True)}
        for model, (hops, sets) in product(_seeing(study), enumerate(_HOPS))
    )


def _summed(
    study: Comparison, sides: tuple[Sequence[str], Sequence[str]], test: str, model: str, **how: Any
) -> Estimate:
    """The accuracies with the first side's sets, less those with the second's."""
    mixes, terms = _mixes(study), dict[Hashable, BySeed]()
    for pair in zip(*sides, strict=True):
        first, second = (study.estimate(model, mixes[added], test, **how) for added in pair)
        terms.update((first - second).terms)  # no set comes twice, so neither does an arm
    return Estimate(terms, (-100 * len(sides[0]), 100 * len(sides[0])))


def _mean(total: Estimate, count: int) -> Interval:
    effect, low, high, seeds = total.interval()
    return Interval(effect / count, low and low / count, high and high / count, seeds)


def factors(study: Comparison) -> Table | Markdown:
    """The effect of the words, as a mean over the lengths, and of the length, over the words."""
    if not _is_crossed(study):
        return prose(LEFT_OUT)
    lines = []
    for test, model, (name, sides) in product(_tests(study), _seeing(study), _FACTORS.items()):
        total, count = partial(_summed, study, sides, test), len(sides[0])
        lines.append(
            {"test": test}
            | _named(study, model)
            | {"contrast": name, "effect": str(_mean(total(model), count))}
            | {PARTS[1]: str(_mean(split_gain(total, model)[PARTS[1]], count))}
        )
    return Table(lines)


def against_one_hop(study: Comparison) -> Table:
    """Each other mix less the paper's choice, on each test."""
    papers = _mixes(study)[_PAPERS]

    def difference(model: str, mix: str, test: str) -> Estimate:
        return study.estimate(model, mix, test) - study.estimate(model, papers, test)

    return Table(
        {"added": study.label(mix)}
        | _named(study, model)
        | {test: str(difference(model, mix, test).interval()) for test in _tests(study)}
        for mix, model in _cases(study)
        if mix != papers
    )


def chart(study: Comparison) -> Figure:
    points = []
    for mix, model in _cases(study):
        about, gain = _measured(study, mix), study.gain(model, mix, _test(study)).interval()
        points.append(
            {"added": about["added"], "hops": about["hops"], "model": model}
            | {"divergence": float(about["divergence"]), "gain": round(gain.effect, 1)}
            | gain.ends()
        )
    shared = alt.Chart(alt.Data(values=points)).encode(
        x=alt.X("divergence:Q", title=f"compound divergence from {_test(study)}"),
        color=alt.Color("hops:N").scale(range=COLOURS).legend(orient="top"),
    )
    dots = shared.mark_point(filled=True, size=80, opacity=0.9).encode(
        y=alt.Y("gain:Q", title="gain (points)"),
        shape=alt.Shape("model:N").legend(orient="top"),
        tooltip=["added:N", "model:N", "divergence:Q", "gain:Q"],
    )
    whiskers = shared.transform_filter("isValid(datum.low)").mark_rule()
    whiskers = whiskers.encode(y=alt.Y("low:Q", title="gain (points)"), y2="high:Q")
    return Figure(alt.layer(whiskers, dots).properties(width=300, height=220))


def by_test(study: Comparison) -> Table:
    return Table(
        {"added": study.label(mix)}
        | _named(study, model)
        | {test: str(study.gain(model, mix, test).interval()) for test in _tests(study)}
        for mix, model in _cases(study)
    )
