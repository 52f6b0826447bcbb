"""Linear prediction (equations 10 and 11), and the first three formants from the predictor's roots."""

from functools import cache

import numpy as np

from emolet.descriptors.frames import FREQUENCIES, RATE

ORDER = 12
PRE_EMPHASIS = 0.97
# White noise at -70 dB keeps the equations solvable for a pure tone, and for a band that is empty.
NOISE_SHARE = 1e-7

FORMANTS = 3
# An adult's vocal tract has about one resonance in every 1100 Hz, and each takes two poles.
CEILING = 5500
_SPACING = 1100
# Poles near either end of the band only shape its slope. Wide ones count: without them F2 would pass for F1.
_LOW_MARGIN, _HIGH_MARGIN = 150, 50
# The error is about the square of the last step, which is 2 Hz. Speech takes some 15 iterations.
_LAST_STEP = 1e-3
_LONGEST_STEP = 0.2
_MOST_ITERATIONS = 100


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


def formant_ceiling(rate: float) -> float:
    """The top of the band to model in audio that came at `rate`. Resampling empties its last twentieth."""
    return min(CEILING, 0.95 * rate / 2)


def formant_correlation(power: np.ndarray, ceiling: float) -> np.ndarray:
    """`[T, order + 1]`: the autocorrelation of the band below `ceiling`."""
    return autocorrelation(power, 2 * max(FORMANTS + 1, round(ceiling / _SPACING)), _bins(ceiling))


def formants(correlation: np.ndarray, ceiling: float) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies and bandwidths in Hz, each `[T, FORMANTS]`; NaN where a frame has too few resonances."""
    poles, top = predictor_poles(lpc(correlation)), FREQUENCIES[_bins(ceiling) - 1]
    frequency = np.angle(poles) * top / np.pi
    bandwidth = -2 * top / np.pi * np.log(np.maximum(np.abs(poles), 1e-9))
    resonant = (frequency > _LOW_MARGIN) & (frequency < top - _HIGH_MARGIN)
    frequency[~resonant] = bandwidth[~resonant] = np.nan
    lowest = np.arange(len(poles))[:, None], np.argsort(frequency)[:, :FORMANTS]
    return frequency[lowest], bandwidth[lowest]


def _bins(ceiling: float) -> int:
    return int(np.searchsorted(FREQUENCIES, ceiling, "right"))


def predictor_poles(predictor: np.ndarray) -> np.ndarray:
    """`[T, order]`: the roots of z^p - a1 z^(p-1) - ... - ap, by the iteration of Durand and Kerner.

    It moves all roots of all frames at once, in a third of the time that their companion matrices take.
    """
    weights = predictor.T.astype(np.complex64, order="C")
    each = np.arange(len(weights))
    # Not symmetric about the real axis, or a pair of guesses could never become two real roots.
    guesses = 0.95 * np.exp(2j * np.pi * (each + 0.75) / len(each))
    poles = np.repeat(guesses.astype(np.complex64)[:, None], len(predictor), 1)
    for _ in range(_MOST_ITERATIONS):
        residue = poles - weights[0]
        for weight in weights[1:]:
            residue *= poles
            residue -= weight
        gaps = poles - poles[:, None]
        gaps[each, each] = 1
        step = residue / gaps.prod(0)
        size = np.abs(step)
        # No root is far from any guess, and one that leapt would be slow to come back.
        poles -= step * (_LONGEST_STEP / np.maximum(size, _LONGEST_STEP))
        if size.max(initial=0) < _LAST_STEP:
            break
    return poles.T
