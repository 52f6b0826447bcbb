"""Low-passing and thinning the samples around frames, so that low bands need few taps."""

import math

import numpy as np
import torch
from torch import Tensor

from emolet.frontends.engine.constants import constant

# Below this share of the thinned rate, the filter is flat to 0.3%, and so far down at the images.
PASSBAND = 0.36
_HALF_LENGTH = 6
_KAISER_BETA = 5.2
_ROWS_PER_PRODUCT = 16


def rows_needed(rows: int, step: int) -> tuple[int, int]:
    """How many samples `decimate` reads before its first output, and how many in all."""
    if step == 1:
        return 0, rows
    products = math.ceil(rows / _ROWS_PER_PRODUCT)
    return _HALF_LENGTH * step, (products * _ROWS_PER_PRODUCT - 1 + 2 * _HALF_LENGTH) * step + 1


def decimate(samples: Tensor, rows: int, step: int) -> Tensor:
    """`[rows, R]`: every `step`-th of the low-passed `samples[N, R]`, as laid out by `rows_needed`."""
    if step == 1:
        return samples
    filters = _shifted_filters(step, samples.dtype, samples.device)
    pieces = samples.unfold(0, filters.shape[1], _ROWS_PER_PRODUCT * step).transpose(1, 2)
    return torch.bmm(filters.expand(pieces.shape[0], -1, -1), pieces).flatten(0, 1)[:rows]


@constant
def _shifted_filters(step: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    times = np.arange(-_HALF_LENGTH * step, _HALF_LENGTH * step + 1)
    low_pass = np.sinc(times / step) * np.kaiser(len(times), _KAISER_BETA)
    low_pass /= low_pass.sum()
    shifted = [
        np.pad(low_pass, (row * step, (_ROWS_PER_PRODUCT - 1 - row) * step))
        for row in range(_ROWS_PER_PRODUCT)
    ]
    return torch.tensor(np.array(shifted), dtype=dtype).to(device, non_blocking=True)
