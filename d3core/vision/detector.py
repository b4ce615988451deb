"""A small object detector: a finder marks likely centres, and a reader looks closely at each."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import safetensors.torch
import torch
import torch.nn.functional as F
from safetensors import SafetensorError
from torch import Tensor, nn

from d3core.errors import InputError
from d3core.files import StrPath, replacing
from d3core.world.attributes import FIRST_FEATURE, RADII, SIZE
from d3core.world.camera import WIDTH, unproject

VERSION = 1
SHIPPED_WEIGHTS = Path(__file__).with_name("detector.safetensors")
IMAGE_SIZE = (240, 160)
STRIDE = 4  # pixels to a cell of the finder's map
FEATURE_SIZE = 64
SLOTS = 12  # the most objects reported for an image
_CROP = 48
_LEAST_HEAT = 0.1
_LEAST_APART = 5.0  # pixels; closer centres are one object


def _conv(inputs: int, outputs: int, stride: int = 1, kernel: int = 3) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, 1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = nn.Sequential(_conv(width, width), _conv(width, width))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.body(x)


class Detections(NamedTuple):
    """What was seen in N images, surest first. Empty slots have attributes of -1, and zeros."""

    attributes: np.ndarray  # (N, SLOTS, 4) int8
    pixels: np.ndarray  # (N, SLOTS, 2) centres, in a 480x320 image
    positions: np.ndarray  # (N, SLOTS, 3) centres in the world, supposing the unjittered camera
    features: np.ndarray  # (N, SLOTS, FEATURE_SIZE) float16: the reader's last hidden layer


class Detector(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.finder = nn.Sequential(
            _conv(3, 16, 2, 4), _conv(16, 32, 2), _conv(32, 48, 2), _Residual(48), _Residual(48)
        )
        self.reader = nn.Sequential(
            *(_conv(3, 16, 2, 4), _conv(16, 32), _conv(32, 48, 2), _conv(48, 48)),
            *(_conv(48, 64, 2), _conv(64, 64), _conv(64, 96, 2), nn.Flatten()),
            nn.Linear(96 * 9, FEATURE_SIZE),
            nn.LayerNorm(FEATURE_SIZE, elementwise_affine=False),
        )
        self.output = nn.ModuleDict(
            {"finder": nn.Conv2d(48, 3 * 4, 1), "reader": nn.Linear(FEATURE_SIZE, 15 + 1 + 2)}
        )

    @classmethod
    def load(cls, path: StrPath | None = None) -> Self:
        """The detector in a safetensors file; by default, the one that ships with d3core."""
        detector, path = cls(), path or SHIPPED_WEIGHTS
        try:
            detector.load_state_dict(safetensors.torch.load_file(path))
        except (OSError, SafetensorError, RuntimeError) as error:
            raise InputError(f"{path}: not a detector's weights: {error!s:.100}") from error
        return detector.eval().to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def save(self, path: StrPath) -> None:
        weights = {name: value.cpu().contiguous() for name, value in self.state_dict().items()}
        with replacing(path) as scratch:
            scratch.write_bytes(safetensors.torch.save(weights, {"version": str(VERSION)}))

    def find(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """Each cell's logit for holding a centre (B, H, W), and that centre (B, H, W, 2)."""
        maps = F.pixel_shuffle(self.output["finder"](self.finder(images)), 2).float()
        rows, columns = (torch.arange(n, device=maps.device) + 0.5 for n in maps.shape[2:])
        cells = torch.stack(torch.meshgrid(columns, rows, indexing="xy"), -1)
        return maps[:, 0] - 4, (cells + maps[:, 1:].permute(0, 2, 3, 1)) * STRIDE

    def read(self, images: Tensor, centres: Tensor, wanted: Tensor) -> tuple[Tensor, ...]:
        """Look at the `wanted` (B, K) of `centres` (B, K, 2).

        Returns, for each: features, logits of the 15 attribute values, the logit that an object
        is centred here, and a better centre.
        """
        ticks = torch.linspace(-0.5, 0.5, _CROP, device=images.device)
        square = torch.stack(torch.meshgrid(ticks, ticks, indexing="xy"), -1)
        crops = []
        for image, points, keep in zip(images, centres, wanted, strict=True):
            points = points[keep][:, None, None]
            # Lower in the image is nearer, so the window grows to keep objects the same size.
            grid = points + square * (34 + 0.3 * points[..., 1:])
            grid = (2 * grid / grid.new_tensor(IMAGE_SIZE) - 1).flatten(0, 1)
            strip = F.grid_sample(image[None], grid[None], align_corners=False)
            crops.append(strip[0].unflatten(1, (-1, _CROP)).transpose(0, 1))
        features = self.reader(torch.cat(crops).contiguous(memory_format=torch.channels_last))
        outputs = self.output["reader"](features).float()
        return features, outputs[:, :15], outputs[:, 15], centres[wanted] + outputs[:, 16:]

    @torch.inference_mode()
    def detect(self, images: np.ndarray) -> Detections:
        """Find the objects in uint8 images (N, 160, 240, 3)."""
        pixels = standardise(torch.from_numpy(images).to(next(self.parameters()).device))
        heat, centres = peaks(*self.find(pixels), SLOTS + 4)
        wanted = heat > _LEAST_HEAT
        wanted[:, 0] = True  # so that the reader's batch is never empty
        features, logits, sure, better = self.read(pixels, centres, wanted)
        found = [part.argmax(1) for part in logits.tensor_split(FIRST_FEATURE[1:4].tolist(), 1)]
        scores = (heat[wanted] + sure.sigmoid()) / 2
        parts = (wanted.nonzero()[:, 0], scores, torch.stack(found, 1), better, features)
        return _gather(len(images), *(part.cpu().numpy() for part in parts))


def standardise(images: Tensor) -> Tensor:
    """Levels (B, H, W, 3) to the detector's input (B, 3, H, W)."""
    return (images.permute(0, 3, 1, 2).float() - 118) / 40


def peaks(logits: Tensor, centres: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The `count` highest local maxima of the finder's map: probabilities and centres."""
    heat = logits.sigmoid() * (logits == F.max_pool2d(logits, 3, 1, 1))
    heat, cells = heat.flatten(1).topk(count)
    return heat, centres.flatten(1, 2).gather(1, cells[..., None].expand(-1, -1, 2))


def _gather(
    count: int,
    image: np.ndarray,
    scores: np.ndarray,
    found: np.ndarray,
    centres: np.ndarray,
    features: np.ndarray,
) -> Detections:
    """Keep the candidates that are likelier than not, and are not a surer one seen again."""
    kept = np.full((count, SLOTS), -1)
    for c in np.argsort(-scores, kind="stable")[: (scores > 0.5).sum()]:
        surer = kept[image[c]][kept[image[c]] >= 0]
        apart = np.linalg.norm(centres[surer] - centres[c], axis=1)
        if len(surer) < SLOTS and (apart > _LEAST_APART).all():
            kept[image[c], len(surer)] = c
    pixels = centres.astype(float) * WIDTH / IMAGE_SIZE[0]
    positions = unproject(pixels, RADII[found[:, SIZE]])
    filled = kept[..., None] >= 0
    return Detections(
        attributes=np.where(filled, found[kept], -1).astype(np.int8),
        pixels=np.where(filled, pixels[kept], 0),
        positions=np.where(filled, positions[kept], 0),
        features=np.where(filled, features[kept], 0).astype(np.float16),
    )
