"""The types of CLEVR's program tokens, as tables that a whole batch can look up."""

import torch
from torch import Tensor

from d3core.questions.programs import FUNCTIONS, Signature
from d3core.questions.vocabulary import CLEVR, END
from d3core.world.attributes import ATTRIBUTES

# The fewest tokens that give each type. A program is an "answer", and after it comes "nothing".
_SHORTEST = {"nothing": 0, "set": 1, "object": 2, "integer": 2, "boolean": 2, "answer": 2}
_SHORTEST |= dict.fromkeys(ATTRIBUTES, 3)
_TYPES = list(_SHORTEST)
_SIGNATURES = [
    FUNCTIONS.get(token.partition("[")[0], Signature((), "nothing" if number == END else ""))
    for number, token in enumerate(CLEVR.program.names)
]
ARITIES = [len(signature.inputs) for signature in _SIGNATURES]


def _gives(signature: Signature, wanted: str) -> bool:
    if wanted == "answer":
        return signature.output in ("integer", "boolean", *ATTRIBUTES)
    return signature.output == wanted


class Grammar:
    """Follows `count` programs as they are written in prefix order, and says what may come next
    so that each is well typed and ends within `longest` tokens."""

    def __init__(self, count: int, longest: int, device: torch.device) -> None:
        def table(rows: list) -> Tensor:
            return torch.tensor(rows, device=device)

        self.fits = table([[_gives(s, wanted) for s in _SIGNATURES] for wanted in _TYPES])
        self.arity, self.shortest = table(ARITIES), table(list(_SHORTEST.values()))
        # Last input first, as they go on the stack.
        self.inputs = table([[*map(_TYPES.index, s.inputs[::-1]), 0, 0][:2] for s in _SIGNATURES])
        self.stack = torch.zeros((count, longest + 3), dtype=torch.long, device=device)
        self.stack[:, 1] = _TYPES.index("answer")
        self.top, self.room = torch.ones_like(self.stack[:, :1]), longest

    def allowed(self) -> Tensor:
        """(B, program tokens) bool."""
        wanted = self.stack.gather(1, self.top)
        owed = self.shortest[self.stack].sum(1, keepdim=True) - self.shortest[wanted]
        in_time = owed + 1 + self.shortest[self.inputs].sum(1) <= self.room
        return self.fits[wanted[:, 0]] & (in_time | (self.top == 0))

    def advance(self, tokens: Tensor) -> None:
        self.stack.scatter_(1, torch.cat([self.top, self.top + 1], 1), self.inputs[tokens])
        self.top, self.room = (self.top + self.arity[tokens, None] - 1).clamp(min=0), self.room - 1
