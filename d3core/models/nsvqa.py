"""NS-VQA (Yi et al., 2018): a parser, and a symbolic executor that learns nothing."""

from contextlib import suppress
from functools import lru_cache
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from d3core.errors import InputError
from d3core.models import layers
from d3core.models.base import Batch, Model, ModelSizes
from d3core.models.generators import Generator, best, cross_entropies
from d3core.questions.executor import execute
from d3core.questions.programs import Program, from_prefix, parse_program, program_nodes
from d3core.questions.vocabulary import CLEVR, NULL


class Parser(Generator):
    """The decoder starts from the encoder's final outputs, so the two are equally wide.

    With a `context`, it also reads the batch's one visual token, which has that many numbers.
    """

    longest = 27
    explores = False  # it draws each token by its probability, rather than take the likeliest

    def __init__(self, sizes: ModelSizes, context: int = 0) -> None:
        super().__init__(sizes)
        d, self.context = sizes.width, context
        self.encoder = layers.QuestionEncoder(sizes.words, sizes.embedding, d, sizes.depth, context)
        self.embed = nn.Embedding(sizes.program_tokens, sizes.embedding)
        self.decoder = nn.LSTM(sizes.embedding, d, sizes.depth, batch_first=True)
        self.join, self.output = nn.Linear(2 * d, d), nn.Linear(d, sizes.program_tokens)

    def start(self, batch: Batch) -> Any:
        words, finals = self.encoder(batch.question, batch.visual if self.context else None)
        bias = layers.attention_bias(batch.question != 0)[:, None]
        return words, bias, (finals, torch.zeros_like(finals))

    def _logits(self, previous: Tensor, state: Any) -> tuple[Tensor, Any]:
        words, bias, memory = state
        x, memory = layers.recur(self.decoder, self.embed(previous), memory)
        attended = (x @ words.mT + bias).softmax(2) @ words
        return self.output(self.join(torch.cat([attended, x], 2)).tanh()), (words, bias, memory)

    def token_losses(self, batch: Batch, previous: Tensor, wanted: Tensor) -> Tensor:
        return cross_entropies(self._logits(previous, self.start(batch))[0], wanted)

    def step(self, previous: Tensor, state: Any, allowed: Tensor) -> tuple[Tensor, Any]:
        logits, state = self._logits(previous[:, None], state)
        noise = -torch.empty_like(logits).exponential_().log() if self.explores else 0
        return best((logits + noise)[:, 0], allowed), state


@lru_cache(maxsize=2**14)
def _checked(tokens: tuple[int, ...]) -> Program:
    return parse_program(program_nodes(from_prefix(CLEVR.program.decode(tokens))))


class SymbolicExecutor(Model):
    """A program that is ill typed, or names an object that is not there, gets the null answer."""

    reads_programs, needs_scenes = True, True

    def forward(self, batch: Batch) -> Tensor:
        if batch.scenes is None:
            raise InputError("the symbolic executor needs scene graphs")
        answers = [NULL] * len(batch.program)
        for row, tokens in enumerate(batch.program.tolist()):
            with suppress(InputError):
                answer = execute(_checked(tuple(tokens)), batch.scenes, row, take_first=True)
                answers[row] = CLEVR.answer.numbers.get(answer, NULL)
        chosen = torch.tensor(answers, device=batch.program.device)
        return F.one_hot(chosen, self.sizes.answers).float()
