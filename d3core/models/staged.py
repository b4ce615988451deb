"""What the trainer and the scorer know of a model that learns in stages."""

from typing import Any, ClassVar

from torch import Tensor

from d3core.models.base import Batch, Model


class Staged(Model):
    """It is trained towards each of its `goals` in turn, and `loss` is that of the present one."""

    goals: ClassVar[tuple[str, ...]] = ()  # among matches, programs and answers; none for one stage
    goal = ""

    def checks(self, batch: Batch) -> dict[str, Tensor]:
        """Metrics besides its answers: for each, a flag for every case that the batch holds."""
        raise NotImplementedError

    def exhibit(self, batch: Batch) -> dict[str, Any]:
        """What a record keeps of its inner workings on a few questions."""
        return {}
