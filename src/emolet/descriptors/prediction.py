"""Linear prediction by the autocorrelation method (equations 10 and 11)."""

from functools import cache

import numpy as np

from emolet.descriptors.frames import FREQUENCIES, RATE

ORDER = 12
PRE_EMPHASIS = 0.97
# White noise at -70 dB keeps the equations solvable for a pure tone, and for a band that is empty.
NOISE_SHARE = 1e-7


def autocorrelation(power: np.ndarray, order: int = ORDER, bins: int = len(FREQUENCIES)) -> np.ndarray:
    """`[T, order + 1]`, of the pre-emphasised frames whose spectra are `power[T, K]`.

    With fewer `bins` it is that of the frames resampled, so that the last bin is at Nyquist.
    """
    return power[:, :bins].astype(np.float64) @ _lag_weights(order, bins)


def lpc(correlation: np.ndarray) -> np.ndarray:
    """`a[T, order]` with x(t) = a1 x(t-1) + a2 x(t-2) + ..., by Levinson's recursion, for all frames."""
    lags = correlation.T.copy()
    error = lags[0] * (1 + NOISE_SHARE) + 1e-20
    weights = np.zeros_like(lags[1:])
    for step in range(len(weights)):
        known = weights[:step]
        predicted = np.einsum("kt,kt->t", known, lags[step:0:-1])
        weights[step] = reflection = (lags[step + 1] - predicted) / error
        known -= reflection * known[::-1]
        error *= 1 - reflection * reflection
    return weights.T


@cache
def _lag_weights(order: int, bins: int) -> np.ndarray:
    """Pre-emphasis and the first lags of the inverse Fourier transform, as one matrix."""
    emphasis = np.abs(1 - PRE_EMPHASIS * np.exp(-2j * np.pi * FREQUENCIES[:bins] / RATE)) ** 2
    emphasis[[0, -1]] /= 2  # all other bins stand for their mirror image too
    return emphasis[:, None] * np.cos(np.outer(np.linspace(0, np.pi, bins), np.arange(order + 1)))
