"""Families declared by the shape of their program, such as `count(F(relate(U(scene))))`."""

import re
import zlib
from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

from d3core.errors import InputError
from d3core.questions.programs import FUNCTIONS, Signature
from d3core.world.attributes import ATTRIBUTES, VALUES

# F describes a set, D does so with at least one attribute, and U describes one object.
DESCRIPTIONS = {"F": "set", "D": "set", "U": "object"}
VARIABLES = ("a", "q")  # as in same_a and query_q: they range over attributes, and differ
_MOST_NODES = 24
_SIGNATURES = {name: Signature(("set",), kind) for name, kind in DESCRIPTIONS.items()} | {
    name: signature
    for name, signature in FUNCTIONS.items()
    if name not in ("unique", "equal_object") and not name.startswith("filter_")
}


class Node(NamedTuple):
    function: str
    inputs: tuple[int, ...]  # earlier nodes

    @property
    def action(self) -> str:
        """The function without its attribute: `same` for `same_size`."""
        return self.function.removesuffix(f"_{self.attribute}")

    @property
    def attribute(self) -> str:
        return last if (last := self.function.rpartition("_")[2]) in ATTRIBUTES else ""


class Template(NamedTuple):
    nodes: tuple[Node, ...]  # the last gives the answer
    name: str  # templates of one name share one share of the set
    attributes: tuple[str, ...]
    relations: tuple[str, ...]
    fewest: int  # attributes in each description
    most: int
    counts: tuple[int, int]  # the answers that a count may have
    strict: bool  # no relation or match can be left out without changing the answer
    tells: bool  # a description may give the attribute that is asked about or matched
    caption: bool  # it is a statement, and a false one differs from a true one in one word

    @property
    def type(self) -> str:
        return self.nodes[-1].function

    @property
    def hops(self) -> int:
        return sum(node.action in ("relate", "same") for node in self.nodes)

    @property
    def number(self) -> int:
        """The `question_family_index`: nine digits that depend on the declaration alone."""
        return 10**8 + zlib.crc32(repr(self.declaration()).encode()) % (9 * 10**8)

    @property
    def answers(self) -> tuple[str, ...]:
        if self.type == "count":
            return tuple(map(str, range(self.counts[1] + 1)))
        return VALUES[self.nodes[-1].attribute] if self.type.startswith("query") else ("no", "yes")

    def spelt(self, at: int = -1) -> str:
        function, inputs = self.nodes[at]
        return f"{function}({', '.join(map(self.spelt, inputs))})" if inputs else function

    def declaration(self) -> dict[str, Any]:
        lists = {key: list(getattr(self, key)) for key in ("attributes", "relations", "counts")}
        flags = {key: getattr(self, key) for key in ("name", "strict", "tells", "caption")}
        sizes = {"attributes_per_description": [self.fewest, self.most]}
        return {"program": self.spelt()} | lists | flags | sizes

    def check(self) -> None:
        """Refuse what could not be drawn, or put into words."""
        for node in self.nodes:
            sources = {self.nodes[i].action for i in node.inputs}
            if node.function in DESCRIPTIONS and sources & DESCRIPTIONS.keys():
                raise InputError("one description cannot follow another")
            if node.function == "intersect" and not sources <= {"relate", "same"}:
                raise InputError("intersect joins relations and matches; describe its result")
            if node.function == "relate" and not self.relations:
                raise InputError("it has a relation but allows none")
        if self.caption and (self.type != "exist" or self.nodes[-2].function != "D"):
            raise InputError("a caption's program is exist(D(...))")

    def withheld(self, at: int) -> set[str]:
        """The attributes that a description may not give, since they would tell the answer."""
        sources = [self.nodes[i] for i in self.nodes[at].inputs]
        sources += [self.nodes[i] for s in sources if s.function == "intersect" for i in s.inputs]
        near = [node for node in self.nodes if at in node.inputs]
        near += [node for node in sources if node.action == "same"]
        return set() if self.tells else {node.attribute for node in near} - {""}

    def __str__(self) -> str:
        return self.name or self.spelt()


def _parse(text: str) -> tuple[Node, ...]:
    """Read a program, and check its types."""
    tokens, nodes = iter(re.findall(r"\w+|\S", text)), list[Node]()

    def expect(mark: str) -> None:
        if (found := next(tokens, "the end")) != mark:
            raise InputError(f"expected {mark}, not {found:.20}")

    def take(wanted: tuple[str, ...]) -> int:
        if (function := next(tokens, "the end")) not in _SIGNATURES:
            raise InputError(f"expected a function, not {function:.40}")
        if (output := _SIGNATURES[function].output) not in wanted:
            raise InputError(f"{function} gives a {output}, where a {wanted[0]} is needed")
        inputs = []
        for position, kind in enumerate(_SIGNATURES[function].inputs):
            expect("," if position else "(")
            inputs.append(take((kind,)))
        if inputs:
            expect(")")
        nodes.append(Node(function, tuple(inputs)))
        return len(nodes) - 1

    if len(re.findall(r"\w+", text)) > _MOST_NODES:
        raise InputError(f"it has over {_MOST_NODES} functions")
    take(("boolean", "integer", *ATTRIBUTES))
    expect("the end")
    return tuple(nodes)


def programs(text: str, ranges: dict[str, tuple[str, ...]]) -> Iterator[tuple[Node, ...]]:
    """The program with each choice of attributes for its variables."""
    used = [name for name in VARIABLES if re.search(rf"_{name}\b", text)]
    for values in product(*(ranges[name] for name in used)):
        if len(set(values)) == len(values):
            chosen = text
            for name, value in zip(used, values, strict=True):
                chosen = re.sub(rf"_{name}\b", f"_{value}", chosen)
            yield _parse(chosen)
