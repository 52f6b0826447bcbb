"""The first three formants, from the roots of a linear predictor."""

import numpy as np

from emolet.descriptors.frames import FREQUENCIES
from emolet.descriptors.prediction import autocorrelation, lpc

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
