"""The baseline that is never shown the image."""

from torch import Tensor, nn

from d3core.models.base import Batch, Model, ModelSizes
from d3core.models.layers import QuestionEncoder


class Blind(Model):
    sees, capturable = False, True

    def __init__(self, sizes: ModelSizes) -> None:
        super().__init__(sizes)
        self.encoder = QuestionEncoder(sizes.words, sizes.embedding, sizes.encoder)
        self.hidden = nn.Sequential(nn.Linear(sizes.encoder, sizes.hidden), nn.ReLU())
        self.output = nn.Linear(sizes.hidden, sizes.answers)

    def forward(self, batch: Batch) -> Tensor:
        return self.output(self.hidden(self.encoder(batch.question)[1][0]))
