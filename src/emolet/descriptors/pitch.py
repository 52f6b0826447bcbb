"""Pitch from the peaks of the autocorrelation (equation 12).

The highest peak alone is often an octave off. So, as in Boersma's method and with Praat's default costs,
the window's own autocorrelation is divided out, and the best path through a few peaks a frame is taken.
"""

import numpy as np
from scipy import fft

from emolet.descriptors.frames import FFT_SIZE, RATE, WINDOW

LOWEST = 75
HIGHEST = 600
CANDIDATES = 4
_VOICING_THRESHOLD = 0.45
_SILENCE_THRESHOLD = 0.03
_OCTAVE_COST = 0.01
_JUMP_COST = 0.35
_SWITCH_COST = 0.14

# The lags at which a peak may lie, and one more on each side.
_LAGS = slice(RATE // HIGHEST - 1, RATE // LOWEST + 2)
_OF_WINDOW = fft.irfft(np.abs(fft.rfft(WINDOW, FFT_SIZE)) ** 2)
_CORRECTION = _OF_WINDOW[0] / _OF_WINDOW[_LAGS]


def pitch_correlation(power: np.ndarray) -> np.ndarray:
    """`[T, lags]`, from the shortest period to the longest. It is 1 where a frame repeats exactly."""
    whole = fft.irfft(power)
    return whole[:, _LAGS] * _CORRECTION / np.maximum(whole[:, :1], 1e-20)


def pitch_candidates(correlation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The frequency and the height of each frame's best peaks, `[T, CANDIDATES]`. Missing ones are 0 high."""
    inner = correlation[:, 1:-1]
    peaks = (inner > _VOICING_THRESHOLD / 2) & (inner > correlation[:, :-2]) & (inner >= correlation[:, 2:])
    frame, lag = np.divmod(np.flatnonzero(peaks), inner.shape[1])
    before, at, after = (correlation[frame, lag + step] for step in range(3))
    # The vertex of the parabola through a peak and its neighbours.
    shift = (after - before) / (2 * ((at - before) + (at - after)))
    frequency = RATE / (_LAGS.start + 1 + lag + shift)
    height = at + (after - before) * shift / 4
    # Only a change of level within the frame can lift a peak above 1.
    height = np.minimum(height, 1 / height)

    order = np.argsort(2 * frame - _strength(frequency, height))
    rank = np.arange(len(frame)) - np.searchsorted(frame, frame)
    best = rank < CANDIDATES
    frequencies = np.full((len(correlation), CANDIDATES), float(LOWEST))
    heights = np.zeros_like(frequencies)
    place, chosen = (frame[best], rank[best]), order[best]
    frequencies[place], heights[place] = frequency[chosen], height[chosen]
    return frequencies, heights


def pitch_contour(frequencies: np.ndarray, heights: np.ndarray, energy_db: np.ndarray) -> np.ndarray:
    """`[T]`: the pitch in Hz, NaN where unvoiced, from `pitch_candidates` and each frame's energy."""
    loudness = 10 ** ((energy_db - energy_db.max()) / 20)
    quietness = 2 - loudness * (1 + _VOICING_THRESHOLD) / _SILENCE_THRESHOLD
    unvoiced = _VOICING_THRESHOLD + np.maximum(0, quietness)
    # State 0 is unvoiced, and the others are the candidates.
    gains = np.vstack([unvoiced, np.where(heights > 0, _strength(frequencies, heights), -np.inf).T])
    octaves = np.log2(frequencies.T, order="C")
    costs = np.full((CANDIDATES + 1, CANDIDATES + 1, len(unvoiced) - 1), _SWITCH_COST)
    costs[0, 0] = 0
    costs[1:, 1:] = _JUMP_COST * np.abs(octaves[:, 1:] - octaves[:, None, :-1])
    path = best_path(gains, costs)
    return np.where(path > 0, frequencies[np.arange(len(path)), path - 1], np.nan)


def semitones(hertz: np.ndarray) -> np.ndarray:
    """Frequencies in Hz as semitones above 27.5 Hz, the lowest A of a piano."""
    return 12 * np.log2(hertz / 27.5)


def _strength(frequency: np.ndarray, height: np.ndarray) -> np.ndarray:
    """Every multiple of a period is a period too, so higher frequencies get a little help."""
    return height - _OCTAVE_COST * np.log2(HIGHEST / frequency)


def best_path(gains: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """`[T]`: the states with the highest sum of `gains[state, T]` minus `costs[from, to, T - 1]`.

    This is the Viterbi algorithm, without a step of Python for each frame of the forward pass.
    """
    steps = gains[:, 1:] - costs
    totals = _best_totals(gains[:, 0], steps)
    path = [int(totals[:, -1].argmax())]
    for origins in (totals[:, None, :-1] + steps).argmax(0).T[::-1].tolist():
        path.append(origins[path[-1]])
    return np.array(path[::-1])


def _best_totals(first: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """`[state, T]`. Joining steps in pairs halves the lattice; the frames between are then filled in."""
    totals = np.empty((len(first), steps.shape[2] + 1))
    if steps.shape[2] == 0:
        totals[:, 0] = first
        return totals
    into, onwards = steps[..., ::2].copy(), steps[..., 1::2].copy()
    even = _best_totals(first, (into[:, :, None, : onwards.shape[2]] + onwards).max(1))
    totals[:, ::2], totals[:, 1::2] = even, (even[:, None, : into.shape[2]] + into).max(0)
    return totals
