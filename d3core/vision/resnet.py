"""The paper's front end: a frozen ImageNet ResNet, up to its third stage."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count, islice, takewhile
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
import torch.nn.functional as F
from PIL import Image
from safetensors import SafetensorError
from torch import Tensor
from torch.nn.utils import fuse_conv_bn_weights

from d3core.datasets.images import open_image
from d3core.errors import InputError, choose
from d3core.files import file_digest
from d3core.parallel import thread_map
from d3core.world.renderer import render
from d3core.world.scenes import Scenes

VERSION = 1
GRID = 14
BACKBONES = {  # on the Hugging Face Hub
    "resnet18": "timm/resnet18.a1_in1k",
    "resnet50": "timm/resnet50.a1_in1k",
    "resnet101": "timm/resnet101.tv_in1k",
}
_SIZE = (224, 224)
_MEAN = (0.485, 0.456, 0.406)
_SPREAD = (0.229, 0.224, 0.224)  # CLEVR's tools have 0.224 for blue, where ImageNet has 0.225
_STATISTICS = ("running_mean", "running_var")


def backbone_identity(backbone: str) -> str:
    """A backbone's name, or for a file of weights a digest of its content."""
    if str(backbone).endswith(".safetensors"):
        return file_digest(Path(backbone))
    return choose("backbone", backbone, [*BACKBONES, "a .safetensors file"])


class ResNet:
    """Runs weights that are named as in torchvision and timm. Batch norms are folded in."""

    def __init__(self, weights: dict[str, Tensor], device: str) -> None:
        def folded(conv: str, norm: str) -> tuple[Tensor, Tensor]:
            mean, variance, gain, shift = (
                weights[f"{norm}.{name}"].float() for name in (*_STATISTICS, "weight", "bias")
            )
            kernel = weights[f"{conv}.weight"].float()
            kernel, bias = fuse_conv_bn_weights(kernel, None, mean, variance, 1e-5, gain, shift)
            return kernel.to(device, memory_format=torch.channels_last), bias.to(device)

        self.device, self.entry, self.blocks = device, folded("conv1", "bn1"), []
        for stage in (1, 2, 3):
            later = (f"layer{stage}.{number}" for number in count(1))
            names = [f"layer{stage}.0", *takewhile(lambda n: f"{n}.bn1.bias" in weights, later)]
            for name in names:
                depth = 3 if f"{name}.conv3.weight" in weights else 2
                path = [folded(f"{name}.conv{j + 1}", f"{name}.bn{j + 1}") for j in range(depth)]
                side = f"{name}.downsample"
                bypass = folded(f"{side}.0", f"{side}.1") if f"{side}.0.weight" in weights else None
                self.blocks.append((path, bypass, 2 if stage > 1 and name == names[0] else 1))

    @torch.inference_mode()
    def __call__(self, images: np.ndarray) -> np.ndarray:
        """uint8 images (N, 224, 224, 3) to float16 grids (N, 196, channels)."""

        def convolve(x: Tensor, layer: tuple[Tensor, Tensor], stride: int) -> Tensor:
            return F.conv2d(x, *layer, stride, layer[0].shape[-1] // 2)

        x = torch.from_numpy(images).to(self.device) / 255
        x = ((x - x.new_tensor(_MEAN)) / x.new_tensor(_SPREAD)).permute(0, 3, 1, 2)
        x = F.max_pool2d(convolve(x, self.entry, 2), 3, 2, 1).relu_()
        for path, bypass, stride in self.blocks:
            y = x
            for j, layer in enumerate(path[:-1], 2):  # the first 3x3 convolution takes the stride
                y = convolve(y, layer, stride if j == len(path) else 1).relu_()
            x = convolve(y, path[-1], 1).add_(convolve(x, bypass, stride) if bypass else x).relu_()
        return x.permute(0, 2, 3, 1).flatten(1, 2).half().cpu().numpy()


def _download(backbone: str) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    where = BACKBONES[backbone], "model.safetensors"
    if isinstance(cached := try_to_load_from_cache(*where), str):
        return cached
    try:
        return hf_hub_download(*where)
    except Exception as error:  # the Hub's client passes on those of its HTTP library
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise InputError(
            f"{where[0]} could not be downloaded ({cause:.100}); give its {where[1]} as the "
            f"backbone, or choose another of {', '.join(BACKBONES)}"
        ) from error


def load_resnet(backbone: str, device: str = "cpu") -> ResNet:
    path = Path(_download(backbone) if backbone in BACKBONES else backbone)
    return _load(path, file_digest(path), device)


@cache
def _load(path: Path, content: str, device: str) -> ResNet:
    """`content` keeps a file that has changed from being served from memory."""
    try:
        return ResNet(safetensors.torch.load_file(path), device)
    except (OSError, SafetensorError, KeyError, RuntimeError) as error:
        raise InputError(f"{path}: not the weights of a ResNet: {error!r:.100}") from error


def grids(
    source: Scenes | Sequence[Path], network: ResNet, jobs: int | None
) -> Iterator[np.ndarray]:
    """The features of image files or of scenes, a few at a time. The whole picture is squeezed
    into a square, as in the paper."""

    def squeezed(image: Image.Image) -> np.ndarray:
        return np.asarray(image.resize(_SIZE, Image.Resampling.BICUBIC))

    images: Iterator[np.ndarray]
    if isinstance(source, Scenes):
        images = (squeezed(Image.fromarray(image)) for image in render(source, jobs=jobs))
    else:
        images = thread_map(lambda path: squeezed(open_image(path)), source, jobs)
    while batch := list(islice(images, 4 if network.device == "cpu" else 64)):
        yield network(np.stack(batch))
