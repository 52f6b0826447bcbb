"""Importing and trying a class of the user's own, be it a front-end or a model."""

import copy
import inspect
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import torch
from torch import Tensor, nn

from emolet.errors import InputError

_TOLERANCE = 1e-3


def import_class[Base](import_path: str, base: type[Base], base_name: str) -> type[Base]:
    # As `python -m` would, but last, so that a stray file there hides no installed package.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    kind = resolve_name(import_path)
    if not (isinstance(kind, type) and issubclass(kind, base)):
        raise InputError(f"it must be a subclass of {base_name}")
    return kind


def named_arguments(kind: type, offered: dict[str, Any]) -> dict[str, Any]:
    """Those of the `offered` values that the class has a parameter for."""
    named = inspect.signature(kind).parameters
    return {key: value for key, value in offered.items() if key in named and value is not None}


@contextmanager
def blamed_on(part: str, import_path: str) -> Iterator[None]:
    """Turn whatever the user's code raises into one line, which names the place in that code."""
    try:
        yield
    except InputError as error:
        raise InputError(f"the {part} {import_path}: {error}") from None
    except Exception as error:
        package = import_path.partition(":")[0].partition(".")[0]
        places = [
            f" in {frame.f_code.co_filename}, line {line}"
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_globals.get("__name__", "").partition(".")[0] == package
        ]
        raise InputError(
            f"the {part} {import_path} failed{''.join(places[-1:])}: {type(error).__name__}: {error}"
        ) from error


@contextmanager
def trial_copy[Module: nn.Module](module: Module) -> Iterator[Module]:
    """A copy with a generator of its own, so that trying it leaves no trace in training."""
    with torch.random.fork_rng(devices=[]), torch.inference_mode(False), torch.enable_grad():
        torch.default_generator.manual_seed(0)
        yield copy.deepcopy(module).eval()


def differs(values: Tensor, expected: Tensor) -> bool:
    return bool((values - expected).abs().max() > _TOLERANCE * expected.abs().max())


def check_gradients(module: nn.Module, output: Tensor) -> None:
    if not output.requires_grad:
        raise InputError("no gradient reaches its parameters")
    output.sum().backward()
    for name, weight in module.named_parameters():
        if weight.grad is not None and not weight.grad.isfinite().all():
            raise InputError(
                f"the gradient of '{name}' is not finite; "
                "for silence, add a small number under roots and logarithms"
            )
