"""Small tensors that depend on shapes and plans alone, built once a device."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor

_keepers: list[dict[Any, Any]] = []


def constant(build: Callable[..., Any]) -> Callable[..., Any]:
    """Cache `build`. What is kept must also serve autograd, and never be an export's stand-in."""
    cached = lru_cache(maxsize=256)(torch.inference_mode(False)(build))
    return lambda *key: (
        build(*key) if torch.compiler.is_exporting() else _kept((build, key), lambda: cached(*key))
    )


def upload(values: Tensor, device: torch.device) -> Tensor:
    """A small tensor of the CPU on `device`, without waiting. It must not be changed there."""
    if not _keepers or values.device == device:
        return values.to(device, non_blocking=True)
    key = values.dtype, values.shape, values.numpy().tobytes()
    return _kept(key, lambda: values.to(device, non_blocking=True))


@contextmanager
def kept_in(keeper: dict[Any, Any]) -> Iterator[None]:
    """Constants and uploads come from `keeper`, and stay in it.

    A CUDA graph can copy nothing from the host, and needs all that it read to outlive any cache.
    """
    _keepers.append(keeper)
    try:
        yield
    finally:
        _keepers.pop()


def _kept(key: Any, make: Callable[[], Any]) -> Any:
    if not _keepers:
        return make()
    if key not in _keepers[-1]:
        _keepers[-1][key] = make()
    return _keepers[-1][key]
