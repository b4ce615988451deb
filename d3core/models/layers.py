"""Parts that several models share."""

import torch
from torch import Tensor, nn


class QuestionEncoder(nn.Module):
    """A bidirectional LSTM. Reversing each question in place is much faster than packing them."""

    def __init__(self, words: int, embedding: int, width: int) -> None:
        super().__init__()
        self.embed = nn.Embedding(words, embedding)
        self.forwards = nn.LSTM(embedding, width // 2, batch_first=True)
        self.backwards = nn.LSTM(embedding, width // 2, batch_first=True)

    def forward(self, question: Tensor) -> tuple[Tensor, Tensor]:
        """Each word's state (B, L, width), and the two final states joined (B, width)."""
        last = ((question != 0).sum(1, keepdim=True) - 1).clamp(min=0)
        mirror = (last - torch.arange(question.shape[1], device=question.device)).clamp(min=0)
        ahead, _ = self.forwards(self.embed(question))
        back, _ = self.backwards(self.embed(question.gather(1, mirror)))
        rows = torch.arange(len(question), device=question.device)
        final = torch.cat([ahead[rows, last[:, 0]], back[rows, last[:, 0]]], 1)
        back = back.gather(1, mirror[..., None].expand_as(back))
        return torch.cat([ahead, back], 2), final


def attention_bias(mask: Tensor) -> Tensor:
    """What to add to logits so that a softmax ignores padding."""
    return torch.where(mask, 0.0, -1e4)
