"""Program generators: they turn a question into a program, and never see the image."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from d3core.models import layers
from d3core.models.base import Batch, Model, ModelSizes
from d3core.models.grammar import Grammar
from d3core.questions.vocabulary import CLEVR, END, NULL, START, UNKNOWN
from d3core.world.attributes import ATTRIBUTES


class Generator(Model):
    """A subclass gives `token_losses` for training, and `start` and `step` for writing."""

    sees, capturable = False, True
    longest = 30  # tokens in a program that it writes

    def token_losses(self, batch: Batch, previous: Tensor, wanted: Tensor) -> Tensor:
        """The loss (B, P) on each `wanted` token, given the true `previous` ones."""
        raise NotImplementedError

    def start(self, batch: Batch) -> Any:
        """The state before the first token."""
        raise NotImplementedError

    def step(self, previous: Tensor, state: Any, allowed: Tensor) -> tuple[Tensor, Any]:
        """The best `allowed` token (B,), and the state after it."""
        raise NotImplementedError

    def surprise(self, batch: Batch) -> Tensor:
        """The negative log probability (B,) of each of the batch's programs."""
        previous = F.pad(batch.program, (1, 0), value=START)
        wanted = F.pad(batch.program, (0, 1))
        wanted = torch.where(wanted == NULL, END, wanted)
        return (self.token_losses(batch, previous, wanted) * (previous != NULL)).sum(1)

    def loss(self, batch: Batch, answers: Tensor) -> Tensor:
        return self.surprise(batch).mean()

    def forward(self, batch: Batch, typed: bool = False) -> Tensor:
        """Greedy programs (B, P), laid out as `Batch.program`. If `typed`, all are well typed."""
        state, count, device = self.start(batch), len(batch.question), batch.question.device
        grammar = Grammar(count, self.longest, device)
        anything = torch.ones(self.sizes.program_tokens, dtype=torch.bool, device=device)
        anything[[NULL, START, UNKNOWN]] = False
        token = torch.full((count,), START, device=device)
        ended, written = token == END, list[Tensor]()
        while len(written) < self.longest and not ended.all():
            token, state = self.step(token, state, grammar.allowed() if typed else anything)
            if typed:
                grammar.advance(token)
            ended = ended | (token == END)
            written.append(torch.where(ended, NULL, token))
        return torch.stack(written, 1)


def best(scores: Tensor, allowed: Tensor) -> Tensor:
    return scores.masked_fill(~allowed, -torch.inf).argmax(1)


def cross_entropies(logits: Tensor, wanted: Tensor) -> Tensor:
    losses = F.cross_entropy(logits.flatten(0, 1), wanted.flatten(), reduction="none")
    return losses.view_as(wanted)


class _Stream(nn.Module):
    """CLOSURE's attention model, which writes a sequence of `tokens` kinds of token."""

    def __init__(self, sizes: ModelSizes, tokens: int) -> None:
        super().__init__()
        d, wide = sizes.width, sizes.encoder
        self.encoder = layers.QuestionEncoder(sizes.words, sizes.embedding, wide, sizes.depth)
        self.embed = nn.Embedding(tokens, sizes.embedding)
        inputs = [sizes.embedding + wide, *[d] * (sizes.depth - 1)]
        self.cells = nn.ModuleList(nn.LSTMCell(size, d) for size in inputs)
        self.ask, self.key = nn.Linear(d, d), nn.Linear(wide, d, bias=False)
        self.score, self.output = nn.Linear(d, 1, bias=False), nn.Linear(d + wide, tokens)

    def start(self, question: Tensor) -> Any:
        words, _ = self.encoder(question)
        memory = words, self.key(words), layers.attention_bias(question != 0)
        return memory, torch.zeros_like(words[:, 0]), [None] * len(self.cells)

    def step(self, previous: Tensor, state: Any) -> tuple[Tensor, Any]:
        (words, keys, bias), attended, before = state
        x, after = torch.cat([self.embed(previous), attended], 1), []
        for cell, remembered in zip(self.cells, before, strict=True):
            after.append(layers.recur(cell, x, remembered))
            x = after[-1][0]
        scores = self.score((self.ask(x)[:, None] + keys).tanh())[..., 0] + bias
        attended = (scores.softmax(1)[:, None] @ words)[:, 0]
        return self.output(torch.cat([x, attended], 1)), ((words, keys, bias), attended, after)

    def forward(self, question: Tensor, previous: Tensor, wanted: Tensor) -> Tensor:
        state, logits = self.start(question), []
        for tokens in previous.unbind(1):
            scores, state = self.step(tokens, state)
            logits.append(scores)
        return cross_entropies(torch.stack(logits, 1), wanted)


class SingleStream(Generator):
    """One token for each function with its argument."""

    def __init__(self, sizes: ModelSizes) -> None:
        super().__init__(sizes)
        self.stream = _Stream(sizes, sizes.program_tokens)

    def token_losses(self, batch: Batch, previous: Tensor, wanted: Tensor) -> Tensor:
        return self.stream(batch.question, previous, wanted)

    def start(self, batch: Batch) -> Any:
        return self.stream.start(batch.question)

    def step(self, previous: Tensor, state: Any, allowed: Tensor) -> tuple[Tensor, Any]:
        logits, state = self.stream.step(previous, state)
        return best(logits, allowed), state


def split_token(token: str) -> tuple[str, str]:
    """A program token as its operation and its parameter, which may be empty."""
    function, _, value = token.removesuffix("]").partition("[")
    operation, _, attribute = function.partition("_")
    return (operation, value or attribute) if attribute in ATTRIBUTES else (function, value)


class TwoStream(Generator):
    """One network writes the operations and decides the length; another writes their parameters."""

    halves: Tensor  # (2, program tokens): the number of each token's operation and parameter

    def __init__(self, sizes: ModelSizes) -> None:
        super().__init__(sizes)
        halves = list(zip(*map(split_token, CLEVR.program.names), strict=True))
        kinds = [sorted(set(names)) for names in halves]
        numbers = [
            list(map(known.index, names)) for known, names in zip(kinds, halves, strict=True)
        ]
        self.register_buffer("halves", torch.tensor(numbers), persistent=False)
        self.operations, self.arguments = (_Stream(sizes, len(known)) for known in kinds)

    def token_losses(self, batch: Batch, previous: Tensor, wanted: Tensor) -> Tensor:
        operation, parameter = self.halves
        losses = self.operations(batch.question, operation[previous], operation[wanted])
        return losses + self.arguments(batch.question, parameter[previous], parameter[wanted])

    def start(self, batch: Batch) -> Any:
        return self.operations.start(batch.question), self.arguments.start(batch.question)

    def step(self, previous: Tensor, state: Any, allowed: Tensor) -> tuple[Tensor, Any]:
        operation, parameter = self.halves
        by_operation, first = self.operations.step(operation[previous], state[0])
        by_parameter, second = self.arguments.step(parameter[previous], state[1])
        chosen = operation[best(by_operation[:, operation], allowed)]
        legal = allowed & (operation == chosen[:, None])
        return best(by_parameter[:, parameter], legal), (first, second)
