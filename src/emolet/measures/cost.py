"""What a prediction costs on one CPU thread: parameters, multiplications, time and memory."""

import time
import tracemalloc
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor, nn

from emolet.config.measures import CostSettings
from emolet.frontends.array import ArrayFrontend
from emolet.frontends.features.pretrained import PretrainedEncoder
from emolet.measures.meter import Meter
from emolet.measures.trained_cell import TrainedCell
from emolet.training.provenance import hardware

_LEAST_RUNS = 3
_TIMING_SECONDS = 0.3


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
    countable = isinstance(model.frontend, PretrainedEncoder) or not isinstance(model.frontend, ArrayFrontend)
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
