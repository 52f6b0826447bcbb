"""What a prediction costs on one CPU thread: parameters, multiplications, time and memory."""

import math
import time
import tracemalloc
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor, nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from emolet.config.measures import CostSettings
from emolet.frontends.array import ArrayFrontend
from emolet.frontends.features.distilled import DistilledEncoder
from emolet.frontends.features.pretrained import PretrainedEncoder
from emolet.measures.trained_cell import TrainedCell
from emolet.training.provenance import hardware

_LEAST_RUNS = 3
_TIMING_SECONDS = 0.3
# For each product, the place of its left factor among the arguments.
_LEFT_FACTOR = {"mm": 0, "bmm": 0, "mv": 0, "dot": 0, "addmm": 1, "baddbmm": 1, "addmv": 1}
_REAL_PER_COMPLEX = 4


@torch.no_grad()
def cost(cell: TrainedCell, settings: CostSettings) -> pd.DataFrame:
    model, rate = cell.classifier, cell.clips.sample_rate
    # The corpus's own speech, since the work of a pitch tracker depends on what it hears.
    samples = round(settings.seconds * rate)
    wave = torch.tensor(np.resize(cell.clips.audio[:samples], (1, samples)))
    with _one_thread():
        model(wave)  # Plans, kernels and an encoder's weights are made ready once, not for each clip.
        seconds = _least_time(lambda: model(wave))
        with Meter() as meter:
            model(wave)
        array_bytes = _peak_array_bytes(lambda: model(wave))
    frontends = {model.frontend, *(part for part in model.modules() if isinstance(part, PretrainedEncoder))}
    weights = [*_parameters([model]), *model.buffers()]
    # Other arrays come from NumPy or openSMILE, whose work no counter sees.
    countable = isinstance(model.frontend, PretrainedEncoder | DistilledEncoder) or not isinstance(
        model.frontend, ArrayFrontend
    )
    row = {
        "parameters": sum(weight.numel() for weight in _parameters([model])),
        "frontend_parameters": sum(weight.numel() for weight in _parameters(frontends)),
        "multiplications": meter.multiplications / settings.seconds if countable else np.nan,
        "latency_ms": 1000 * seconds / settings.seconds,
        "peak_memory_mb": (sum(weight.nbytes for weight in weights) + meter.peak + array_bytes) / 1e6,
        "hardware": hardware(torch.device("cpu")),
    }
    return pd.DataFrame([row])


def _parameters(modules: Iterable[nn.Module]) -> Iterator[Tensor]:
    """With those of pretrained encoders, which are no part of a model's state."""
    for module in modules:
        yield from module.parameters()
        for part in module.modules():
            if isinstance(part, PretrainedEncoder):
                yield from part.network(torch.device("cpu")).parameters()


@contextmanager
def _one_thread() -> Iterator[None]:
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        torch.set_num_threads(threads)


def _least_time(work: Callable[[], object]) -> float:
    """CPU time, and the least of several runs: other jobs on the machine can only add to it."""
    times: list[float] = []
    while len(times) < _LEAST_RUNS or sum(times) < _TIMING_SECONDS:
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def _peak_array_bytes(work: Callable[[], object]) -> int:
    """Of NumPy and Python; tensors are allocated elsewhere."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


class Meter(TorchDispatchMode):
    """Within it, `multiplications` grows, and `peak` follows the bytes of the new tensors that are alive.

    It counts matrix products, convolutions, attention, recurrent layers and Fourier transforms, in real
    multiplications. PyTorch's own counter leaves out the last three on a CPU. Use it under `no_grad`:
    in inference mode, layers such as `linear` do not fall apart into products.
    """

    def __init__(self) -> None:
        super().__init__()
        self.multiplications, self.peak = 0.0, 0
        self._alive: dict[int, int] = {}

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Nothing here is compiled, and importing the compiler takes seconds."""
        return False

    def __enter__(self) -> Meter:
        # The fused transformer layer would be one opaque operation.
        self._fused = torch.backends.mha.get_fastpath_enabled()
        torch.backends.mha.set_fastpath_enabled(False)
        return super().__enter__()

    def __exit__(self, *error: Any) -> None:
        torch.backends.mha.set_fastpath_enabled(self._fused)
        super().__exit__(*error)

    def __torch_dispatch__(self, operation: Any, types: Any, arguments: Any = (), options: Any = None) -> Any:
        result = operation(*arguments, **(options or {}))
        name = operation.overloadpacket.__name__.removesuffix("_")
        self.multiplications += _multiplications(name, arguments, result)
        given = _storages((arguments, options))
        for address, storage in _storages(result).items():
            if address not in given and address not in self._alive:
                self._alive[address] = storage.nbytes()
                weakref.finalize(storage, self._alive.pop, address, None)
        self.peak = max(self.peak, sum(self._alive.values()))
        return result


def _storages(values: Any) -> dict[int, torch.UntypedStorage]:
    tensors = (leaf for leaf in tree_leaves(values) if isinstance(leaf, Tensor))
    storages = (tensor.untyped_storage() for tensor in tensors if tensor.layout == torch.strided)
    return {storage.data_ptr(): storage for storage in storages}


def _multiplications(name: str, arguments: Any, result: Any) -> float:
    if name in _LEFT_FACTOR:
        products = result.numel() * arguments[_LEFT_FACTOR[name]].shape[-1]
        return products * (_REAL_PER_COMPLEX if result.is_complex() else 1)
    if name == "convolution":
        signal, weights, transposed = arguments[0], arguments[1], arguments[6]
        products = (signal if transposed else result).numel() * math.prod(weights.shape[1:])
        return products * (_REAL_PER_COMPLEX if result.is_complex() else 1)
    if name == "_scaled_dot_product_flash_attention_for_cpu":
        query, key, value = arguments[:3]
        return math.prod(query.shape[:-1]) * key.shape[-2] * (query.shape[-1] + value.shape[-1])
    if name == "mkldnn_rnn_layer":
        steps, of_input, of_state = arguments[:3]
        return math.prod(steps.shape[:-1]) * (of_input.numel() + of_state.numel())
    if name in ("_fft_r2c", "_fft_c2r", "_fft_c2c"):
        # Radix 2 takes N/2 log2 N complex products, and half of that for a real signal.
        signal = arguments[0] if name == "_fft_r2c" else result
        size = math.prod(signal.shape[axis] for axis in arguments[1])
        return signal.numel() * math.log2(size) * (2 if name == "_fft_c2c" else 1)
    return 0
