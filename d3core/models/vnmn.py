"""Vector-NMN (Bahdanau et al., 2019): one network, run once for each token of a program."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from d3core.models import layers
from d3core.models.base import Batch, Model, ModelSizes
from d3core.models.grammar import ARITIES


class _GridNode(nn.Module):
    def __init__(self, sizes: ModelSizes) -> None:
        super().__init__()
        d, count = sizes.width, 2 * sizes.depth
        self.convolutions = nn.ModuleList(layers.conv(d, d) for _ in range(count))
        self.modulations = nn.ModuleList(
            nn.Sequential(nn.Linear(3 * d, 3 * d), nn.ReLU(), nn.Linear(3 * d, 2 * d))
            for _ in range(count)
        )

    def _layer(self, j: int, x: Tensor, given: Tensor) -> Tensor:
        gain, shift = self.modulations[j](given)[..., None, None].chunk(2, 1)
        return self.convolutions[j](torch.addcmul(shift, 1 + 2 * gain.tanh(), x))

    def forward(self, given: Tensor, x: Tensor, mask: Tensor) -> Tensor:
        for j in range(0, len(self.convolutions), 2):
            x = F.relu(x + self._layer(j + 1, F.relu(self._layer(j, x, given)), given))
        return layers.largest(x)


class _ObjectNode(nn.Module):
    """A gate lets the first input pass on, so that a description outlives a chain of filters."""

    def __init__(self, sizes: ModelSizes) -> None:
        super().__init__()
        d = sizes.width
        self.layers = nn.ModuleList(nn.Linear(d, d) for _ in range(sizes.depth))
        self.think = nn.Sequential(nn.Linear(3 * d, 2 * d), nn.ReLU())
        self.modulate, self.keep = nn.Linear(2 * d, 2 * sizes.depth * d), nn.Linear(d, d)
        self.report, self.norm = nn.Linear(4 * d, d), nn.LayerNorm(d)

    def forward(self, given: Tensor, x: Tensor, mask: Tensor) -> Tensor:
        thought, (token, first, _) = self.think(given), given.chunk(3, 1)
        modulation = self.modulate(thought)[:, None].chunk(2 * len(self.layers), 2)
        for layer, gain, shift in zip(self.layers, modulation[::2], modulation[1::2], strict=True):
            x = F.relu(layer(torch.addcmul(shift, 1 + 2 * gain.tanh(), x)))
        found = self.report(torch.cat([layers.summarise(x, mask), thought], 1))
        return self.norm(found + first * torch.sigmoid(self.keep(token) + 1))


class VectorNMN(Model):
    """Runs the true program. All the programs of a batch advance together, one token at a time."""

    reads_programs, capturable = True, True
    skips_idle_work = True  # on a CPU, where looking at a batch's values costs no wait
    arity: Tensor

    def __init__(self, sizes: ModelSizes) -> None:
        super().__init__(sizes)
        self.register_buffer("arity", torch.tensor(ARITIES), persistent=False)
        self.embed = nn.Embedding(sizes.program_tokens, sizes.width)
        self.stems = nn.ModuleList([self._new_stem()])
        self.node = _GridNode(sizes) if sizes.grid else _ObjectNode(sizes)
        self.hidden = nn.Sequential(nn.Linear(sizes.width, sizes.hidden), nn.ReLU())
        self.output = nn.Linear(sizes.hidden, sizes.answers)

    def _new_stem(self) -> nn.Module:
        if self.sizes.grid:
            return layers.grid_stem(self.sizes.visual, self.sizes.stem, self.sizes.width)
        return layers.object_stem(self.sizes)

    def views(self, batch: Batch) -> list[Tensor]:
        """What each stem makes of the images."""
        side = self.sizes.grid
        visual = layers.as_image(batch.visual, side) if side else batch.visual
        return [stem(visual) for stem in self.stems]

    def starts(self, batch: Batch, tokens: Tensor) -> list[Tensor]:
        """The features that each column of `tokens` starts from."""
        return self.views(batch) * tokens.shape[1]

    def _wiring(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Run the stack on positions alone. Returns whether each token takes a first input (B, P),
        which is always the output just before, and (B, P, P) which output is its second."""
        pops = self.arity[tokens]
        # A token that finds too few inputs takes what there is, and so leaves a stack of one.
        unclamped = ((tokens != 0).long() - pops).cumsum(1)
        lowest = torch.where(tokens != 0, unclamped, 1).cummin(1).values.clamp(max=1)
        after = unclamped + 1 - lowest
        before = F.pad(after, (1, -1))
        order = torch.arange(tokens.shape[1], device=tokens.device)
        below = (after[:, None] == before[..., None] - 1) & (order < order[:, None])
        latest = torch.where(below, order, -1).amax(2, keepdim=True)
        takes_two = (pops == 2) & (before >= 2)
        return (pops >= 1) & (before >= 1), (order == latest) & takes_two[..., None]

    def forward(self, batch: Batch) -> Tensor:
        tokens = batch.program.flip(1)  # leaves come first, and padding before them
        takes_one, seconds = self._wiring(tokens)
        embedded = self.embed(tokens).unbind(1)
        nothing, outputs = torch.zeros_like(embedded[0]), list[Tensor]()
        skips = self.skips_idle_work and tokens.device.type == "cpu"
        for t, start in enumerate(self.starts(batch, tokens)):
            first = outputs[-1] * takes_one[:, t, None] if t >= 1 else nothing
            if t >= 2 and (not skips or seconds[:, t].any()):
                second = (torch.stack(outputs, 1) * seconds[:, t, :t, None]).sum(1)
            else:
                second = nothing
            given = torch.cat([embedded[t], first, second], 1)
            outputs.append(self.node(given, start, batch.visual_mask))
        return self.output(self.hidden(outputs[-1]))
