"""FiLM (Perez et al., 2018): the question scales and shifts the features of residual blocks."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from d3core.errors import InputError
from d3core.models import layers
from d3core.models.base import Batch, Model, ModelSizes
from d3core.models.layers import conv, with_coordinates
from d3core.vision.visuals import THRESHOLDS

_MATCHES = 2  # for each block


class _OnGrid(nn.Module):
    def __init__(self, sizes: ModelSizes) -> None:
        super().__init__()
        d, wide, self.side = sizes.width, sizes.hidden // 2, sizes.grid
        self.embed = nn.Embedding(sizes.words, sizes.embedding)
        self.encoder = nn.GRU(sizes.embedding, sizes.encoder, batch_first=True)
        self.stem = nn.Sequential(conv(sizes.visual + 2, d), nn.BatchNorm2d(d), nn.ReLU())
        self.enter = nn.ModuleList(conv(d + 2, d, 1) for _ in range(sizes.depth))
        self.mix = nn.ModuleList(
            nn.Sequential(conv(d, d), nn.BatchNorm2d(d, affine=False)) for _ in range(sizes.depth)
        )
        self.widen = nn.Sequential(conv(d + 2, wide, 1), nn.BatchNorm2d(wide), nn.ReLU())
        self.hidden = nn.Sequential(
            nn.Linear(wide, sizes.hidden), nn.BatchNorm1d(sizes.hidden), nn.ReLU()
        )

    def read(self, question: Tensor) -> Tensor:
        states, _ = layers.recur(self.encoder, self.embed(question))
        return layers.take(states, layers.last_word(question))[:, 0]

    def forward(self, batch: Batch, gains: Tensor, shifts: Sequence[Tensor]) -> Tensor:
        if self.training and len(gains) == 1:
            raise InputError(
                "film on a grid has batch norms, so a batch needs at least 2 questions"
            )
        x = self.stem(with_coordinates(layers.as_image(batch.visual, self.side)))
        blocks = zip(self.enter, self.mix, gains.unbind(1), shifts, strict=True)
        for enter, mix, gain, shift in blocks:
            u = F.relu(enter(with_coordinates(x)))
            x = u + F.relu(torch.addcmul(shift.mT[..., None], gain[..., None, None], mix(u)))
        return self.hidden(layers.largest(self.widen(with_coordinates(x))))


class _OnObjects(nn.Module):
    """Objects have no neighbours, so a summary of them all stands in for the 3x3 convolution."""

    def __init__(self, sizes: ModelSizes) -> None:
        super().__init__()
        d = sizes.width
        self.encoder = layers.QuestionEncoder(sizes.words, sizes.embedding, d)
        self.gate = nn.Sequential(nn.LayerNorm(d), nn.Linear(d, sizes.encoder), nn.Sigmoid())
        self.meanings = nn.Embedding(sizes.words, sizes.encoder, padding_idx=0)
        self.question_norm = nn.LayerNorm(sizes.encoder)
        self.stem = layers.object_stem(sizes)
        self.mix = nn.ModuleList(nn.Linear(d, d) for _ in range(sizes.depth))
        self.share = nn.ModuleList(nn.Linear(2 * d, d) for _ in range(sizes.depth - 1))
        self.leave = nn.ModuleList(nn.Linear(d, d) for _ in range(sizes.depth - 1))
        self.hidden = nn.Sequential(nn.Linear(2 * d, sizes.hidden), nn.ReLU())

    def read(self, question: Tensor) -> Tensor:
        """A sum of word vectors, each gated by its context. A small network's last state alone
        keeps too little of three descriptions for training to get started."""
        gates = self.gate(self.encoder(question)[0])
        return self.question_norm((gates * self.meanings(question)).sum(1))

    def forward(self, batch: Batch, gains: Tensor, shifts: Sequence[Tensor]) -> Tensor:
        x = self.stem(batch.visual)
        for k, (gain, shift) in enumerate(zip(gains.unbind(1), shifts, strict=True)):
            mixed = F.layer_norm(self.mix[k](x), x.shape[2:])
            u = F.relu(torch.addcmul(shift, gain[:, None], mixed))
            summary = layers.summarise(u, batch.visual_mask)
            if k < len(self.share):
                x = x + self.leave[k](u) + self.share[k](summary)[:, None]
        return self.hidden(summary)


class FiLM(Model):
    """Learnt layers erase an attribute that no question has yet been seen to need. So in revision 3
    the question also scales the front end's own features, and their sums join each block's shift.
    """

    capturable = True

    def __init__(self, sizes: ModelSizes) -> None:
        super().__init__(sizes)
        self.body = _OnGrid(sizes) if sizes.grid else _OnObjects(sizes)
        self.modulate = nn.Linear(sizes.encoder, 2 * sizes.depth * sizes.width)
        self.output = nn.Linear(sizes.hidden, sizes.answers)
        if sizes.revision > 2:
            features = sizes.visual - 2 * THRESHOLDS
            self.sought = nn.Linear(sizes.encoder, sizes.depth * _MATCHES * features, bias=False)
            self.found = nn.Parameter(
                torch.randn(sizes.depth, _MATCHES, sizes.width) * _MATCHES**-0.5
            )
        if sizes.grid:
            layers.initialise(self, nn.init.kaiming_uniform_)

    def _shifts(self, batch: Batch, question: Tensor, shared: Tensor) -> Sequence[Tensor]:
        """Each block's shift (B, 1, width), or from revision 3 one for each object."""
        if self.sizes.revision < 3:
            return shared.split(1, 1)
        sought = self.sought(question).unflatten(1, (self.sizes.depth * _MATCHES, -1))
        matches = layers.feature_matches(sought, batch.visual).mT
        blocks = zip(shared.split(1, 1), matches.split(_MATCHES, 2), self.found, strict=True)
        return [shift + match @ found for shift, match, found in blocks]

    def forward(self, batch: Batch) -> Tensor:
        question = self.body.read(batch.question)
        gains, shifts = self.modulate(question).unflatten(1, (2, self.sizes.depth, -1)).unbind(1)
        return self.output(self.body(batch, 1 + gains, self._shifts(batch, question, shifts)))
