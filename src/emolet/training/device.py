"""Choosing the device, and making it reproducible."""

import os

import torch

from emolet.errors import InputError


def select_device(name: str) -> torch.device:
    """`auto`, `cpu` or `cuda`. Asking for CUDA where there is none is an error, never a slow run."""
    if name not in ("auto", "cpu", "cuda"):
        raise InputError(f"device must be auto, cpu or cuda, not {name!r}")
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if not torch.cuda.is_available():
        raise InputError("device is cuda, but PyTorch finds no CUDA device here; set device to cpu or auto")
    return torch.device("cuda")


def make_reproducible(device: torch.device) -> torch.device:
    """Set up the whole process for exact repeats. A CPU needs nothing for that."""
    if device.type != "cuda":
        return device
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.use_deterministic_algorithms(True)
    torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
    # cuDNN would otherwise round float32 to 10 bits, in evaluation too.
    torch.backends.cudnn.allow_tf32 = False
    return device


def seed_torch(seed: int, device: torch.device) -> None:
    """Seed only the generator in use: `torch.manual_seed` takes as long as a small step does."""
    if device.type == "cuda":
        torch.cuda.manual_seed(seed)
    else:
        torch.default_generator.manual_seed(seed)


def training_dtype(device: torch.device, mixed_precision: bool) -> torch.dtype:
    """bfloat16 has the range of float32; older GPUs have only float16, which needs loss scaling."""
    if device.type != "cuda" or not mixed_precision:
        return torch.float32
    return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
