"""What every model is given."""

from dataclasses import dataclass
from typing import ClassVar

from torch import Tensor, nn


@dataclass(frozen=True)
class Batch:
    """B questions. Words and program tokens are padded with 0, and have no start or end mark."""

    visual: Tensor  # (B, K, ModelSizes.visual) float
    visual_mask: Tensor  # (B, K) bool: which visual tokens are real
    question: Tensor  # (B, L) int64
    program: Tensor  # (B, P) int64, in prefix order; all padding where it is not known


@dataclass(frozen=True)
class ModelSizes:
    """A model's one argument."""

    words: int  # the sizes of the three vocabularies
    program_tokens: int
    answers: int
    visual: int  # numbers in a visual token
    width: int
    depth: int


class Model(nn.Module):
    """Maps a `Batch` to logits (B, answers). Name the last layer `output`, to keep it from Muon."""

    version: ClassVar[int] = 1  # part of a run's name: raise it when results would change
    sees: ClassVar[bool] = True

    def __init__(self, sizes: ModelSizes) -> None:
        super().__init__()
        self.sizes = sizes
