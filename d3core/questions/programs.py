"""CLEVR's functional programs: their types, their JSON forms, and prefix order."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from d3core.errors import InputError
from d3core.world.attributes import ATTRIBUTES, RELATIONS, VALUES

LONGEST_PROGRAM = 256  # steps; CLEVR's longest has 25


class Signature(NamedTuple):
    inputs: tuple[str, ...]
    output: str
    values: tuple[str, ...] = ()  # the arguments allowed, if it takes one


FUNCTIONS: dict[str, Signature] = {
    "scene": Signature((), "set"),
    "unique": Signature(("set",), "object"),
    "relate": Signature(("object",), "set", RELATIONS),
    "union": Signature(("set", "set"), "set"),
    "intersect": Signature(("set", "set"), "set"),
    "count": Signature(("set",), "integer"),
    "exist": Signature(("set",), "boolean"),
    "equal_object": Signature(("object", "object"), "boolean"),
    "equal_integer": Signature(("integer", "integer"), "boolean"),
    "less_than": Signature(("integer", "integer"), "boolean"),
    "greater_than": Signature(("integer", "integer"), "boolean"),
    **{f"filter_{a}": Signature(("set",), "set", VALUES[a]) for a in ATTRIBUTES},
    **{f"same_{a}": Signature(("object",), "set") for a in ATTRIBUTES},
    **{f"query_{a}": Signature(("object",), a) for a in ATTRIBUTES},
    **{f"equal_{a}": Signature((a, a), "boolean") for a in ATTRIBUTES},
}


class Step(NamedTuple):
    function: str
    value: str  # empty if the function takes no argument
    inputs: tuple[int, ...]  # earlier steps

    @property
    def token(self) -> str:
        return f"{self.function}[{self.value}]" if self.value else self.function


Program = tuple[Step, ...]


def _parse_step(node: Any, earlier: Sequence[Step]) -> Step:
    if not isinstance(node, dict):
        raise InputError(f"expected an object, not {node!r:.60}")
    name = node.get("function", node.get("type"))
    if not isinstance(name, str) or name not in FUNCTIONS:
        raise InputError(f"unknown function {name!r:.60}")
    wanted, _, allowed = FUNCTIONS[name]
    values = node.get("value_inputs") or node.get("side_inputs") or []
    if values not in ([[value] for value in allowed] or [[]]):
        takes = f"one of {', '.join(allowed)}" if allowed else "no value"
        raise InputError(f"{name} takes {takes}, not {values!r:.60}")
    inputs = node.get("inputs", [])
    if not isinstance(inputs, list) or any(
        type(i) is not int or not 0 <= i < len(earlier) for i in inputs
    ):
        raise InputError(f"the inputs of {name} must be earlier steps, not {inputs!r:.60}")
    given = tuple(FUNCTIONS[earlier[i].function].output for i in inputs)
    if given != wanted:
        raise InputError(
            f"{name} takes ({', '.join(wanted)}) but is given ({', '.join(given):.60})"
        )
    return Step(name, values[0] if values else "", tuple(inputs))


def parse_program(nodes: Any) -> Program:
    """Check a program in any of CLEVR's JSON dialects: its functions, arguments and types."""
    if not isinstance(nodes, list) or not nodes:
        raise InputError("it has no program")
    if len(nodes) > LONGEST_PROGRAM:
        raise InputError(f"its program has more than {LONGEST_PROGRAM} steps")
    steps: list[Step] = []
    for node in nodes:
        try:
            steps.append(_parse_step(node, steps))
        except InputError as error:
            raise InputError(f"program step {len(steps)}: {error}") from None
    if FUNCTIONS[steps[-1].function].output in ("set", "object"):
        raise InputError(f"its program ends in {steps[-1].function}, which gives no answer")
    return tuple(steps)


def program_nodes(program: Program) -> list[dict[str, Any]]:
    """The form of the public CLEVR files."""
    return [
        {"function": function, "inputs": list(inputs), "value_inputs": [value] if value else []}
        for function, value, inputs in program
    ]


def to_prefix(program: Program) -> list[str]:
    """Tokens: the last step, then each of its inputs in the same way."""
    tokens: list[str] = []
    waiting = [len(program) - 1]
    while waiting:
        step = program[waiting.pop()]
        tokens.append(step.token)
        waiting.extend(reversed(step.inputs))
        if len(tokens) > LONGEST_PROGRAM:
            raise InputError(f"its program unfolds to more than {LONGEST_PROGRAM} steps")
    return tokens


def from_prefix(tokens: Sequence[str]) -> Program:
    """Undo `to_prefix`. This checks the shape of the tree; `parse_program` checks its types."""
    if len(tokens) > LONGEST_PROGRAM:
        raise InputError(f"its program has more than {LONGEST_PROGRAM} steps")
    steps: list[Step] = []
    remaining = iter(tokens)

    def take() -> int:
        function, _, value = next(remaining, "").partition("[")
        if function not in FUNCTIONS:
            raise InputError(
                f"unknown function {function!r}" if function else "its program is cut short"
            )
        inputs = tuple([take() for _ in FUNCTIONS[function].inputs])
        steps.append(Step(function, value.removesuffix("]"), inputs))
        return len(steps) - 1

    take()
    if len(steps) != len(tokens):
        raise InputError("its program has tokens left over")
    return tuple(steps)
