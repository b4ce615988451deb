"""The families of the D3 paper's sets: chains of hops, and comparisons."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from d3core.questions.vocabulary import LARGEST_COUNT
from d3core.world.attributes import ATTRIBUTES, RELATIONS

QUESTION_TYPES = ("count", "exist", *(f"equal_{attribute}" for attribute in ATTRIBUTES))


def _mask(chosen: Iterable[str], known: Sequence[str]) -> int:
    return sum(1 << known.index(name) for name in chosen)


class Group(NamedTuple):
    """Some attributes and some relations."""

    attributes: tuple[str, ...]
    relations: tuple[str, ...]

    @property
    def bits(self) -> int:
        """Attributes in the low four bits, and relations in the next four."""
        return _mask(self.attributes, ATTRIBUTES) | _mask(self.relations, RELATIONS) << 4


class Family(NamedTuple):
    """One template: a question type, its hops, and what its descriptions may use."""

    type: str
    hops: int
    uses: Group
    fewest: int  # attributes in each description
    most: int

    @property
    def number(self) -> int:
        """The `question_family_index`: its digits spell the family out, so it means the same in
        every file, and never collides with CLEVR's 0 to 89."""
        kind = QUESTION_TYPES.index(self.type) + 1
        return int(f"{kind}{self.hops}{self.fewest}{self.most}{self.uses.bits:03d}")

    @property
    def answers(self) -> tuple[str, ...]:
        return tuple(map(str, range(LARGEST_COUNT + 1))) if self.type == "count" else ("no", "yes")

    def __str__(self) -> str:
        return f"{self.type} with {', '.join(self.uses.attributes + self.uses.relations)}"
