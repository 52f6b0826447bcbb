"""Statistics of frame-level tracks over equal parts of a clip."""

import numpy as np

from emolet.descriptors.frames import HOP, RATE

STATISTICS = ("mean", "std", "delta", "min", "max", "range", "slope")
# The spread in time of ten frames in a row: the slope of so many is halved, and that of fifty is within 1%.
_LEVELLING = 82.5


def segment_starts(length: int, segments: int) -> np.ndarray:
    """For `reduceat`. With more segments than items, a segment that would be empty repeats the next item."""
    return np.arange(segments) * length // segments


def segment_statistics(tracks: np.ndarray, segments: int, neutral: np.ndarray) -> np.ndarray:
    """`[STATISTICS, tracks, S]` of `tracks[tracks, T]`, in which NaN marks frames that do not count.

    `delta` is the mean absolute change from one frame to the next, and `slope` the trend over a second.
    Where no frame counts, a track is taken to rest at its mean over the clip, or else at its `neutral` value.
    """
    starts = segment_starts(tracks.shape[1], segments)

    def sums(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, starts, 1, np.float64)

    counted = ~np.isnan(tracks)
    values, counts = np.where(counted, tracks, 0), sums(counted)
    empty, totals, divisor = counts == 0, sums(values), np.maximum(counts, 1)
    overall = counts.sum(1)
    resting = np.where(overall > 0, totals.sum(1) / np.maximum(overall, 1), neutral)[:, None]
    mean = totals / divisor
    deviation = np.sqrt(np.maximum(sums(values * values) / divisor - mean * mean, 0))

    changes = np.abs(np.diff(tracks, prepend=np.nan))
    delta = sums(np.fmax(changes, 0)) / np.maximum(sums(~np.isnan(changes)), 1)
    lowest = np.where(empty, resting, np.fmin.reduceat(tracks, starts, 1))
    highest = np.where(empty, resting, np.fmax.reduceat(tracks, starts, 1))

    frame = np.arange(tracks.shape[1], dtype=np.float64)
    middle = sums(counted * frame) / divisor
    spread = sums(counted * frame**2) - counts * middle**2
    # Through a handful of frames a line can be as steep as it likes, so those are drawn towards level.
    slope = (sums(values * frame) - totals * middle) / (spread + _LEVELLING) * RATE / HOP
    return np.stack(
        [np.where(empty, resting, mean), deviation, delta, lowest, highest, highest - lowest, slope]
    )
