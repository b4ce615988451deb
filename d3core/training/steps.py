"""One step of training."""

import warnings
from copy import deepcopy
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.optim.swa_utils import get_ema_multi_avg_fn

from d3core.models.base import Batch, Model
from d3core.training.examples import Examples, to_device
from d3core.training.graphs import Graphs
from d3core.training.muon import muon_and_adamw, set_rates
from d3core.training.recipes import Recipe


def _tensors(batch: Batch, answers: Tensor) -> tuple[Tensor, ...]:
    return *(part for part in vars(batch).values() if isinstance(part, Tensor)), answers


class Stepper:
    """Takes a model through a recipe's steps, adding their losses to `total`.

    The host never waits for the device. On CUDA a whole step, the optimisers' part included, is
    captured as a graph for each shape of batch, and then replayed.
    """

    def __init__(
        self, model: Model, examples: Examples, answers: np.ndarray, recipe: Recipe, precision: str
    ) -> None:
        self.examples, self.answers, self.recipe = examples, answers, recipe
        self.device, self.bfloat16 = examples.device, precision == "bf16"
        self.model = model.to(self.device).train()
        self.weights = [weight for weight in model.parameters() if weight.requires_grad]
        self.optimisers: list[torch.optim.Optimizer]
        if recipe.optimiser == "muon":
            self.optimisers = muon_and_adamw(
                model, recipe.lr, recipe.lr / 2, recipe.weight_decay, recipe.momentum
            )
        else:
            kind = torch.optim.Adam if recipe.optimiser == "adam" else torch.optim.AdamW
            self.optimisers = [
                kind(self.weights, recipe.lr, weight_decay=recipe.weight_decay, fused=True)
            ]
        self.total = torch.zeros((), device=self.device)
        self.end = recipe.steps  # the step at which the rate has run down; a criterion may lower it
        # A moving average of the weights. `to` packs a copied LSTM's weights as cuDNN wants them.
        self.average = deepcopy(self.model).to(self.device) if recipe.criterion else None
        self.captures = self.device.type == "cuda" and model.capturable and not model.needs_text
        self.graphs = Graphs(self.device)
        self._rate = torch.zeros((), device=self.device)  # where a graph reads it

    def _step(self, batch: Batch, answers: Tensor, rate: float | Tensor) -> None:
        self.model.zero_grad()
        with torch.autocast(self.device.type, torch.bfloat16, self.bfloat16, cache_enabled=False):
            loss = self.model.loss(batch, answers)
        loss.backward()
        self.total += loss.detach()
        if self.recipe.clip:
            torch.nn.utils.clip_grad_norm_(self.weights, self.recipe.clip, foreach=True)
        if self.recipe.optimiser != "adam":
            set_rates(self.optimisers, rate)
        for optimiser in self.optimisers:
            optimiser.step()
        if self.average and self.recipe.criterion:
            smooth = get_ema_multi_avg_fn(self.recipe.criterion.smoothing)
            smooth(list(self.average.parameters()), list(self.model.parameters()), 0)

    def _allow_capture(self, allowed: bool) -> None:
        """Fused Adam computes the same either way, but complains unless this flag is truthful."""
        for optimiser in self.optimisers:
            for group in optimiser.param_groups:
                group["capturable"] = allowed

    def _replay(self, batch: Batch, answers: Tensor, rate: float) -> None:
        self._rate.fill_(rate)
        if self.graphs.replayed(inputs := _tensors(batch, answers)):
            return
        self.graphs.rehearse(work := partial(self._step, batch, answers, self._rate))
        self._allow_capture(True)
        try:
            self.graphs.capture(inputs, work)
        except torch.OutOfMemoryError:
            warnings.warn("the GPU's memory is short; going on without CUDA graphs", stacklevel=2)
            self.captures = False
            self.graphs.held.clear()
        finally:
            self._allow_capture(False)

    def __call__(self, step: int, rows: np.ndarray) -> None:
        needs = {"scenes": self.model.needs_scenes, "text": self.model.needs_text}
        batch = self.examples.batch(rows, **needs, few_shapes=self.captures)
        answers = to_device(self.answers[rows].astype(np.int64), self.device)
        take = self._replay if self.captures else self._step
        take(batch, answers, self.recipe.rate(step, self.end))

    def to_check(self, step: int) -> Model:
        """The model to measure after `step`: the moving average, if any, until the last step."""
        if not self.average or step == self.end:
            return self.model
        for kept, current in zip(self.average.buffers(), self.model.buffers(), strict=True):
            kept.copy_(current)
        return self.average
