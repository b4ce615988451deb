"""MAC (Hudson and Manning, 2018)."""

from collections.abc import Sequence
from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from d3core.models import layers
from d3core.models.base import Batch, Model, ModelSizes
from d3core.models.cells import Cells
from d3core.vision.visuals import THRESHOLDS


class MAC(Model):
    """`sizes.depth` steps of control, read and write.

    Objects have no background, so beside them stands a null token, to attend to when nothing
    matches. A softmax averages, which hides how many objects match, so revision 2 also reads
    a soft count of them. It adds the memory to each key too, so that positions can be subtracted.

    Learnt layers erase an attribute that no question has yet been seen to need, and are slow to
    regain it. So revision 3 also matches each control with the front end's own features. And it
    writes the control to memory, so that a relation and a description may be read in two steps.
    On a grid it reads some of the `Cells` as objects.
    """

    capturable = True

    def __init__(self, sizes: ModelSizes) -> None:
        super().__init__(sizes)
        d, self.as_published = sizes.width, bool(sizes.grid) and sizes.revision < 3
        self.cells = Cells(sizes) if sizes.grid and not self.as_published else None
        if self.cells:
            sizes = replace(sizes, visual=d + 2 * THRESHOLDS, grid=0)

        def norm() -> nn.Module:
            return nn.Identity() if sizes.grid else nn.LayerNorm(d)

        self.encoder = layers.QuestionEncoder(sizes.words, sizes.embedding, d)
        self.word_norm, self.question_norm, self.control_norm = norm(), norm(), norm()
        if sizes.grid:
            self.stem = layers.grid_stem(sizes.visual + 2, sizes.stem, d)
        else:
            self.stem, self.null = layers.object_stem(sizes), nn.Parameter(torch.randn(d))
        self.queries = nn.Sequential(nn.Linear(d, d), nn.Tanh(), nn.Linear(d, sizes.depth * d))
        self.word_score = nn.Parameter(torch.full((d,), d**-0.5))
        self.first_memory = nn.Parameter(torch.randn(d))
        self.key, self.recall = nn.Linear(d, d), nn.Linear(d, d)
        # The read unit's map of [memory * key; key], in two halves: one is the same at every step.
        self.with_memory, self.without_memory = nn.Linear(d, d, bias=False), nn.Linear(d, d)
        self.activate = nn.ELU() if sizes.grid else nn.ReLU()
        self.token_score = nn.Parameter(torch.randn(d) * d**-0.5)
        self.write = nn.Sequential(nn.Linear((3 if sizes.revision > 2 else 2) * d, d), norm())
        self.restate = nn.Linear(d, d) if sizes.grid else nn.Identity()
        self.hidden = nn.Sequential(nn.Linear(2 * d, sizes.hidden), nn.ReLU())
        self.output = nn.Linear(sizes.hidden, sizes.answers)
        if sizes.revision > 1:
            self.shift = nn.Linear(d, d, bias=False)
            self.tally = nn.Parameter(0.3 * torch.randn(d))
        if sizes.revision > 2:
            self.sought = nn.Linear(d, sizes.visual - 2 * THRESHOLDS, bias=False)
        if sizes.grid:
            self._initialise_as_published()

    def _initialise_as_published(self) -> None:
        layers.initialise(self, nn.init.xavier_uniform_)
        nn.init.uniform_(self.encoder.embed.weight, -1, 1)
        for step in self.get_parameter("queries.2.weight").detach().chunk(self.sizes.depth):
            nn.init.xavier_uniform_(step)
        for score in (self.word_score, self.token_score):
            nn.init.xavier_uniform_(score.detach()[None])

    def _knowledge(self, visual: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        """The tokens that may be read, and what each adds to its own score."""
        if self.as_published:
            image = layers.with_coordinates(layers.as_image(visual, self.sizes.grid))
            return layers.as_tokens(self.stem(image)), bias
        null = self.null.expand(len(visual), 1, -1)
        return torch.cat([null, self.stem(visual)], 1), F.pad(bias, (1, 0))

    def _biases(self, visual: Tensor, controls: Tensor, bias: Tensor) -> Sequence[Tensor]:
        """What each step adds to the tokens' scores."""
        if self.sizes.revision < 3:
            return [bias] * self.sizes.depth
        matches = F.pad(layers.feature_matches(self.sought(controls), visual), (1, 0))
        return (matches + bias[:, None]).unbind(1)

    def forward(self, batch: Batch) -> Tensor:
        words, finals = self.encoder(batch.question)
        words, question = self.word_norm(words), self.question_norm(finals[0])
        # No control depends on an earlier one, so all are found at once.
        queries = self.queries(question).unflatten(1, (self.sizes.depth, -1)) * self.word_score
        looks = queries @ words.mT + layers.attention_bias(batch.question != 0)[:, None]
        controls = self.control_norm(looks.softmax(2) @ words)

        visual, presence = batch.visual, layers.attention_bias(batch.visual_mask)
        if self.cells:
            visual, presence = self.cells(visual)
        knowledge, presence = self._knowledge(visual, presence)
        keys, biases = self.key(knowledge), self._biases(visual, controls, presence)
        constant, memory = self.without_memory(keys), self.first_memory.expand(len(keys), -1)
        for control, bias in zip(controls.to(keys.dtype).unbind(1), biases, strict=True):
            met = self.with_memory(self.recall(memory)[:, None] * keys) + constant
            if self.sizes.revision > 1:
                met = met + self.shift(memory)[:, None]
            scores = self.activate(control[:, None] * self.activate(met)) @ self.token_score + bias
            read = (scores.softmax(1)[..., None] * knowledge).sum(1)
            if self.sizes.revision > 1:
                read = read + scores.sigmoid().sum(1, keepdim=True) * self.tally
            written = [read, memory, control] if self.sizes.revision > 2 else [read, memory]
            memory = self.write(torch.cat(written, 1))
        return self.output(self.hidden(torch.cat([memory, self.restate(question)], 1)))
