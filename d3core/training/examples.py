"""Questions and their images, held on the device and cut into batches."""

from collections.abc import Callable, Iterator, Sequence
from weakref import WeakKeyDictionary

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from d3core.models.base import Batch, Model
from d3core.parallel import chunks
from d3core.randomness import generator
from d3core.training.devices import spare_memory
from d3core.vision.visuals import Keywords, Visuals

_DEVICE_SHARE = 0.6  # of a process's spare memory on a GPU, which a set's grids may take
_COPIES = WeakKeyDictionary[Visuals, dict[torch.device, Tensor | None]]()


def to_device(values: np.ndarray, device: torch.device) -> Tensor:
    """Copy without making the host wait for work that the GPU has yet to do."""
    tensor = torch.from_numpy(np.ascontiguousarray(values))
    return (
        tensor.pin_memory().to(device, non_blocking=True)
        if device.type == "cuda"
        else tensor.to(device)
    )


def _resident(visuals: Visuals, questions: int, device: torch.device) -> Tensor | None:
    """All the tokens on the device; None where they are better read from disk as needed."""
    if isinstance(visuals.tokens, np.ndarray):
        return torch.from_numpy(visuals.tokens).to(device)
    if device.type != "cuda" or questions < len(visuals):
        return None
    if 2 * np.prod(visuals.tokens.shape) > _DEVICE_SHARE * spare_memory(device):
        return None
    held = torch.empty(visuals.tokens.shape, dtype=torch.float16, device=device)
    for part in chunks(len(held), 256):
        held[part] = torch.from_numpy(visuals.tokens[np.arange(part.start, part.stop)])
    return held


class Examples:
    """`image_rows` says which of the `visuals` each question is about, and `text` gives the
    question of a row as it was written."""

    def __init__(
        self,
        visuals: Visuals,
        image_rows: np.ndarray,
        words: np.ndarray,
        programs: np.ndarray,
        device: torch.device,
        text: Callable[[int], str] | None = None,
        keywords: Keywords | None = None,
    ) -> None:
        self.visuals, self.host_image_rows, self.device = visuals, image_rows, device
        self.text = text
        self.keywords = [torch.tensor(part, device=device) for part in keywords or ()]
        if (copies := _COPIES.setdefault(visuals, {})).get(device) is None:
            copies[device] = _resident(visuals, len(words), device)
        self.visual = copies[device]
        # Spare padding, so that a batch's lengths can be rounded up.
        self.words, self.programs = (
            torch.tensor(np.pad(tokens, ((0, 0), (0, 4))), device=device)
            for tokens in (words, programs)
        )
        self.visual_mask = torch.tensor(visuals.mask, device=device)
        self.image_rows = torch.tensor(image_rows, device=device)
        # Lengths stay on the host, so that trimming a batch never waits for the device.
        counts = (visuals.mask.sum(1)[image_rows], (words != 0).sum(1), (programs != 0).sum(1))
        self.lengths = np.stack(counts, 1).astype(np.int32)

    @staticmethod
    def joined(parts: Sequence["Examples"]) -> "Examples":
        """The questions of each in turn, without their text. All must be about the same images."""

        def table(tokens: list[Tensor]) -> np.ndarray:
            width = max(part.shape[1] for part in tokens)
            return torch.cat([F.pad(t, (0, width - t.shape[1])) for t in tokens]).cpu().numpy()

        words, programs = table([p.words for p in parts]), table([p.programs for p in parts])
        rows = np.concatenate([part.host_image_rows for part in parts])
        return Examples(parts[0].visuals, rows, words, programs, parts[0].device)

    def __len__(self) -> int:
        return len(self.lengths)

    def batch(
        self,
        rows: np.ndarray,
        *,
        scenes: bool = False,
        text: bool = False,
        few_shapes: bool = False,
    ) -> Batch:
        """With `few_shapes`, lengths are rounded up, so that few CUDA graphs serve all batches."""
        objects, words, steps = self.lengths[rows].max(0).clip(min=1).tolist()
        if few_shapes:
            objects, words, steps = self.visual_mask.shape[1], words + -words % 4, steps + steps % 2
        chosen = to_device(rows, self.device)
        images, host_images = self.image_rows[chosen], self.host_image_rows[rows]
        if self.visual is None:
            visual = to_device(self.visuals.tokens[host_images][:, :objects], self.device)
        else:
            visual = self.visual[:, :objects].index_select(0, images)
        word_vectors = None
        if self.keywords:
            slots, vectors = self.keywords
            word_vectors = vectors[slots[chosen]].float()
        return Batch(
            visual=visual.float(),
            visual_mask=self.visual_mask[images, :objects],
            question=self.words[chosen, :words].long(),
            program=self.programs[chosen, :steps].long(),
            scenes=self.visuals.scenes[host_images] if scenes and self.visuals.scenes else None,
            text=tuple(map(self.text, rows.tolist())) if text and self.text else (),
            word_vectors=word_vectors,
        )

    def _cost(self, model: Model) -> np.ndarray:
        if model.batches_by_image:
            return self.host_image_rows
        return self.lengths[:, 2 if model.reads_programs else 1]

    def schedule(
        self,
        model: Model,
        size: int,
        pool: int,
        seed: int,
        first_step: int = 0,
        among: np.ndarray | None = None,
    ) -> Iterator[np.ndarray]:
        """The rows of each training step from `first_step` on, for ever. Each `pool` batches are
        sorted together by the length of what `model` reads, so that little work goes on padding.
        `among` is a mask of the questions to use."""
        rows = np.arange(len(self)) if among is None else np.flatnonzero(among)
        size = min(size, len(rows))
        per_epoch = len(rows) // size
        epoch, skipped = divmod(first_step, per_epoch)
        while True:
            random = generator(seed, f"batches/{epoch}")
            order = rows[random.permutation(len(rows))[: per_epoch * size]]
            pools = np.arange(len(order)) // (size * pool)
            order = order[np.lexsort((self._cost(model)[order], pools))]
            yield from order.reshape(per_epoch, size)[random.permutation(per_epoch)][skipped:]
            epoch, skipped = epoch + 1, 0

    def in_order(self, model: Model) -> Iterator[tuple[np.ndarray, Batch]]:
        """Every question once, shortest first, each batch with its rows."""
        order = np.argsort(self._cost(model), kind="stable")
        scenes = any(part.needs_scenes for part in model.modules() if isinstance(part, Model))
        roomy = self.device.type == "cuda" and model.capturable  # each batch costs a GPU a wait
        for part in chunks(len(order), 64 if self.visuals.grid else 2048 if roomy else 256):
            yield order[part], self.batch(order[part], scenes=scenes, text=model.needs_text)
