"""One step of training for a stack of models."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, groupby

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils import parameters_to_vector

from d3core.extras.stacking.layers import Loss
from d3core.models.base import Batch, Model
from d3core.training.examples import to_device
from d3core.training.graphs import Graphs
from d3core.training.muon import muon_and_adamw, orthogonalise
from d3core.training.recipes import Recipe


@contextmanager
def _tensor_cores() -> Iterator[None]:
    """CUDA multiplies matrices in TensorFloat-32, as cuDNN always does."""
    settings = torch.backends.cuda.matmul
    before, settings.allow_tf32 = settings.allow_tf32, True
    try:
        yield
    finally:
        settings.allow_tf32 = before


class Stack:
    """Takes the step of `Stepper` with Muon for several models of one shape, in the same kernels.
    Each tensor of `state` has a row for each model. They share nothing else."""

    def __init__(self, models: Sequence[Model], recipe: Recipe) -> None:
        self.recipe, self.loss = recipe, Loss(models[0])
        optimisers = muon_and_adamw(self.loss, recipe.lr, recipe.lr / 2, recipe.weight_decay)
        (hidden,), (self.adam,) = (optimiser.param_groups for optimiser in optimisers)
        matrices = sorted(hidden["params"], key=lambda weight: weight.shape)
        names = {weight: name for name, weight in self.loss.model.named_parameters()}
        self.shapes = {names[w]: w.shape for w in chain(matrices, self.adam["params"])}
        alike = groupby(weight.flatten(1).shape for weight in matrices)
        self.groups = [(len(list(members)), *shape) for shape, members in alike]
        self.parts = [sum(w.numel() for w in ws) for ws in (matrices, self.adam["params"])]
        weights = torch.stack([parameters_to_vector(self._own(m)).detach() for m in models])
        for_muon, for_adam = weights.split(self.parts, 1)
        zeros = {"velocity": for_muon, "mean": for_adam, "square": for_adam}
        zeros |= dict.fromkeys(("steps", "rate", "total"), weights[:, :1])
        self.state = {name: weights.new_zeros(like.shape) for name, like in zeros.items()}
        self.state |= {"weights": weights, "average": weights.clone()}
        self.device, self.graphs = weights.device, Graphs(weights.device)

    def __len__(self) -> int:
        return len(self.state["weights"])

    def _own(self, model: Model) -> list[Tensor]:
        return [model.get_parameter(name) for name in self.shapes]

    def _by_name(self, flat: Tensor) -> dict[str, Tensor]:
        parts = flat.split([shape.numel() for shape in self.shapes.values()], -1)
        named = zip(self.shapes.items(), parts, strict=True)
        return {name: part.unflatten(-1, shape) for (name, shape), part in named}

    @torch.no_grad()
    def copy_to(self, model: Model, row: int, kind: str) -> Model:
        """Give `model` a row's `weights`, or their moving `average`."""
        torch._foreach_copy_(self._own(model), list(self._by_name(self.state[kind][row]).values()))
        return model

    def keep(self, rows: list[int]) -> None:
        self.state = {name: values[rows] for name, values in self.state.items()}
        self.graphs = Graphs(self.device)

    def _gradient(self, inputs: Sequence[Tensor]) -> Tensor:
        def loss(weights: dict[str, Tensor], answers: Tensor, *batch: Tensor) -> Tensor:
            visual, mask, question, program = batch
            arguments = Batch(visual, mask, question, program), answers
            return torch.func.functional_call(self.loss, weights, arguments)

        flat = self.state["weights"].detach().requires_grad_()
        weights = {f"model.{name}": w.contiguous() for name, w in self._by_name(flat).items()}
        losses = torch.vmap(loss)(weights, *(part.unflatten(0, (len(self), -1)) for part in inputs))
        self.state["total"] += losses.detach()[:, None]
        (gradient,) = torch.autograd.grad(losses.sum(), flat)
        if self.recipe.clip:
            gradient *= (self.recipe.clip / (gradient.norm(dim=1)[:, None] + 1e-6)).clamp(max=1)
        return gradient

    def _muon(self, gradient: Tensor) -> Tensor:
        momentum = self.recipe.momentum
        ahead = gradient.lerp(self.state["velocity"].lerp_(gradient, 1 - momentum), momentum)
        parts = ahead.split([count * rows * columns for count, rows, columns in self.groups], 1)
        updates = [
            orthogonalise(part.reshape(-1, rows, columns)) * max(1, rows / columns) ** 0.5
            for part, (_, rows, columns) in zip(parts, self.groups, strict=True)
        ]
        update = torch.cat([update.reshape(len(self), -1) for update in updates], 1)
        decay = self.recipe.weight_decay * self.state["weights"][:, : self.parts[0]]
        return self.recipe.lr * (update + decay)

    def _adam(self, gradient: Tensor) -> Tensor:
        (first, second), steps = self.adam["betas"], self.state["steps"].add_(1)
        mean = self.state["mean"].lerp_(gradient, 1 - first) / (1 - first**steps)
        square = self.state["square"].lerp_(gradient.square(), 1 - second) / (1 - second**steps)
        return self.adam["lr"] * mean / (square.sqrt() + self.adam["eps"])

    def _step(self, inputs: Sequence[Tensor]) -> None:
        with _tensor_cores():
            for_muon, for_adam = self._gradient(inputs).split(self.parts, 1)
            update = torch.cat([self._muon(for_muon), self._adam(for_adam)], 1)
        self.state["weights"] -= self.state["rate"] * update
        if criterion := self.recipe.criterion:
            self.state["average"].lerp_(self.state["weights"], 1 - criterion.smoothing)

    def __call__(self, batch: Batch, answers: np.ndarray, rates: list[float]) -> None:
        """`batch` holds the models' batches one after another."""
        self.state["rate"].copy_(to_device(np.array(rates)[:, None], self.device))
        wanted = to_device(answers.astype(np.int64), self.device)
        inputs = wanted, batch.visual, batch.visual_mask, batch.question, batch.program
        if self.device.type != "cuda":
            self._step(inputs)
        elif not self.graphs.replayed(inputs):
            self.graphs.rehearse(work := partial(self._step, inputs))
            self.graphs.capture(inputs, work)
