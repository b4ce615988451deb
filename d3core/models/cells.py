"""A grid's cells, read as if they were objects."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from d3core.models import layers
from d3core.models.base import ModelSizes
from d3core.vision.visuals import THRESHOLDS

MOST_CELLS = 32
_CENTRE, _SIDES = 4, slice(1, None, 2)  # in a 3x3 patch, row by row


class Cells(nn.Module):
    """Keeps the cells that stand out, and makes each a token of `sizes.width` features and a place.

    A cell's *strength* is the length of its features, which a ResNet makes greater on an object
    than on plain ground. An object covers several cells, so each has a learnt weight, which starts
    highest where the strength peaks. Its place is learnt too, as an offset from its own."""

    def __init__(self, sizes: ModelSizes) -> None:
        super().__init__()
        self.side, self.standardise = sizes.grid, nn.BatchNorm1d(sizes.visual, 1e-2, affine=False)
        self.mix = nn.Sequential(
            nn.Linear(sizes.visual, sizes.stem),
            nn.ReLU(),
            nn.Linear(sizes.stem, sizes.width),
            nn.LayerNorm(sizes.width, elementwise_affine=False),
        )
        self.output = nn.Linear(sizes.width + 9, 3)  # the weight, and the offset in cells
        layers.initialise(self.output, nn.init.zeros_)

    def _chosen(self, cells: Tensor) -> tuple[Tensor, Tensor]:
        """Which cells are kept (B, K), and the strengths in the patch around each (B, K, 9).
        Half of its strongest side counts against a cell, or one object would take many places."""
        strengths = torch.linalg.vector_norm(cells, dim=2, keepdim=True)
        patches = F.unfold(layers.as_image(strengths, self.side), 3, padding=1).mT
        merit = patches[..., _CENTRE] - patches[..., _SIDES].amax(2) / 2
        chosen = merit.topk(min(MOST_CELLS, self.side**2)).indices
        return chosen, layers.take(patches, chosen)

    def forward(self, cells: Tensor) -> tuple[Tensor, Tensor]:
        """The tokens, and the log of each one's weight."""
        chosen, patches = self._chosen(cells)
        kept = self.standardise(layers.take(cells, chosen).flatten(0, 1))
        features = self.mix(kept).unflatten(0, chosen.shape)
        own = patches[..., _CENTRE, None]
        rises = (patches - own) / (patches + own + 1e-3)
        weights, offsets = self.output(torch.cat([features, 8 * rises], 2)).split([1, 2], 2)
        places = layers.coordinates(self.side, cells).flatten(0, 1)[chosen]
        places = places + offsets * 2 / self.side
        ticks = places[..., None].expand(-1, -1, -1, THRESHOLDS).flatten(2)
        peaks = -6 * rises[..., _SIDES].amax(2)
        return torch.cat([features, ticks], 2), F.logsigmoid(weights[..., 0] + peaks)
