"""Small tensors that depend on a plan alone, built once a device."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import torch


def constant(build: Callable[..., Any]) -> Callable[..., Any]:
    """Cache `build`. What is kept must also serve autograd, and never be an export's stand-in."""
    cached = lru_cache(maxsize=256)(torch.inference_mode(False)(build))
    return lambda *key: (build if torch.compiler.is_exporting() else cached)(*key)
