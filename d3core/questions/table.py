"""Many questions as a few arrays."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from d3core.questions.programs import Program, from_prefix
from d3core.questions.vocabulary import CLEVR, sentence


@dataclass(frozen=True)
class Questions:
    """N questions about some `Scenes`. Tokens are numbers of the CLEVR vocabulary, padded with 0.

    Index with a slice or an array of rows to get a subset.
    """

    scene_rows: np.ndarray  # (N,) int32
    words: np.ndarray  # (N, L) uint8
    programs: np.ndarray  # (N, P) uint8, in prefix order
    answers: np.ndarray  # (N,) uint8
    families: np.ndarray  # (N,) int32: Family.number
    redundant: np.ndarray  # (N,) bool: some relation removes nothing from what a description fits

    def __len__(self) -> int:
        return len(self.answers)

    def __getitem__(self, rows: slice | np.ndarray) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*(stack([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def text(self, row: int) -> str:
        return sentence(CLEVR.question.decode(self.words[row].tolist()))

    def program(self, row: int) -> Program:
        return from_prefix(CLEVR.program.decode(self.programs[row].tolist()))

    def answer(self, row: int) -> str:
        return CLEVR.answer.names[self.answers[row]]

    def distinct(self) -> int:
        """The number of different (scene, program) pairs."""
        pairs = np.hstack([self.scene_rows[:, None].view(np.uint8), self.programs])
        return len(np.unique(np.ascontiguousarray(pairs).view(f"V{pairs.shape[1]}")))

    def digest(self) -> str:
        content = b"".join(getattr(self, field.name).tobytes() for field in fields(self))
        return hashlib.sha256(content).hexdigest()[:16]


def stack(parts: Sequence[np.ndarray]) -> np.ndarray:
    """Concatenate, padding tables of tokens to the widest."""
    if parts[0].ndim == 2:
        width = max(part.shape[1] for part in parts)
        parts = [np.pad(part, ((0, 0), (0, width - part.shape[1]))) for part in parts]
    return np.concatenate(parts)


def squeeze(tokens: np.ndarray) -> np.ndarray:
    """Move each row's zeros to its end, and drop the columns that are then empty."""
    lengths = np.count_nonzero(tokens, axis=1)
    packed = np.zeros((len(tokens), lengths.max(initial=0)), tokens.dtype)
    packed[np.arange(packed.shape[1]) < lengths[:, None]] = tokens[tokens != 0]
    return packed
