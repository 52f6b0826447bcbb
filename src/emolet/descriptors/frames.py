"""The frames and time segments that all descriptors share.

Frame t is centred on sample t * HOP, and the clip is zero-padded. One window serves every family, so that
one Fourier transform does too.
"""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

RATE = 16_000
HOP = 160
# Three periods of the lowest pitch.
FRAME = 4 * HOP
# Long enough that the autocorrelation does not wrap round within the longest period.
FFT_SIZE = 1024
FREQUENCIES = np.fft.rfftfreq(FFT_SIZE, 1 / RATE)
WINDOW = np.hanning(FRAME + 1)[:-1].astype(np.float32)

# Spectra are made and used a block at a time: one stays in the processor's cache, however long the clip.
_FRAMES_PER_BLOCK = 64


def hops(wave: np.ndarray) -> np.ndarray:
    """`[T + 3, HOP]`: the padded `wave[N]` in rows of one hop. Frame t consists of the rows t to t + 3."""
    padded = np.zeros((len(wave) // HOP) * HOP + FRAME, np.float32)
    padded[FRAME // 2 :][: len(wave)] = wave
    return padded.reshape(-1, HOP)


def frame_sums(of_hops: np.ndarray) -> np.ndarray:
    """`[T]`: the sum over each frame of `of_hops[T + 3]`, which has one value for each row of `hops`."""
    return np.convolve(of_hops, np.ones(FRAME // HOP), "valid")


def magnitudes(wave: np.ndarray) -> Iterator[np.ndarray]:
    """The magnitude of the short-time Fourier transform (equation 7), in blocks of `[T, K]`."""
    frames = sliding_window_view(hops(wave).ravel(), FRAME)[::HOP]
    for first in range(0, len(frames), _FRAMES_PER_BLOCK):
        block = frames[first : first + _FRAMES_PER_BLOCK]
        padded = np.zeros((len(block), FFT_SIZE), np.float32)
        np.multiply(block, WINDOW, out=padded[:, :FRAME])
        yield np.abs(fft.rfft(padded))


def decibels(power: np.ndarray) -> np.ndarray:
    """`power` in dB, floored near the rounding noise of 16-bit audio, so that silence is no outlier."""
    return 10 * np.log10(np.maximum(power, 1e-8))


def segment_starts(length: int, segments: int) -> np.ndarray:
    """`[S]`: the first index of each of `segments` equal parts of `length` items, for `reduceat`.

    With more segments than items, a segment that would be empty repeats the next item.
    """
    return np.arange(segments) * length // segments
