"""Compiled search for programs that are well posed on a scene.

A proposal is a *plan*: one row for each description, from the anchor outwards. A row holds a value
for each attribute, then the relation that leads to it; -1 is "not given".
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from d3core.randomness import below, seek, uniform
from d3core.world.attributes import FIRST_FEATURE

RELATION = 4  # the plan's column after the four attributes
COUNT, EXIST, FIRST_COMPARISON = range(3)  # positions in QUESTION_TYPES
TRIVIAL_TO_OTHER = 1 / 9  # CLEVR's ratio of hops whose relation removes nothing


class World(NamedTuple):
    attributes: np.ndarray  # as in Scenes
    relations: np.ndarray
    features: np.ndarray  # Scenes.feature_masks()


class Rules(NamedTuple):
    kind: int
    hops: int
    subsets: np.ndarray  # the sets of attributes that a description may give, as bit masks
    relations: np.ndarray
    never_within: np.ndarray  # Group.bits


class Proposals(NamedTuple):
    rows: np.ndarray  # (M,) scenes
    plans: np.ndarray  # (M, descriptions, 5)
    answers: np.ndarray  # (M,) a count, or 1 for yes and 0 for no
    redundant: np.ndarray  # (M,) whether some relation removes nothing


@njit(cache=True, nogil=True)
def size_of(members: int) -> int:
    size = 0
    while members:
        members &= members - 1
        size += 1
    return size


@njit(cache=True, nogil=True)
def lowest(members: int) -> int:
    return size_of((members & -members) - 1)


@njit(cache=True, nogil=True)
def descriptions(world: World, row: int, subsets: np.ndarray, found: np.ndarray) -> int:
    """List each distinct description that fits something, as (subset, the objects it fits)."""
    everything, total = world.features[row, 0] | world.features[row, 1], 0
    for subset in subsets:
        left = everything
        while left:
            example, fits = lowest(left), everything
            for a in range(4):
                if subset >> a & 1:
                    fits &= world.features[
                        row, FIRST_FEATURE[a] + world.attributes[row, example, a]
                    ]
            found[total, 0], found[total, 1] = subset, fits
            total, left = total + 1, left & ~fits
    return total


@njit(cache=True, nogil=True)
def describe(world: World, row: int, subset: int, fits: int, step: np.ndarray) -> None:
    for a in range(4):
        step[a] = world.attributes[row, lowest(fits), a] if subset >> a & 1 else -1


@njit(cache=True, nogil=True)
def _pick_single(state: np.ndarray, options: np.ndarray, subset: int, other_than: int) -> int:
    """A description of exactly one object, of this subset if that is not -1; or -1."""
    chosen, seen = -1, 0
    for d in range(len(options)):
        fits = options[d, 1]
        if size_of(fits) == 1 and fits != other_than and (subset < 0 or options[d, 0] == subset):
            seen += 1
            if below(state, seen) == 0:
                chosen = d
    return chosen


@njit(cache=True, nogil=True)
def _pick_hop(
    state: np.ndarray, options: np.ndarray, related: np.ndarray, relations: np.ndarray, last: bool
) -> tuple[int, int]:
    """A relation and a description, which must leave one object unless the hop is the last."""
    trivial = 0
    for r in relations:
        for d in range(len(options)):
            trivial += options[d, 1] & ~related[r] == 0
    others = len(relations) * len(options) - trivial
    trivial_weight = min(1.0, TRIVIAL_TO_OTHER * others / max(trivial, 1))
    chosen, total = (-1, -1), 0.0
    for r in relations:
        for d in range(len(options)):
            left = options[d, 1] & related[r]
            if last or size_of(left) == 1:
                weight = trivial_weight if left == options[d, 1] else 1.0
                total += weight
                if uniform(state, 0.0, total) < weight:
                    chosen = (r, d)
    return chosen


@njit(cache=True, nogil=True)
def _chain(
    state: np.ndarray, world: World, row: int, rules: Rules, options: np.ndarray, plan: np.ndarray
) -> tuple[int, bool]:
    """The size of the chain's last set (-1 at a dead end), and whether a relation is redundant."""
    d = _pick_single(state, options, -1, 0)
    if d < 0:
        return -1, False
    members, redundant = options[d, 1], False
    describe(world, row, options[d, 0], members, plan[0])
    for hop in range(1, rules.hops + 1):
        related = world.relations[row, :, lowest(members)]
        r, d = _pick_hop(state, options, related, rules.relations, hop == rules.hops)
        if d < 0:
            return -1, False
        describe(world, row, options[d, 0], options[d, 1], plan[hop])
        plan[hop, RELATION], members = r, options[d, 1] & related[r]
        redundant |= members == options[d, 1]
    return size_of(members), redundant


@njit(cache=True, nogil=True)
def _lone(state: np.ndarray, world: World, row: int, subsets: np.ndarray, step: np.ndarray) -> int:
    """A 0-hop description: half the time of an object in the scene, and otherwise of anything."""
    subset, fits = (
        subsets[below(state, len(subsets))],
        world.features[row, 0] | world.features[row, 1],
    )
    example = below(state, size_of(fits)) if fits and below(state, 2) else -1
    for a in range(4):
        if subset >> a & 1:
            anything = below(state, FIRST_FEATURE[a + 1] - FIRST_FEATURE[a])
            step[a] = anything if example < 0 else world.attributes[row, example, a]
            fits &= world.features[row, FIRST_FEATURE[a] + step[a]]
    return size_of(fits)


@njit(cache=True, nogil=True)
def _comparison(
    state: np.ndarray, world: World, row: int, compared: int, options: np.ndarray, plan: np.ndarray
) -> int:
    """Two different objects described by the same attributes. Returns whether they match, or -1."""
    first = _pick_single(state, options, -1, 0)
    second = (
        _pick_single(state, options, options[first, 0], options[first, 1]) if first >= 0 else -1
    )
    if second < 0:
        return -1
    describe(world, row, options[first, 0], options[first, 1], plan[0])
    describe(world, row, options[second, 0], options[second, 1], plan[1])
    values = world.attributes[row, :, compared]
    return int(values[lowest(options[first, 1])] == values[lowest(options[second, 1])])


@njit(cache=True, nogil=True)
def _excluded(plan: np.ndarray, never_within: np.ndarray) -> bool:
    used = 0
    for d in range(len(plan)):
        for a in range(4):
            used |= int(plan[d, a] >= 0) << a
        if plan[d, RELATION] >= 0:
            used |= 16 << plan[d, RELATION]
    excluded = False
    for group in never_within:
        excluded |= used & ~group == 0
    return excluded


@njit(cache=True, nogil=True)
def propose(world: World, rules: Rules, key: int, start: int, tries: int) -> Proposals:
    """Try `tries` random scenes, once each, and return the tries that gave a question."""
    comparing = rules.kind >= FIRST_COMPARISON
    plans = np.full((tries, 2 if comparing else rules.hops + 1, 5), -1, np.int8)
    rows, answers = np.empty(tries, np.int32), np.empty(tries, np.int8)
    redundant, state = np.zeros(tries, np.bool_), np.zeros(1, np.uint64)
    found, kept = np.empty((len(rules.subsets) * world.attributes.shape[1], 2), np.int64), 0
    for attempt in range(start, start + tries):
        seek(state, key, attempt)
        row, plan = below(state, len(world.attributes)), plans[kept]
        plan[:] = -1
        if comparing or rules.hops:
            options = found[: descriptions(world, row, rules.subsets, found)]
            if comparing:
                answer = _comparison(
                    state, world, row, rules.kind - FIRST_COMPARISON, options, plan
                )
            else:
                answer, redundant[kept] = _chain(state, world, row, rules, options, plan)
        else:
            answer = _lone(state, world, row, rules.subsets, plan[0])
        if answer >= 0 and not _excluded(plan, rules.never_within):
            rows[kept], answers[kept] = row, answer if rules.kind == COUNT else min(answer, 1)
            kept += 1
    return Proposals(rows[:kept], plans[:kept], answers[:kept], redundant[:kept])
