"""How far up a recording's spectrum reaches, whatever its sample rate."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

RESOLUTION_HZ = 62.5
MAX_FRAMES = 1000
# Every speech channel passes this band.
REFERENCE_HZ = (1000, 3000)
DEPTH_DB = 30


def bandwidth(wave: np.ndarray, rate: int) -> float:
    """The highest frequency, in Hz, at which the mean spectrum is within `DEPTH_DB` of its reference band.

    The spectrum's peak would be a poor reference: soft speech falls as far below it as an empty band does.
    A clip that is silent or too short to tell gets its Nyquist frequency.
    """
    size = 64 * round(rate / RESOLUTION_HZ / 64)  # A prime size would take many times as long.
    if len(wave) < size or rate < 2 * REFERENCE_HZ[1]:
        return rate / 2
    frames = sliding_window_view(wave, size)[:: max(size // 2, len(wave) // MAX_FRAMES)]
    power = np.mean(np.abs(np.fft.rfft(frames * _window(size))) ** 2, axis=0)
    frequencies = np.fft.rfftfreq(size, 1 / rate)
    reference = np.median(power[(frequencies >= REFERENCE_HZ[0]) & (frequencies <= REFERENCE_HZ[1])])
    return float(frequencies[power >= reference * 10 ** (-DEPTH_DB / 10)][-1])


@cache
def _window(size: int) -> np.ndarray:
    return np.kaiser(size, 12).astype(np.float32)
