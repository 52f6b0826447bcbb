"""A five-level discrete wavelet transform, and the statistics of its bands (equations 2 to 6)."""

import numpy as np
import pywt

from emolet.descriptors.frames import segment_starts

WAVELET = pywt.Wavelet("db4")
LEVELS = 5
# From low to high: the approximation, then the details.
BANDS = (f"a{LEVELS}", *(f"d{level}" for level in range(LEVELS, 0, -1)))
STATISTICS = ("mean", "std", "max", "min", "energy")


def decompose(wave: np.ndarray) -> list[np.ndarray]:
    """The coefficients of `BANDS`: those of `pywt.wavedec`, which would warn of every very short clip."""
    details = []
    for _ in range(LEVELS):
        wave, detail = pywt.dwt(wave, WAVELET)
        details.append(detail)
    return [wave, *reversed(details)]


def wavelet_statistics(wave: np.ndarray, segments: int) -> np.ndarray:
    """`[BANDS, STATISTICS, S]` of the coefficients of `wave[N]`, over `segments` equal parts of each band."""
    bands = decompose(wave)
    offsets = np.cumsum([0, *map(len, bands)])
    starts = np.concatenate(
        [offset + segment_starts(len(band), segments) for offset, band in zip(offsets, bands, strict=False)]
    )
    values = np.concatenate(bands, dtype=np.float64)
    counts = np.maximum(np.diff(starts, append=len(values)), 1)
    mean, energy = np.add.reduceat(values, starts) / counts, np.add.reduceat(values * values, starts)
    deviation = np.sqrt(np.maximum(energy / counts - mean * mean, 0))
    extremes = np.maximum.reduceat(values, starts), np.minimum.reduceat(values, starts)
    return np.reshape([mean, deviation, *extremes, energy], (len(STATISTICS), -1, segments)).swapaxes(0, 1)
