"""Importing PyTorch quickly, which is most of the time that a short prediction takes."""

import gc
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

# `import torch` runs these, and only tracing, training or a GPU needs them. A name that a release of PyTorch
# lacks does no harm.
_SELDOM_NEEDED = {
    *("torch._meta_registrations", "torch.distributed._meta_registrations", "torch.distributions"),
    *("torch.quantization", "cuda.bindings.driver", "cuda.bindings.runtime"),
}
_waiting: dict[ModuleType, Loader] = {}


class _Postponer(Loader):
    """Runs a module when one of its names is first read.

    importlib's `LazyLoader` would run it as soon as `inspect` asks for its file, which PyTorch has it do.
    """

    def __init__(self, loader: Loader) -> None:
        self.loader = loader

    @classmethod
    def find_spec(cls, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _SELDOM_NEEDED else None
        if spec and spec.loader:
            spec.loader = cls(spec.loader)
        return spec

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        return self.loader.create_module(spec)

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        module.__spec__.loader = module.__loader__ = _waiting[module] = self.loader
        vars(module)["__getattr__"] = lambda name: getattr(_finished(module), name)


def _finished(module: ModuleType) -> ModuleType:
    del vars(module)["__getattr__"]
    _waiting.pop(module).exec_module(module)
    return module


def postpone_imports() -> None:
    """Until `finish_imports`, PyTorch is only ready to run emolet's own models on a CPU."""
    sys.meta_path.insert(0, _Postponer)


def finish_imports() -> None:
    """Before other people's code runs, since some of the postponed modules only register operators."""
    if _Postponer in sys.meta_path:
        sys.meta_path.remove(_Postponer)
    while _waiting:
        _finished(next(iter(_waiting)))


@contextmanager
def without_collection() -> Iterator[None]:
    """For a command's imports: Python would search their objects for garbage again and again."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
