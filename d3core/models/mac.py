"""MAC (Hudson and Manning, 2018), reading one token for each object."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from d3core.models.base import Batch, Model, ModelSizes
from d3core.models.layers import QuestionEncoder, attention_bias


class MAC(Model):
    """`sizes.depth` steps of control, read and write.

    Beside the objects stands a null token, to attend to when nothing matches. Its share of the
    attention is also what lets the model count.
    """

    def __init__(self, sizes: ModelSizes) -> None:
        super().__init__(sizes)
        d = sizes.width
        self.encoder = QuestionEncoder(sizes.words, d // 2, d)
        self.word_norm, self.question_norm = nn.LayerNorm(d), nn.LayerNorm(d)
        self.stem = nn.Sequential(
            nn.Linear(sizes.visual, d), nn.ReLU(), nn.Linear(d, d), nn.LayerNorm(d)
        )
        self.null = nn.Parameter(torch.randn(d))
        self.queries = nn.Sequential(nn.Linear(d, d), nn.Tanh(), nn.Linear(d, sizes.depth * d))
        self.word_score = nn.Parameter(torch.full((d,), d**-0.5))
        self.first_memory = nn.Parameter(torch.randn(d))
        self.key, self.recall = nn.Linear(d, d), nn.Linear(d, d)
        # The read unit's map of [memory * key; key], in two halves: one is the same at every step.
        self.with_memory, self.without_memory = nn.Linear(d, d, bias=False), nn.Linear(d, d)
        self.token_score = nn.Parameter(torch.randn(d) * d**-0.5)
        self.write = nn.Sequential(nn.Linear(2 * d, d), nn.LayerNorm(d))
        self.hidden = nn.Sequential(nn.Linear(2 * d, 2 * d), nn.ReLU())
        self.output = nn.Linear(2 * d, sizes.answers)

    def forward(self, batch: Batch) -> Tensor:
        words, question = self.encoder(batch.question)
        words, question = self.word_norm(words), self.question_norm(question)
        # No control depends on an earlier one, so all are found at once.
        queries = self.queries(question).unflatten(1, (self.sizes.depth, -1)) * self.word_score
        looks = queries @ words.mT + attention_bias(batch.question != 0)[:, None]
        controls = F.layer_norm(looks.softmax(2) @ words, (self.sizes.width,))

        count = len(question)
        knowledge = torch.cat([self.null.expand(count, 1, -1), self.stem(batch.visual)], 1)
        bias = attention_bias(F.pad(batch.visual_mask, (1, 0), value=True))
        keys = self.key(knowledge)
        constant, memory = self.without_memory(keys), self.first_memory.expand(count, -1)
        for control in controls.unbind(1):
            met = F.relu(self.with_memory(self.recall(memory)[:, None] * keys) + constant)
            scores = F.relu(control[:, None] * met) @ self.token_score
            read = ((scores + bias).softmax(1)[..., None] * knowledge).sum(1)
            memory = self.write(torch.cat([read, memory], 1))
        return self.output(self.hidden(torch.cat([memory, question], 1)))
