"""Muon (Jordan et al., 2024) for hidden matrices, and the optimisers of a recipe."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

_SMALLEST_SIDE = 16  # thinner matrices are input or output layers, which suit AdamW


def orthogonalise(matrices: Tensor) -> Tensor:
    """Push the singular values of a stack of matrices towards 1, by five Newton-Schulz steps."""
    tall = matrices.shape[1] > matrices.shape[2]
    x = matrices.mT if tall else matrices
    x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(
            x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445
        )
    return x.mT if tall else x


class Muon(torch.optim.Optimizer):
    """Unlike `torch.optim.Muon` this works in float32, since bfloat16 crawls on many CPUs, and it
    stacks matrices of one shape."""

    def __init__(
        self, parameters: Iterable[Tensor], lr: float, weight_decay: float, momentum: float = 0.95
    ) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay, "momentum": momentum})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            by_shape = defaultdict(list)
            for weight in group["params"]:
                if weight.grad is not None:
                    if not self.state[weight]:
                        self.state[weight]["velocity"] = torch.zeros_like(weight)
                    by_shape[weight.flatten(1).shape].append(weight)
            for weights in by_shape.values():
                self._update(weights, group["lr"], group["weight_decay"], group["momentum"])

    def _update(self, weights: list[Any], lr: Any, decay: float, momentum: float) -> None:
        """`lr` may be a tensor, which a CUDA graph reads afresh at each step."""
        gradients = [weight.grad for weight in weights]
        velocities = [self.state[weight]["velocity"] for weight in weights]
        torch._foreach_lerp_(velocities, gradients, 1 - momentum)
        ahead = torch.stack(
            [g.flatten(1) for g in torch._foreach_lerp(gradients, velocities, momentum)]
        )
        updates, rate = orthogonalise(ahead), lr * max(1, ahead.shape[1] / ahead.shape[2]) ** 0.5
        if isinstance(rate, Tensor):
            updates, rate = updates.contiguous() * rate, 1
        torch._foreach_mul_(weights, 1 - lr * decay)
        shaped = [update.reshape(w.shape) for update, w in zip(updates, weights, strict=True)]
        torch._foreach_sub_(weights, shaped, alpha=rate)


def muon_and_adamw(
    model: nn.Module, muon_lr: float, adam_lr: float, weight_decay: float, momentum: float = 0.95
) -> list[torch.optim.Optimizer]:
    """Muon for the hidden matrices. AdamW for embeddings, vectors and any layer named `output`."""
    tables = {id(m.weight) for m in model.modules() if isinstance(m, nn.Embedding)}
    hidden, rest = [], []
    for name, weight in model.named_parameters():
        is_matrix = weight.ndim >= 2 and min(weight.flatten(1).shape) >= _SMALLEST_SIDE
        if is_matrix and id(weight) not in tables and "output" not in name.split("."):
            hidden.append(weight)
        else:
            rest.append(weight)
    adam = torch.optim.AdamW(rest, adam_lr, betas=(0.9, 0.99), weight_decay=0.0, fused=True)
    return [Muon(hidden, muon_lr, weight_decay, momentum), adam] if hidden else [adam]


def set_rates(optimisers: list[torch.optim.Optimizer], factor: float | Tensor) -> None:
    """Set each rate to this share of its peak."""
    for optimiser in optimisers:
        for group in optimiser.param_groups:
            group["lr"] = optimiser.defaults["lr"] * factor
