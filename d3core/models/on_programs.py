"""FiLM and MAC given the true program, in prefix order, in place of the question's words."""

from dataclasses import replace

from torch import Tensor

from d3core.models.base import Batch, Model, ModelSizes
from d3core.models.film import FiLM
from d3core.models.mac import MAC


class _OnPrograms(Model):
    reads_programs = True

    def __init__(self, sizes: ModelSizes) -> None:
        super().__init__(replace(sizes, words=sizes.program_tokens))

    def forward(self, batch: Batch) -> Tensor:
        return super().forward(replace(batch, question=batch.program))


class FiLMOnPrograms(_OnPrograms, FiLM):
    pass


class MACOnPrograms(_OnPrograms, MAC):
    pass
