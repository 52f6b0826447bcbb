"""A clip as one array of named features over time segments, whatever its length."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from emolet.descriptors import wavelets
from emolet.descriptors.activity import remove_silence
from emolet.descriptors.formants import ORDER
from emolet.descriptors.frames import HOP, RATE, decibels, segment_starts
from emolet.descriptors.pitch import semitones
from emolet.descriptors.spectral import CEPSTRA, NOTES
from emolet.descriptors.tracks import Tracks, measure_tracks, standard_wave
from emolet.errors import InputError

STATISTICS = ("mean", "std", "delta", "min", "max", "range", "slope")
# The spread in time of ten frames in a row: the slope of so many is halved, and that of fifty is within 1%.
_LEVELLING = 82.5


class _TrackSet(NamedTuple):
    """Tracks that get the same statistics. `neutral` stands in for them in a clip without a voiced frame."""

    family: str
    names: Sequence[str]
    values: Callable[[Tracks], np.ndarray]
    statistics: Sequence[str]
    neutral: float | Sequence[float] = 0.0


def _numbered(name: str, first: int, count: int) -> list[str]:
    return [f"{name}_{number}" for number in range(first, first + count)]


_SPREAD = ("mean", "std", "delta")
_TRACK_SETS = (
    _TrackSet("mfcc", _numbered("mfcc", 0, CEPSTRA), lambda tracks: tracks.mfcc, _SPREAD),
    _TrackSet("lpc", _numbered("lpc", 1, ORDER), lambda tracks: tracks.lpc, ("mean", "std")),
    _TrackSet(
        "formant", _numbered("formant", 1, 3), lambda tracks: tracks.formants, _SPREAD, (500, 1500, 2500)
    ),
    _TrackSet("formant", _numbered("bandwidth", 1, 3), lambda tracks: tracks.bandwidths, ("mean",), 200),
    _TrackSet("pitch", ["pitch"], lambda tracks: semitones(tracks.pitch), STATISTICS, 30),  # 156 Hz
    _TrackSet("pitch", ["periodicity"], lambda tracks: tracks.periodicity, _SPREAD),
    _TrackSet("vad", ["active"], lambda tracks: tracks.active, ("mean", "delta")),
    _TrackSet("vad", ["voiced"], lambda tracks: ~np.isnan(tracks.pitch), ("mean", "delta")),
    _TrackSet("energy", ["energy"], lambda tracks: tracks.energy, STATISTICS),
    _TrackSet("zcr", ["zcr"], lambda tracks: tracks.zero_crossings, _SPREAD),
    _TrackSet("spectral", ["centroid"], lambda tracks: tracks.centroid, (*_SPREAD, "slope")),
    _TrackSet("spectral", ["rolloff"], lambda tracks: tracks.rolloff, (*_SPREAD, "slope")),
    _TrackSet("chroma", [f"chroma_{note}" for note in NOTES], lambda tracks: tracks.chroma, ("mean",)),
)
_TRACKS = [(group, name) for group in _TRACK_SETS for name in group.names]
_NEUTRAL = np.concatenate([np.broadcast_to(group.neutral, len(group.names)) for group in _TRACK_SETS])
_WANTED = [(kind, track) for track, (group, _) in enumerate(_TRACKS) for kind in group.statistics]
_PLACES = np.array([STATISTICS.index(kind) * len(_TRACKS) + track for kind, track in _WANTED])

# The family of each feature, in the order of the array's rows.
FEATURES: dict[str, str] = {
    **{f"wavelet_{band}_{kind}": "wavelet" for band in wavelets.BANDS for kind in wavelets.STATISTICS},
    **{f"{name}_{kind}": group.family for group, name in _TRACKS for kind in group.statistics},
    "duration": "vad",
}


def describe_clip(wave: np.ndarray, rate: int, segments: int) -> np.ndarray:
    """The features of one clip, after its silences are removed.

    Args:
        wave: one channel, `[N]`, at any level.
        rate: its sample rate in Hz, 4,000 or more.
        segments: the number of equal parts of the speech, each with its own statistics.

    Returns:
        float32 `[len(FEATURES), segments]`, all finite. `docs/methods/dual-stream.md` gives the units.

    Example:
        >>> values = dict(zip(FEATURES, describe_clip(wave, rate, segments=4)))
        >>> values["pitch_mean"]  # semitones above 27.5 Hz, in each segment
    """
    if segments < 1:
        raise InputError(f"segments must be at least 1, not {segments}")
    speech = remove_silence(standard_wave(wave, rate))
    return summarise(speech, measure_tracks(speech, rate), segments)


def summarise(speech: np.ndarray, tracks: Tracks, segments: int) -> np.ndarray:
    """`[FEATURES, segments]` of a standard waveform and its tracks."""
    bands = wavelets.wavelet_statistics(speech, segments)
    # Levels span orders of magnitude, so all but the signed mean are in dB.
    bands[:, 1:4] = decibels(bands[:, 1:4] ** 2)
    bands[:, 4] = decibels(bands[:, 4])
    rows = np.vstack([group.values(tracks).T for group in _TRACK_SETS], dtype=np.float64)
    statistics = segment_statistics(rows, segments, _NEUTRAL).reshape(-1, segments)[_PLACES]
    duration = np.full(segments, np.log2(len(speech) / RATE))
    return np.vstack([bands.reshape(-1, segments), statistics, duration], dtype=np.float32)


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
    mean = np.where(empty, resting, mean)
    return np.stack([mean, deviation, delta, lowest, highest, highest - lowest, slope])
