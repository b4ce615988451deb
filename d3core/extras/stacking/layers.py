"""Stand-ins for the layers that `torch.vmap` cannot run over a stack of weights."""

from copy import deepcopy
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from d3core.models.base import Model
from d3core.models.vnmn import VectorNMN

State = tuple[Tensor, Tensor]


class _Gates(torch.autograd.Function):
    """An LSTM's new state. Under `vmap` it takes the whole stack at once, in one CUDA kernel."""

    @staticmethod
    def forward(from_input: Tensor, from_state: Tensor, cell: Tensor) -> State:
        if cell.is_cuda:
            return torch.ops.aten._thnn_fused_lstm_cell(from_input, from_state, cell)[:2]
        enter, keep, new, leave = (from_input + from_state).chunk(4, 1)
        cell = keep.sigmoid() * cell + enter.sigmoid() * new.tanh()
        return leave.sigmoid() * cell.tanh(), cell

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        """Nothing is kept, since autograd follows what `vmap` does."""

    @staticmethod
    def vmap(info: Any, in_dims: tuple[int, ...], *parts: Tensor) -> tuple[Any, tuple[int, int]]:
        rows = (p.movedim(d, 0).flatten(0, 1) for p, d in zip(parts, in_dims, strict=True))
        state = _Gates.forward(*(part.contiguous() for part in rows))
        return tuple(part.unflatten(0, (info.batch_size, -1)) for part in state), (0, 0)


def _advance(from_input: Tensor, state: State | None, recurrent: Tensor) -> State:
    if state is None:
        zeros = torch.zeros_like(from_input[:, : recurrent.shape[1]])
        state = zeros, zeros
    return _Gates.apply(from_input, F.linear(state[0], recurrent), state[1])


def _cell(self: Any, x: Tensor, state: State | None) -> State:
    return _advance(F.linear(x, self.weight_ih, self.bias_ih + self.bias_hh), state, self.weight_hh)


class _LSTM(nn.Module):
    """One layer in one direction, with the batch first."""

    def __init__(self, original: nn.Module) -> None:
        super().__init__()
        for name, weight in original.named_parameters():
            self.register_parameter(name, weight)

    def forward(self: Any, x: Tensor) -> tuple[Tensor, State | None]:
        state, outputs = None, []
        for part in F.linear(x, self.weight_ih_l0, self.bias_ih_l0 + self.bias_hh_l0).unbind(1):
            state = _advance(part, state, self.weight_hh_l0)
            outputs.append(state[0])
        return torch.stack(outputs, 1), state


def _padded_embedding(self: Any, tokens: Tensor) -> Tensor:
    """Under `vmap`, PyTorch keeps the padding's gradient at zero only in the first model."""
    return F.embedding(tokens, self.weight) * (tokens != self.padding_idx)[..., None]


class Loss(nn.Module):
    """A copy of a model whose `forward` is its loss, for `torch.func.functional_call`."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = deepcopy(model).train()
        for module in list(self.model.modules()):
            if isinstance(module, nn.LSTMCell):
                vars(module)["forward"] = partial(_cell, module)
            elif isinstance(module, nn.Embedding) and module.padding_idx is not None:
                vars(module)["forward"] = partial(_padded_embedding, module)
            elif isinstance(module, VectorNMN):
                module.skips_idle_work = False
            for name, child in module.named_children():
                if isinstance(child, nn.LSTM):
                    module.add_module(name, _LSTM(child))

    def forward(self, *arguments: Any) -> Tensor:
        return self.model.loss(*arguments)
