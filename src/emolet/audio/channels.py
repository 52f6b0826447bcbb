"""From the channels of a recording to one: the channel that was chosen, or a mix that cancels nothing."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from emolet.config.corpus import Channel
from emolet.errors import InputError

# Channels are equal if they differ by less than this part of the peak, as dither and lossy codecs make them.
CHANNEL_TOLERANCE = 0.01
# Below this correlation, two channels are of opposite phase. Those of two speakers have about 0.
OPPOSITE_CORRELATION = -0.3
# A stretch is cancelled if the mix keeps less than this part of its energy, and a mix is given up if such
# stretches hold more than this part of the recording's.
_CANCELLED = 0.05
# Samples in a stretch. Pieces that are multiples of it give the same weights as the whole recording.
STRETCH = 1 << 15


def one_channel(frames: np.ndarray, channel: Channel | None, path: Path | str) -> np.ndarray:
    """The chosen channel of `frames[samples, channels]`. Errors call the audio `path`."""
    return combine(frames, channel_weights([frames], frames.shape[1], channel, path))


def channel_weights(
    pieces: Iterable[np.ndarray], channels: int, channel: Channel | None, path: Path | str
) -> np.ndarray:
    """1, -1 or 0 for each channel, from all `pieces` of a recording. They are read only if needed."""
    if channel == "mix" and channels > 1:
        return _mix_weights(pieces)
    if channel is None and channels > 1 and _differ(pieces):
        raise InputError(
            f"{path} has {channels} channels that differ; choose left, right, mix or a number from 0, "
            "with --channel, the corpus's `channel` key or a `channel` column"
        )
    number = 0 if channel is None or channel == "mix" else channel
    if not 0 <= number < channels:
        raise InputError(f"{path} has no channel {number}: it has {channels}, counted from 0")
    return (np.arange(channels) == number).astype(np.float32)


def combine(frames: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """One channel of `frames[samples, channels]`, or the mean of all with their signs."""
    if np.count_nonzero(weights) == 1:
        return np.ascontiguousarray(frames[:, weights.argmax()])
    return (frames * weights).mean(axis=1)


def _differ(pieces: Iterable[np.ndarray]) -> bool:
    difference = peak = 0.0
    for piece in pieces:
        rows = np.ascontiguousarray(piece.T)  # NumPy is slow along a short last axis.
        difference, peak = max(difference, np.ptp(rows, axis=0).max()), max(peak, np.abs(rows).max())
    return difference > CHANNEL_TOLERANCE * peak


def _mix_weights(pieces: Iterable[np.ndarray]) -> np.ndarray:
    """Each channel is turned over if it opposes the earlier channel that is most like it."""
    stretches = np.array(
        [_covariance(piece[at : at + STRETCH]) for piece in pieces for at in range(0, len(piece), STRETCH)]
    )
    total = stretches.sum(axis=0)
    levels = np.sqrt(total.diagonal())
    correlations = total / np.maximum(np.outer(levels, levels), np.finfo(float).tiny)
    signs = np.ones(len(total), np.float32)
    for channel in range(1, len(signs)):
        earlier = correlations[channel, :channel] * signs[:channel]
        if earlier[np.abs(earlier).argmax()] < OPPOSITE_CORRELATION:
            signs[channel] = -1
    # If the phase changes within the recording, any signs cancel a part of it, and one channel does not.
    energies = stretches.trace(axis1=1, axis2=2)
    cancelled = stretches @ signs @ signs < _CANCELLED * energies
    if energies[cancelled].sum() > _CANCELLED * energies.sum():
        return (np.arange(len(signs)) == levels.argmax()).astype(np.float32)
    return signs


def _covariance(stretch: np.ndarray) -> np.ndarray:
    rows = np.array(stretch.T, np.float64, order="C")
    rows -= rows.mean(axis=1, keepdims=True)
    return rows @ rows.T
