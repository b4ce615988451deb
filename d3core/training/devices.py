"""Choosing where to compute, and describing it."""

import platform
import shutil
import warnings
from pathlib import Path

import torch

from d3core.errors import InputError


def pick_device(name: str = "auto") -> torch.device:
    """`auto` is a CUDA GPU if one works, and otherwise the CPU."""
    if name == "cpu" or (name == "auto" and not _has_gpu()):
        return torch.device("cpu")
    try:
        device = torch.device("cuda" if name == "auto" else name)
        torch.ones(1, device=device).add_(1).item()
        return device
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).strip().partition("\n")[0][:200]
        if name != "auto":
            raise InputError(f"device {name!r} cannot be used: {cause}") from error
        warnings.warn(
            f"there is a GPU, but PyTorch cannot use it ({cause}); using the CPU", stacklevel=2
        )
        return torch.device("cpu")


def _has_gpu() -> bool:
    return torch.cuda.is_available() or shutil.which("nvidia-smi") is not None


def hardware_name(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return names[0] if names else platform.processor() or platform.machine()
