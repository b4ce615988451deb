"""A GPT-2-style transformer, trained from scratch, that reads the image and then the question."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from d3core.models import layers
from d3core.models.base import Batch, Model, ModelSizes
from d3core.vision.visuals import THRESHOLDS

_POSITIONS = 128  # of words; any later ones share the last
_RECALLED = 3  # the earlier words that each word's embedding takes in, from revision 3


def _joined(by_head: Tensor) -> Tensor:
    return by_head.transpose(1, 2).flatten(2)


class _Block(nn.Module):
    def __init__(self, sizes: ModelSizes) -> None:
        super().__init__()
        width, hidden = sizes.width, sizes.hidden
        self.heads, self.norm = max(4, width // 64), nn.LayerNorm(width)
        self.query, self.key, self.value, self.merge = (nn.Linear(width, width) for _ in range(4))
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, hidden), nn.GELU(), nn.Linear(hidden, width)
        )

    def _by_head(self, asking: Tensor, context: Tensor) -> list[Tensor]:
        """Queries, keys and values (B, heads, tokens, size)."""
        parts = self.query(asking), self.key(context), self.value(context)
        return [part.unflatten(2, (self.heads, -1)).transpose(1, 2) for part in parts]

    def attend(
        self, x: Tensor, asking: Tensor, context: Tensor, bias: Tensor | None, visual: Tensor
    ) -> Tensor:
        """What to add to the states `x`. `asking` is those states after the norm."""
        query, key, value = self._by_head(asking, context)
        if bias is None:
            found = F.scaled_dot_product_attention(query, key, value, is_causal=True)
        else:  # over so few tokens, this is faster than the fused kernel
            found = (query * query.shape[3] ** -0.5 @ key.mT + bias).softmax(3) @ value
        return self.merge(_joined(found))

    def forward(
        self, x: Tensor, bias: Tensor | None, visual: Tensor, only: Tensor | None = None
    ) -> Tensor:
        """The new states of all tokens, or `only` of those at the positions (B, 1). Without a
        `bias` for the logits, each token attends to itself and all before it."""
        context = asking = self.norm(x)
        if only is not None:
            x, asking = layers.take(x, only), layers.take(context, only)
        x = x + self.attend(x, asking, context, bias, visual)
        return x + self.mlp(x)


class _MatchingBlock(_Block):
    """Its queries also match the front end's own features, which training cannot erase."""

    def __init__(self, sizes: ModelSizes) -> None:
        super().__init__(sizes)
        self.sought = nn.Linear(sizes.width, sizes.visual - 2 * THRESHOLDS, bias=False)

    def _logits_and_values(
        self, asking: Tensor, context: Tensor, bias: Tensor | None, visual: Tensor
    ) -> tuple[Tensor, Tensor]:
        assert bias is not None  # only a grid has none
        query, key, value = self._by_head(asking, context)
        matches = layers.feature_matches(self.sought(asking), visual)
        matches = F.pad(matches, (0, context.shape[1] - visual.shape[1]))[:, None]
        return query * query.shape[3] ** -0.5 @ key.mT + (matches + bias), value


class _LocatingBlock(_MatchingBlock):
    """Each head also reads the coordinates of where it looks, which no norm has distorted."""

    def __init__(self, sizes: ModelSizes) -> None:
        super().__init__(sizes)
        self.place = nn.Linear(2 * self.heads, sizes.width, bias=False)

    def attend(
        self, x: Tensor, asking: Tensor, context: Tensor, bias: Tensor | None, visual: Tensor
    ) -> Tensor:
        _, coordinates = layers.features_and_coordinates(visual)
        logits, value = self._logits_and_values(asking, context, bias, visual)
        shares, words = logits.softmax(3), context.shape[1] - visual.shape[1]
        places = shares.flatten(1, 2) @ F.pad(coordinates, (0, 0, 0, words))
        places = places.unflatten(1, (self.heads, -1))
        return self.merge(_joined(shares @ value)) + self.place(_joined(places))


class _CountingBlock(_MatchingBlock):
    """A softmax of coordinates has no edge, so it miscounts what lies near a relation's line.
    Here each head faces one way along the ground, the query says where its span ends, and the
    head also reads a soft count of what it finds there."""

    def __init__(self, sizes: ModelSizes) -> None:
        super().__init__(sizes)
        self.edge = nn.Linear(sizes.width, self.heads)
        self.log_sharpness = nn.Parameter(torch.full((self.heads,), 1.2))
        self.tally = nn.Parameter(0.3 * torch.randn(self.heads, sizes.width))

    def spans(self, x: Tensor, coordinates: Tensor) -> Tensor:
        """The log of each object's weight in each span (B, heads, queries, objects)."""
        ways = torch.cat([coordinates, -coordinates], 2).mT
        along = ways.repeat(1, math.ceil(self.heads / 4), 1)[:, : self.heads, None]
        edges = 2 * self.edge(x).mT[..., None]
        return F.logsigmoid((edges - along) * self.log_sharpness.exp()[:, None, None])

    def attend(
        self, x: Tensor, asking: Tensor, context: Tensor, bias: Tensor | None, visual: Tensor
    ) -> Tensor:
        _, coordinates = layers.features_and_coordinates(visual)
        logits, value = self._logits_and_values(asking, context, bias, visual)
        spans, objects = self.spans(x, coordinates), visual.shape[1]
        shares = (logits + F.pad(spans, (0, context.shape[1] - objects))).softmax(3)
        counts = (logits[..., :objects].sigmoid() * spans.exp()).sum(3)
        return self.merge(_joined(shares @ value)) + counts.mT @ self.tally


class GPT2(Model):
    """Objects come in no order, so they take no position, and all attend to each other."""

    capturable = True

    def __init__(self, sizes: ModelSizes) -> None:
        super().__init__(sizes)
        d = sizes.width
        self.project = layers.object_input(sizes)
        self.embed, self.word_places = nn.Embedding(sizes.words, d), nn.Embedding(_POSITIONS, d)
        early, final = (_LocatingBlock, _CountingBlock) if sizes.revision > 2 else (_Block, _Block)
        self.blocks = nn.ModuleList(kind(sizes) for kind in [early] * (sizes.depth - 1) + [final])
        if sizes.revision > 2:
            self.recall = nn.Linear(_RECALLED * d, d, bias=False)
        self.norm, self.output = nn.LayerNorm(d), nn.Linear(d, sizes.answers)
        if sizes.grid:
            self.cell_places = nn.Embedding(sizes.grid**2, d)
            layers.initialise(self, lambda weight: nn.init.normal_(weight, std=0.02))
        for table in self.modules():
            if isinstance(table, nn.Embedding):
                nn.init.normal_(table.weight, std=0.02 if sizes.grid else 0.3)

    def _words(self, question: Tensor) -> Tensor:
        """With its neighbours in a word's embedding, no block is spent on joining a description."""
        words = self.embed(question)
        if self.sizes.revision < 3:
            return words
        earlier = [F.pad(words, (0, 0, k, 0))[:, :-k] for k in range(1, _RECALLED + 1)]
        return words + self.recall(torch.cat(earlier, 2))

    def forward(self, batch: Batch) -> Tensor:
        seen, cells = self.project(batch.visual), batch.visual.shape[1]
        order = torch.arange(cells + batch.question.shape[1], device=seen.device)
        places = (order[cells:] - cells).clamp(max=_POSITIONS - 1)
        words = self._words(batch.question) + self.word_places(places)
        real = torch.cat([batch.visual_mask, batch.question != 0], 1)[:, None, None]
        if self.sizes.grid:
            seen, bias = seen + self.cell_places.weight, None
        else:
            bias = layers.attention_bias(real & ((order <= order[:, None]) | (order < cells)))
        x = torch.cat([seen, words], 1)
        *early, final = self.blocks
        for block in early:
            x = block(x, bias, batch.visual)
        last = cells + layers.last_word(batch.question)
        x = final(x, layers.attention_bias(real), batch.visual, only=last)
        return self.output(self.norm(x[:, 0]))
