"""Repeating a training step as a CUDA graph.

A step is hundreds of small kernels, and launching them from Python takes far longer than running them.
"""

import gc
import warnings
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_flatten, tree_unflatten

from emolet.frontends.engine.constants import kept_in

_MOST_RECORDINGS = 12


@dataclass
class _Recording:
    constants: dict[Any, Any] = field(default_factory=dict)
    graph: torch.cuda.CUDAGraph | None = None
    arguments: list[Any] = field(default_factory=list)
    result: Tensor = field(default_factory=Tensor)


class Replayer:
    """Calls `function`, which may change tensors in place but must keep nothing in Python.

    On a GPU, the second call of a kind records its kernels, and later ones replay them. Calls are of one
    kind if they have the same `key`, the same shapes on the GPU and the same values on the CPU.
    """

    def __init__(self, function: Callable[..., Tensor], device: torch.device) -> None:
        self.function = function
        self.stream = torch.cuda.Stream(device) if device.type == "cuda" else None
        self.recordings: dict[Hashable, _Recording] = {}
        # Optimisers must be ready for recording, and then complain about every step that is not recorded.
        warnings.filterwarnings("ignore", "This instance was constructed with capturable=True")

    def __call__(self, *arguments: Any, key: Hashable = None, replay: bool = True) -> Tensor:
        if self.stream is None:
            return self.function(*arguments)
        # The default stream cannot be recorded, and gradients keep to the stream that they began on.
        callers = torch.cuda.current_stream(self.stream.device)
        self.stream.wait_stream(callers)
        with torch.cuda.stream(self.stream):
            result = self._replayed(arguments, key) if replay else self.function(*arguments)
        callers.wait_stream(self.stream)
        return result

    def _replayed(self, arguments: tuple[Any, ...], key: Hashable) -> Tensor:
        leaves, structure = tree_flatten(arguments)
        kind = key, *map(_describe, leaves)
        known = kind in self.recordings
        # Put last, since the one that was used longest ago goes first.
        recording = self.recordings[kind] = self.recordings.pop(kind) if known else _Recording()
        if len(self.recordings) > _MOST_RECORDINGS:
            del self.recordings[next(iter(self.recordings))]
        if not known:
            # This also makes what a recording cannot: the optimiser's state, workspaces and constants.
            with kept_in(recording.constants):
                return self.function(*arguments)
        if recording.graph is None:
            recording.arguments = [leaf.clone() if _on_gpu(leaf) else leaf for leaf in leaves]
            self._record(recording, tree_unflatten(recording.arguments, structure))
        for place, leaf in zip(recording.arguments, leaves, strict=True):
            if _on_gpu(leaf):
                place.copy_(leaf)
        assert recording.graph is not None
        recording.graph.replay()
        return recording.result.clone()

    def _record(self, recording: _Recording, arguments: tuple[Any, ...]) -> None:
        # Graphs run one at a time and leave only their result behind, so they can share their memory.
        pool = next((other.graph.pool() for other in self.recordings.values() if other.graph), None)
        graph = torch.cuda.CUDAGraph()
        with kept_in(recording.constants):
            # Collecting an earlier run's graph in the middle of a recording would spoil the recording.
            collecting = gc.isenabled()
            gc.disable()
            graph.capture_begin(pool=pool)
            try:
                recording.result = self.function(*arguments)
            finally:
                graph.capture_end()
                if collecting:
                    gc.enable()
        recording.graph = graph


def _on_gpu(leaf: Any) -> bool:
    return isinstance(leaf, Tensor) and leaf.is_cuda


def _describe(leaf: Any) -> Hashable:
    if _on_gpu(leaf):
        return leaf.shape, leaf.dtype
    return leaf.numpy().tobytes() if isinstance(leaf, Tensor) else leaf
