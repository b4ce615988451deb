"""Numbering words, program tokens and answers in the way that CLEVR's tools do."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from d3core.errors import InputError
from d3core.questions.programs import FUNCTIONS, Step
from d3core.world.attributes import FEATURES

SPECIAL = ("<NULL>", "<START>", "<END>", "<UNK>")
NULL, START, END, UNKNOWN = range(4)
LARGEST_COUNT = 10

# The words of CLEVR's questions (Johnson et al., 2017), besides the attribute values.
_WORDS = """; Are Do Does How Is The There What a an and another any anything are as ball balls
behind big block blocks both color cubes cylinders does either else equal fewer front greater has
have how in is it its left less made many material matte metallic more number object objects of on
or other right same shape shiny side size spheres than that the there thing things tiny to visible
what"""


@dataclass(frozen=True)
class Tokens:
    """Tokens in the order of their numbers."""

    names: tuple[str, ...]

    @classmethod
    def of(cls, tokens: Iterable[str]) -> Self:
        return cls(SPECIAL + tuple(sorted(set(tokens) - set(SPECIAL))))

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.names)}

    def __len__(self) -> int:
        return len(self.names)

    def decode(self, numbers: Iterable[int]) -> list[str]:
        """The tokens, without padding or the start and end marks."""
        return [self.names[number] for number in numbers if number > END]


@dataclass(frozen=True)
class Vocabulary:
    question: Tokens
    program: Tokens
    answer: Tokens

    def to_json(self) -> dict[str, Any]:
        """The content of a `vocab.json`."""
        content = {f"{kind}_token_to_idx": tokens.numbers for kind, tokens in vars(self).items()}
        signatures = {name: FUNCTIONS.get(name.partition("[")[0]) for name in self.program.names}
        arities = {name: len(s.inputs) if s else 1 for name, s in signatures.items()}
        return content | {"program_token_arity": arities}

    @classmethod
    def from_json(cls, content: Any) -> Self:
        parts = []
        for key in ("question_token_to_idx", "program_token_to_idx", "answer_token_to_idx"):
            numbers = content.get(key) if isinstance(content, dict) else None
            if not isinstance(numbers, dict) or not all(type(n) is int for n in numbers.values()):
                raise InputError(f"it needs {key}, a map from tokens to numbers")
            if sorted(numbers.values()) != list(range(len(numbers))):
                raise InputError(f"{key} must number its tokens from 0, without gaps or repeats")
            parts.append(Tokens(tuple(sorted(numbers, key=numbers.__getitem__))))
            if key != "answer_token_to_idx" and parts[-1].names[:3] != SPECIAL[:3]:
                raise InputError(f"{key} must begin with {', '.join(SPECIAL[:3])}")
        return cls(*parts)


_VALUES = [value for _, value in FEATURES]
CLEVR = Vocabulary(
    question=Tokens.of(["", *_WORDS.split(), *_VALUES]),
    program=Tokens.of(
        Step(name, value, ()).token
        for name, signature in FUNCTIONS.items()
        for value in signature.values or [""]
        if name != "equal_object"  # declared by CLEVR, but never used
    ),
    answer=Tokens.of(["yes", "no", *map(str, range(LARGEST_COUNT + 1)), *_VALUES]),
)


def tokenise(question: str) -> list[str]:
    """CLEVR's rule: keep the case, drop `?` and `.`, and split off `;` and `,`."""
    return re.findall(r"[;,]|[^\s;,]+", re.sub(r"[?.]", "", question))


def sentence(words: Sequence[str]) -> str:
    """The question that `tokenise` turns into these words. A caption starts with "a"."""
    text = " ".join(filter(None, words)).replace(" ;", ";").replace(" ,", ",")
    return text + ("." if text.startswith("a ") else "?")


def padded(rows: Sequence[Sequence[int]], dtype: type = np.int32) -> np.ndarray:
    table: np.ndarray = np.zeros((len(rows), max(map(len, rows), default=0)), dtype)
    for target, row in zip(table, rows, strict=True):
        target[: len(row)] = row
    return table
