"""Vector-NMN with a separate stem for each group of tokens (D'Amario et al., 2021)."""

import torch
from torch import Tensor

from d3core.models import layers
from d3core.models.base import Batch, ModelSizes
from d3core.models.vnmn import VectorNMN
from d3core.questions.vocabulary import CLEVR
from d3core.world.attributes import ATTRIBUTES

GROUPS = ("counting", *ATTRIBUTES, "spatial", "logic", "scene")
_NAMED = {"relate": "spatial", "union": "logic", "intersect": "logic", "scene": "scene"}


def group_of(token: str) -> str:
    function = token.partition("[")[0]
    attribute = function.rpartition("_")[2]
    return attribute if attribute in ATTRIBUTES else _NAMED.get(function, "counting")


class SepStem(VectorNMN):
    group: Tensor

    def __init__(self, sizes: ModelSizes) -> None:
        super().__init__(sizes)
        groups = [GROUPS.index(group_of(token)) for token in CLEVR.program.names]
        self.register_buffer("group", torch.tensor(groups), persistent=False)
        self.stems.extend(self._new_stem() for _ in GROUPS[1:])

    def starts(self, batch: Batch, tokens: Tensor) -> list[Tensor]:
        views, side = self.views(batch), self.sizes.grid
        table = torch.cat([layers.as_tokens(view) if side else view for view in views])
        rows = self.group[tokens.T] * len(tokens) + torch.arange(len(tokens), device=tokens.device)
        starts = table.index_select(0, rows.flatten()).split(len(tokens))
        return [layers.as_image(start, side) if side else start for start in starts]
