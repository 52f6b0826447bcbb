"""Energy, zero crossings, and what follows from them: voice activity and the removal of silence."""

import numpy as np
from scipy.ndimage import maximum_filter1d

from emolet.descriptors.frames import FRAME, HOP, decibels, frame_sums, hops

# Depths are in dB below the loudest frame.
SILENCE_DEPTH = 40
SPEECH_DEPTH = 25
FRICATIVE_DEPTH = 35
FRICATIVE_CROSSINGS = 0.25
# What stays of a silence on each side of sound. It keeps soft onsets, and short pauses whole.
MARGIN_FRAMES = 5
# In a clip with a peak of 1 the loudest frame is at 0 dB or more. One that stays below this is silent.
_QUIETEST_DB = -30


def energy(wave: np.ndarray) -> np.ndarray:
    """`[T]`: each frame's sum of squares (equation 13) in dB, of `wave[N]` at 16 kHz."""
    rows = hops(wave)
    return decibels(frame_sums(np.vecdot(rows, rows)))


def zero_crossing_rate(wave: np.ndarray) -> np.ndarray:
    """`[T]`: changes of sign for each sample of a frame (equation 14), of `wave[N]` at 16 kHz."""
    samples = hops(wave).ravel()
    crossed = np.concatenate([[False], samples[1:] * samples[:-1] < 0]).reshape(-1, HOP)
    counts = frame_sums(crossed.sum(1, dtype=np.uint8))
    # A crossing into a frame's first sample lies outside the frame.
    return (counts - crossed[: len(counts), 0]) / FRAME


def speech_threshold(energy_db: np.ndarray) -> float:
    """The energy in dB above which a frame of `energy_db[T]` counts as speech."""
    return max(float(energy_db.max()), _QUIETEST_DB) - SPEECH_DEPTH


def voice_activity(energy_db: np.ndarray, crossings: np.ndarray) -> np.ndarray:
    """The mask `[T]` of frames that are loud, or a little less loud and hissing, as a fricative is."""
    threshold = speech_threshold(energy_db)
    hissing = (energy_db > threshold + SPEECH_DEPTH - FRICATIVE_DEPTH) & (crossings > FRICATIVE_CROSSINGS)
    return (energy_db > threshold) | hissing


def near_sound(energy_db: np.ndarray) -> np.ndarray:
    """The mask `[T]` of frames that stay when silence is removed. In a clip that is all silent, all do."""
    return maximum_filter1d(energy_db >= energy_db.max() - SILENCE_DEPTH, 2 * MARGIN_FRAMES + 1)


def remove_silence(wave: np.ndarray) -> np.ndarray:
    """`wave[N]` at 16 kHz without its silences, at the ends and within."""
    return wave[np.repeat(near_sound(energy(wave)), HOP)[: len(wave)]]
