"""Runs a program on a scene."""

import operator
from collections.abc import Callable
from typing import Any

from d3core.errors import InputError
from d3core.questions.programs import Program, Step
from d3core.world.attributes import ATTRIBUTES, RELATIONS, VALUES
from d3core.world.scenes import Scenes

# The functions that need no scene. A set is a bit mask, and an object is its index.
_PURE: dict[str, Callable[..., Any]] = {
    "union": operator.or_,
    "intersect": operator.and_,
    "count": int.bit_count,
    "exist": bool,
    "less_than": operator.lt,
    "greater_than": operator.gt,
    **{f"equal_{kind}": operator.eq for kind in (*ATTRIBUTES, "integer", "object")},
}


class IllPosedError(InputError):
    """A description that must pick out one object fits none, or several."""


def answer_text(answer: object) -> str:
    """An answer as the public CLEVR files spell it."""
    if isinstance(answer, bool):
        return "yes" if answer else "no"
    return str(int(answer) if isinstance(answer, float) and answer.is_integer() else answer)


def _apply(
    step: Step, inputs: list[Any], objects: list[list[int]], related: list[list[int]]
) -> Any:
    if step.function in _PURE:
        return _PURE[step.function](*inputs)
    if step.function == "scene":
        return (1 << len(objects)) - 1
    (subject,) = inputs
    if step.function == "unique":
        return subject.bit_length() - 1
    if step.function == "relate":
        return related[RELATIONS.index(step.value)][subject]
    action, attribute = step.function.split("_")
    a = ATTRIBUTES.index(attribute)
    if action == "query":
        return VALUES[attribute][objects[subject][a]]
    value = VALUES[attribute].index(step.value) if action == "filter" else objects[subject][a]
    matching = sum(1 << k for k, codes in enumerate(objects) if codes[a] == value)
    return matching & (subject if action == "filter" else ~(1 << subject))


def _named(program: Program, at: int) -> str:
    """The set that a step gives, in words."""
    values: list[str] = []
    while program[at].function.startswith("filter_"):
        values.insert(0, program[at].value)
        (at,) = program[at].inputs
    noun = [] if values and values[-1] in VALUES["shape"] else ["thing"]
    return " ".join([*values, *noun, _placed(program, at)]).strip()


def _placed(program: Program, at: int) -> str:
    function, value, inputs = program[at]
    if function in ("union", "intersect"):
        return "that meets both conditions" if function == "intersect" else "that meets either"
    if function == "relate":
        where = {"front": "in front of", "behind": "behind"}.get(value, f"{value} of")
    elif function.startswith("same_"):
        where = f"of the same {function.removeprefix('same_')} as"
    else:
        return ""
    return f"{where} the {_named(program, *program[inputs[0]].inputs)}"


def trace(program: Program, scenes: Scenes, row: int, *, take_first: bool = False) -> list[Any]:
    """What each step of `program` gives on scene `row`.

    With `take_first`, as in NS-VQA, a description that fits several objects means the first.
    """
    objects = [codes for codes in scenes.attributes[row].tolist() if codes[0] >= 0]
    related = scenes.relations[row].tolist()
    results: list[Any] = []
    for step in program:
        inputs = [results[i] for i in step.inputs]
        if step.function == "unique":
            inputs[0] &= -inputs[0] if take_first else -1
            if (count := inputs[0].bit_count()) != 1:
                named = _named(program, *step.inputs)
                raise IllPosedError(f"'the {named:.200}' fits {count or 'no'} objects, not one")
        results.append(_apply(step, inputs, objects, related))
    return results


def execute(program: Program, scenes: Scenes, row: int, *, take_first: bool = False) -> str:
    """The answer: the last of `trace`."""
    return answer_text(trace(program, scenes, row, take_first=take_first)[-1])
