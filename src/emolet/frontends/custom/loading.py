"""Building a user's own front-end from its import path."""

import inspect
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import torch

from emolet.config.frontend import Shape
from emolet.errors import InputError
from emolet.frontends.base import Frontend
from emolet.frontends.custom.contract import check_contract


def custom_frontend(
    sample_rate: int,
    import_path: str,
    options: dict[str, Any],
    output: Shape,
    trainable: bool,
    **offered: Any,
) -> Frontend:
    """`offered` are the settings that all front-ends share. The class gets those that it names."""
    # As `python -m` would, but last, so that a stray file there hides no installed package.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    with _blamed_on(import_path):
        kind = resolve_name(import_path)
        if not (isinstance(kind, type) and issubclass(kind, Frontend)):
            raise InputError("it must be a subclass of emolet.Frontend")
        named = inspect.signature(kind).parameters
        arguments = {key: value for key, value in offered.items() if key in named and value is not None}
        # A fixed one must be the same in the cache and in every cell, even if its kernels are random.
        with torch.random.fork_rng(devices=[], enabled=not trainable):
            if not trainable:
                torch.default_generator.manual_seed(0)
            frontend = kind(**{"sample_rate": sample_rate} | arguments | options)
        check_contract(frontend, sample_rate, output, trainable)
    return frontend


@contextmanager
def _blamed_on(import_path: str) -> Iterator[None]:
    """Turn whatever the user's code raises into one line, which names the place in that code."""
    try:
        yield
    except InputError as error:
        raise InputError(f"the front-end {import_path}: {error}") from None
    except Exception as error:
        package = import_path.partition(":")[0].partition(".")[0]
        places = [
            f" in {frame.f_code.co_filename}, line {line}"
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_globals.get("__name__", "").partition(".")[0] == package
        ]
        raise InputError(
            f"the front-end {import_path} failed{''.join(places[-1:])}: {type(error).__name__}: {error}"
        ) from error
