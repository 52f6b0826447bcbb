"""Descriptors of the spectrum's shape: MFCC, centroid, roll-off and chroma. Each takes `[T, K]`."""

import numpy as np
from scipy import fft

from emolet.descriptors.frames import FREQUENCIES, RATE, decibels

MEL_BANDS = 40
CEPSTRA = 20
ROLLOFF_SHARE = 0.85
NOTES = ("c", "cs", "d", "ds", "e", "f", "fs", "g", "gs", "a", "as", "b")
_TINY = np.finfo(np.float32).tiny


def _mel_filters() -> np.ndarray:
    """Triangles of height 1, evenly spaced on the scale of equation 8."""
    corners = np.geomspace(700, 700 + RATE / 2, MEL_BANDS + 2) - 700
    return np.stack([np.interp(FREQUENCIES, corners, peak) for peak in np.eye(MEL_BANDS + 2)[1:-1]], 1)


def _chroma_filters() -> np.ndarray:
    """Each bin is shared among the notes near it, and counts most near 880 Hz, with a spread of 2 octaves."""
    semitones = 12 * np.log2(FREQUENCIES[1:] / 440)
    semitones = np.concatenate([[semitones[0] - 18], semitones])[:, None]  # 0 Hz has no pitch of its own
    width = np.maximum(np.diff(semitones, axis=0, append=semitones[-1:]), 1)
    distance = (semitones + NOTES.index("a") - np.arange(12) + 6) % 12 - 6
    shares = np.exp(-2 * (distance / width) ** 2)
    shares /= np.linalg.norm(shares, axis=1, keepdims=True)
    filters = shares * np.exp(-0.5 * ((semitones - 12) / 24) ** 2)
    return np.where(filters > 1e-12, filters, 0)  # denormal products are slow


_MEL = _mel_filters().astype(np.float32)
_COSINES = fft.dct(np.eye(MEL_BANDS, dtype=np.float32), norm="ortho")[:, :CEPSTRA].copy()
_CHROMA = _chroma_filters().astype(np.float32)
_MOMENTS = np.stack([np.ones_like(FREQUENCIES), FREQUENCIES], 1).astype(np.float32)
# The bins above 0 Hz, in stretches. The last column sums them all.
_STRETCH = 32
_BEFORE_STRETCH = np.tri(len(FREQUENCIES), dtype=np.float32)[::_STRETCH].T.copy()


def mel_levels(power: np.ndarray) -> np.ndarray:
    """`[T, MEL_BANDS]` in dB."""
    return decibels(power @ _MEL)


def mfcc(power: np.ndarray) -> np.ndarray:
    """`[T, CEPSTRA]` (equation 9, scaled to be orthonormal)."""
    return mel_levels(power) @ _COSINES


def centroid(magnitude: np.ndarray) -> np.ndarray:
    """`[T]` in Hz (equation 15)."""
    total, moment = (magnitude @ _MOMENTS).T
    return moment / np.maximum(total, _TINY)


def rolloff(magnitude: np.ndarray) -> np.ndarray:
    """`[T]`: the frequency in Hz up to which `ROLLOFF_SHARE` of the magnitude lies (equation 16)."""
    # A running sum over all bins is slow, so the stretch that holds the answer is found first.
    before = magnitude @ _BEFORE_STRETCH
    wanted, frame = ROLLOFF_SHARE * before[:, -1:], np.arange(len(magnitude))
    stretch = (before[:, 1:-1] < wanted).sum(1)
    within = magnitude[:, 1:].reshape(len(magnitude), -1, _STRETCH)[frame, stretch]
    below = before[frame, stretch, None] + np.cumsum(within, 1) - within
    return FREQUENCIES[_STRETCH * stretch + (below < wanted).sum(1)]


def chroma(power: np.ndarray) -> np.ndarray:
    """`[T, 12]`: the power of each of `NOTES`, relative to the frame's strongest."""
    notes = power @ _CHROMA
    return notes / np.maximum(notes.max(1, keepdims=True), _TINY)
