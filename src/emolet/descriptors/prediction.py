"""Linear prediction by the autocorrelation method (equations 10 and 11)."""

from functools import cache

import numpy as np

from emolet.descriptors.frames import FREQUENCIES, RATE

ORDER = 12
PRE_EMPHASIS = 0.97
# White noise at -70 dB keeps the equations solvable for a pure tone, and for a band that is empty.
NOISE_SHARE = 1e-7


def lpc(power: np.ndarray, order: int = ORDER, bins: int = len(FREQUENCIES)) -> np.ndarray:
    """`a[T, order]` with x(t) = a1 x(t-1) + a2 x(t-2) + ..., for the pre-emphasised frames of `power[T, K]`.

    With fewer `bins` the model is that of the frames resampled, so that the last bin is at Nyquist.
    """
    return _levinson(_lag_weights(order, bins) @ power[:, :bins].T.astype(np.float64)).T


@cache
def _lag_weights(order: int, bins: int) -> np.ndarray:
    """Pre-emphasis and the first lags of the inverse Fourier transform, as one matrix."""
    emphasis = np.abs(1 - PRE_EMPHASIS * np.exp(-2j * np.pi * FREQUENCIES[:bins] / RATE)) ** 2
    emphasis[[0, -1]] /= 2  # all other bins stand for their mirror image too
    return emphasis * np.cos(np.outer(np.arange(order + 1), np.linspace(0, np.pi, bins)))


def _levinson(correlation: np.ndarray) -> np.ndarray:
    """Solve the Toeplitz systems of `correlation[order + 1, T]`, all frames at once."""
    error = correlation[0] * (1 + NOISE_SHARE) + 1e-20
    weights = np.zeros_like(correlation[1:])
    for step in range(len(weights)):
        known = weights[:step]
        predicted = np.einsum("kt,kt->t", known, correlation[step:0:-1])
        weights[step] = reflection = (correlation[step + 1] - predicted) / error
        known -= reflection * known[::-1]
        error *= 1 - reflection * reflection
    return weights
