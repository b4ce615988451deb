"""Questions and their images, held on the device and cut into batches."""

from collections.abc import Iterator

import numpy as np
import torch

from d3core.models.base import Batch, Model
from d3core.parallel import chunks
from d3core.randomness import generator
from d3core.vision.front_ends import Visuals

_POOL = 16  # batches whose questions are sorted by length together


class Examples:
    """`image_rows` says which of the `visuals` each question is about."""

    def __init__(
        self,
        visuals: Visuals,
        image_rows: np.ndarray,
        words: np.ndarray,
        programs: np.ndarray,
        device: torch.device,
    ) -> None:
        self.device = device
        self.visual, self.visual_mask, self.image_rows, self.words, self.programs = (
            torch.tensor(array, device=device)
            for array in (visuals.tokens, visuals.mask, image_rows, words, programs)
        )
        # Lengths stay on the host, so that trimming a batch never waits for the device.
        counts = (visuals.mask.sum(1)[image_rows], (words != 0).sum(1), (programs != 0).sum(1))
        self.lengths = np.stack(counts, 1).astype(np.int16)

    def __len__(self) -> int:
        return len(self.lengths)

    def batch(self, rows: np.ndarray) -> Batch:
        objects, words, steps = self.lengths[rows].max(0).clip(min=1).tolist()
        chosen = torch.from_numpy(rows).to(self.device, non_blocking=True)
        images = self.image_rows[chosen]
        return Batch(
            visual=self.visual[images, :objects].float(),
            visual_mask=self.visual_mask[images, :objects],
            question=self.words[chosen, :words].long(),
            program=self.programs[chosen, :steps].long(),
        )

    def schedule(self, size: int, seed: int, first_step: int) -> Iterator[np.ndarray]:
        """The rows of each training step from `first_step` on, for ever. The questions of a batch
        are of similar length, so that little work goes on padding."""
        size = min(size, len(self))
        per_epoch = len(self) // size
        epoch, skipped = divmod(first_step, per_epoch)
        while True:
            random = generator(seed, f"batches/{epoch}")
            order = random.permutation(len(self))[: per_epoch * size]
            order = order[
                np.lexsort((self.lengths[order, 1], np.arange(len(order)) // (size * _POOL)))
            ]
            yield from order.reshape(per_epoch, size)[random.permutation(per_epoch)][skipped:]
            epoch, skipped = epoch + 1, 0


@torch.inference_mode()
def predict(model: Model, examples: Examples) -> np.ndarray:
    """The number of the likeliest answer to each question."""
    was_training = model.training
    model.eval()
    order = np.argsort(examples.lengths[:, 1], kind="stable")
    answers = np.zeros(len(examples), np.int64)
    for part in chunks(len(order), 256):
        answers[order[part]] = model(examples.batch(order[part])).argmax(1).cpu().numpy()
    model.train(was_training)
    return answers
