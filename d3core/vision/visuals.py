"""Images in the form that models read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from d3core.questions.wording import FUNCTION_WORDS
from d3core.world.scenes import Scenes

THRESHOLDS = 12  # the token of a CLEVR object ends with this many for each of two ground axes
KEYWORDS = 8  # a question's first four content words, and its last four


class Tokens(Protocol):
    """An array (N, K, size), or what gives some of its rows when indexed with an array."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: np.ndarray, /) -> Any: ...


class Shards:
    """Arrays that are mapped from disk, read as one. Index it with an array of rows."""

    def __init__(self, parts: Sequence[np.ndarray]) -> None:
        self.parts, self.starts = parts, np.cumsum([0, *map(len, parts)])
        self.shape = (int(self.starts[-1]), *parts[0].shape[1:])

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        homes = np.searchsorted(self.starts, rows, "right") - 1
        places = zip(homes, rows - self.starts[homes], strict=True)
        return np.stack([self.parts[home][row] for home, row in places])


@dataclass(frozen=True, eq=False)
class Visuals:
    """N images as tokens."""

    tokens: Tokens  # (N, K, size) float16; zero where masked
    mask: np.ndarray  # (N, K) bool: which tokens are real. Those come first
    scenes: Scenes | None = None  # the scene graphs, if the front end knows or guesses them
    grid: int = 0  # the side of the grid that the tokens form; 0 if each is an object
    # If not 0, a token is this many numbers in one space with words, and then its box: centre x,
    # centre y, width and height, from 0 to 1. The first token is then the whole picture.
    shared: int = 0

    def __len__(self) -> int:
        return len(self.mask)


def is_keyword(word: str) -> bool:
    return word[:1].isalnum() and word not in FUNCTION_WORDS


class Keywords(NamedTuple):
    """The words of N questions that are matched with the picture."""

    slots: np.ndarray  # (N, KEYWORDS) rows of `vectors`
    vectors: np.ndarray  # (V, shared), with zeros for padding, at row 0, and for function words

    @classmethod
    def of(cls, words: np.ndarray, vectors: np.ndarray) -> "Keywords":
        """`words` (N, L) are rows of `vectors`."""
        half = KEYWORDS // 2
        kept = np.pad(
            np.where(np.count_nonzero(vectors, axis=1)[words], words, 0), ((0, 0), (half, half))
        )
        first = np.argsort(kept == 0, axis=1, kind="stable")[:, :half]
        last = np.argsort(kept != 0, axis=1, kind="stable")[:, -half:]
        return cls(np.take_along_axis(kept, np.hstack([first, last]), 1), vectors)
