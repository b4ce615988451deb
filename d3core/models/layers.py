"""Parts that several models share."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from d3core.models.base import ModelSizes
from d3core.vision.visuals import THRESHOLDS

_COORDINATE_GAIN = 0.4  # gives a coordinate about the variance of an attribute's features


def recur(network: nn.Module, inputs: Tensor, *state: Any) -> Any:
    """Run a recurrent network in float32 at least: its fast kernels often lack bfloat16."""
    with torch.autocast("cuda" if inputs.is_cuda else "cpu", enabled=False):
        return network(inputs.to(torch.promote_types(inputs.dtype, torch.float32)), *state)


def last_word(question: Tensor) -> Tensor:
    """The position of each question's last word (B, 1)."""
    return ((question != 0).sum(1, keepdim=True) - 1).clamp(min=0)


def take(states: Tensor, positions: Tensor) -> Tensor:
    """`states` (B, L, width) at `positions` (B, N). Whole rows copy faster than `gather` does."""
    firsts = states.shape[1] * torch.arange(len(states), device=states.device)
    rows = states.flatten(0, 1).index_select(0, (firsts[:, None] + positions).flatten())
    return rows.unflatten(0, positions.shape)


class QuestionEncoder(nn.Module):
    """A bidirectional LSTM. Reversing each question in place is much faster than packing them."""

    def __init__(
        self, words: int, embedding: int, width: int, layers: int = 1, context: int = 0
    ) -> None:
        super().__init__()
        self.embed = nn.Embedding(words, embedding)
        inputs = [embedding + context, *[width] * (layers - 1)]
        self.forwards, self.backwards = (
            nn.ModuleList(nn.LSTM(size, width // 2, batch_first=True) for size in inputs)
            for _ in range(2)
        )

    def forward(self, question: Tensor, context: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Each word's state (B, L, width), and each layer's final states (layers, B, width).
        `context` (B, 1, size) is appended to every word's embedding."""
        last = last_word(question)
        mirror = (last - torch.arange(question.shape[1], device=question.device)).clamp(min=0)
        states, finals = self.embed(question), []
        if context is not None:
            states = torch.cat([states, context.expand(-1, question.shape[1], -1)], 2)
        for forwards, backwards in zip(self.forwards, self.backwards, strict=True):
            ahead, _ = recur(forwards, states)
            back, _ = recur(backwards, take(states, mirror))
            states = torch.cat([ahead, take(back, mirror)], 2)
            finals.append(torch.cat([take(ahead, last), take(back, last)], 2)[:, 0])
        return states, torch.stack(finals)


def attention_bias(mask: Tensor) -> Tensor:
    """What to add to logits so that a softmax ignores padding."""
    return torch.where(mask, 0.0, -1e4)


def as_image(tokens: Tensor, side: int) -> Tensor:
    """Cells (B, side * side, C) as (B, C, side, side), without a copy."""
    return tokens.unflatten(1, (side, side)).permute(0, 3, 1, 2)


def as_tokens(image: Tensor) -> Tensor:
    return image.permute(0, 2, 3, 1).flatten(1, 2)


def coordinates(side: int, like: Tensor) -> Tensor:
    """Two numbers (side, side, 2) that run from -1 to 1 across and down a square grid."""
    ticks = torch.linspace(-1, 1, side, device=like.device).to(like.dtype)
    return torch.stack(torch.meshgrid(ticks, ticks, indexing="xy"), -1)


def with_coordinates(image: Tensor) -> Tensor:
    """Add the `coordinates` as two more channels."""
    plane = coordinates(image.shape[2], image)
    joined = torch.cat([image.permute(0, 2, 3, 1), plane.expand(len(image), -1, -1, -1)], 3)
    return joined.permute(0, 3, 1, 2)


def conv(inputs: int, outputs: int, kernel: int = 3) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2)


def grid_stem(visual: int, narrow: int, width: int) -> nn.Module:
    return nn.Sequential(conv(visual, narrow), nn.ReLU(), conv(narrow, width), nn.ReLU())


def features_and_coordinates(tokens: Tensor) -> tuple[Tensor, Tensor]:
    """The two parts of object tokens, with each axis's thresholds turned back into one number."""
    features, thresholds = tokens.tensor_split([-2 * THRESHOLDS], -1)
    return features, _COORDINATE_GAIN * thresholds.unflatten(-1, (2, THRESHOLDS)).sum(-1)


def feature_matches(sought: Tensor, tokens: Tensor) -> Tensor:
    """How well each of `sought` (B, N, features) matches the front end's own features of each
    object (B, N, objects)."""
    features = tokens[..., : -2 * THRESHOLDS]
    return sought @ (features.mT * features.shape[2] ** -0.5)


class OnCoordinates(nn.Linear):
    """A linear map of objects' features and coordinates. "Left of" is then the sign of one
    difference, where thresholds must each learn it anew."""

    def __init__(self, visual: int, width: int) -> None:
        super().__init__(visual - 2 * THRESHOLDS + 2, width)

    def forward(self, tokens: Tensor) -> Tensor:
        return super().forward(torch.cat(features_and_coordinates(tokens), -1))


def object_input(sizes: ModelSizes) -> nn.Module:
    return (OnCoordinates if sizes.revision > 1 else nn.Linear)(sizes.visual, sizes.width)


def object_stem(sizes: ModelSizes) -> nn.Module:
    d = sizes.width
    return nn.Sequential(object_input(sizes), nn.ReLU(), nn.Linear(d, d), nn.LayerNorm(d))


def largest(image: Tensor) -> Tensor:
    """Each channel's maximum (B, C). Pooling has a much faster gradient than `amax`."""
    return F.max_pool2d(image, image.shape[2:]).flatten(1)


def summarise(objects: Tensor, mask: Tensor) -> Tensor:
    """The maximum and the sum (B, 2 * width) of features that are never negative. The sum is
    what lets a model count objects that look alike."""
    objects = objects * mask[..., None]
    return torch.cat([largest(objects[:, None].permute(0, 3, 1, 2)), objects.sum(1) / 3], 1)


def initialise(model: nn.Module, scheme: Callable[[Tensor], Tensor]) -> None:
    """Draw the weights of every linear layer and convolution by `scheme`, and zero the biases."""
    for layer in model.modules():
        if isinstance(layer, nn.Linear | nn.Conv2d):
            scheme(layer.weight)
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)
