"""The first three formants, from the roots of a linear predictor."""

import numpy as np

from emolet.descriptors.frames import FREQUENCIES
from emolet.descriptors.prediction import lpc

FORMANTS = 3
# An adult's vocal tract has about one resonance in every 1100 Hz, and each takes two poles.
CEILING = 5500
_SPACING = 1100
# Poles that are lower or wider than this, in Hz, shape the spectrum's slope and are no resonances.
_LOWEST = 150
_WIDEST = 900


def formant_ceiling(rate: float) -> float:
    """The top of the band to model in audio that came at `rate`. Resampling empties its last twentieth."""
    return min(CEILING, 0.95 * rate / 2)


def formant_predictor(power: np.ndarray, ceiling: float) -> np.ndarray:
    """`[T, order]`: the predictor of the band below `ceiling`."""
    return lpc(power, 2 * max(FORMANTS + 1, round(ceiling / _SPACING)), _bins(ceiling))


def formants(predictor: np.ndarray, ceiling: float) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies and bandwidths in Hz, each `[T, FORMANTS]`; NaN where a frame has too few resonances."""
    poles, top = _poles(predictor), FREQUENCIES[_bins(ceiling) - 1]
    frequency = np.angle(poles) * top / np.pi
    bandwidth = -2 * top / np.pi * np.log(np.maximum(np.abs(poles), 1e-9))
    resonant = (frequency > _LOWEST) & (frequency < top - 50) & (bandwidth < _WIDEST)
    frequency[~resonant] = bandwidth[~resonant] = np.nan
    lowest = np.arange(len(poles))[:, None], np.argsort(frequency)[:, :FORMANTS]
    return frequency[lowest], bandwidth[lowest]


def _bins(ceiling: float) -> int:
    return int(np.searchsorted(FREQUENCIES, ceiling, "right"))


def _poles(predictor: np.ndarray) -> np.ndarray:
    frames, order = predictor.shape
    companion = np.tile(np.eye(order, k=-1), (frames, 1, 1))
    companion[:, 0] = predictor
    return np.linalg.eigvals(companion)
