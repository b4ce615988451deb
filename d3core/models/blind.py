"""The baseline that is never shown the image."""

from torch import Tensor, nn

from d3core.models.base import Batch, Model, ModelSizes
from d3core.models.layers import QuestionEncoder


class Blind(Model):
    sees = False

    def __init__(self, sizes: ModelSizes) -> None:
        super().__init__(sizes)
        self.encoder = QuestionEncoder(sizes.words, sizes.width // 2, sizes.width)
        self.hidden = nn.Sequential(nn.Linear(sizes.width, 2 * sizes.width), nn.ReLU())
        self.output = nn.Linear(2 * sizes.width, sizes.answers)

    def forward(self, batch: Batch) -> Tensor:
        return self.output(self.hidden(self.encoder(batch.question)[1]))
