"""A generator and an executor that were trained apart, used together."""

from dataclasses import replace

from torch import Tensor

from d3core.models.base import Batch, Model
from d3core.models.generators import Generator


class Pipeline(Model):
    """Runs the generated program, and never the true one."""

    def __init__(self, generator: Generator, executor: Model, typed: bool) -> None:
        super().__init__(executor.sizes)
        self.generator, self.executor, self.typed = generator, executor, typed

    def forward(self, batch: Batch) -> Tensor:
        return self.executor(replace(batch, program=self.generator(batch, self.typed)))
