"""One clip as the descriptors see it, for the figures of wavelets, formants, pitch and voice activity.

The table may be published, so it holds no sample, no wavelet coefficient in its place and no phase.
"""

from typing import Any

import numpy as np
import pandas as pd

from emolet.config.measures import DescriptorTracksSettings
from emolet.descriptors import activity, wavelets
from emolet.descriptors.formants import formant_ceiling
from emolet.descriptors.frames import FREQUENCIES, HOP, RATE, decibels, magnitudes, segment_starts
from emolet.descriptors.tracks import measure_tracks, standard_wave
from emolet.measures.trained_cell import TrainedCell

LONGEST_SECONDS = 4
_LEAD_FRAMES = 20
_SAMPLES_PER_COLUMN = 2 * HOP
# A tile of the spectrogram is 125 Hz by 40 ms, and has one of 16 levels.
_TILE_BINS, _TILE_FRAMES = 8, 4
_LEVEL_DB, _DEPTH_DB = 4, 60


def descriptor_tracks(cell: TrainedCell, settings: DescriptorTracksSettings) -> pd.DataFrame:
    """One row, on the training clip of median length."""
    clips = cell.clips
    training = cell.split["clip_id"][cell.split["part"] == "train"]
    rows = cell.shown_clips(clips.manifest[clips.manifest["clip_id"].isin(training)]).sort_values(
        ["samples", "clip_id"]
    )
    clip = rows.iloc[len(rows) // 2]
    wave = clips.audio[clip["offset"] : clip["offset"] + clip["samples"]]
    row = {"clip_id": clip["clip_id"], "label": clip["label"], **track_summary(wave, clips.sample_rate)}
    return pd.DataFrame([row])


def track_summary(wave: np.ndarray, rate: int) -> dict[str, Any]:
    """What the figures show of the first `LONGEST_SECONDS` of sound. Silence is marked, not removed."""
    wave = standard_wave(wave, rate)
    start = HOP * max(0, int(activity.near_sound(activity.energy(wave)).argmax()) - _LEAD_FRAMES)
    wave = wave[start : start + LONGEST_SECONDS * RATE]
    tracks, signals = measure_tracks(wave, rate), [wave, *wavelets.decompose(wave)]
    outlines = [_outline(signal, max(1, len(wave) // _SAMPLES_PER_COLUMN)) for signal in signals]
    levels = _tiles(wave, formant_ceiling(rate))
    return {
        "start": start / RATE,
        "seconds": len(wave) / RATE,
        "frame_seconds": HOP / RATE,
        "bands": ["signal", *wavelets.BANDS],
        "band_edges": [0.0, *(RATE / 2 ** np.arange(wavelets.LEVELS + 1, 0, -1))],
        "peaks": [float(np.abs(signal).max()) for signal in signals],
        "lows": [low for low, _ in outlines],
        "highs": [high for _, high in outlines],
        "spectrogram": list(levels),
        "spectrogram_top": len(levels) * _TILE_BINS * FREQUENCIES[1],
        "formants": list(_rounded(tracks.formants.T, 10)),
        "pitch": _rounded(tracks.pitch, 1),
        "energy": _rounded(tracks.energy, 0.5),
        "threshold": activity.speech_threshold(tracks.energy),
        "active": tracks.active,
        "kept": activity.near_sound(tracks.energy),
    }


def _outline(signal: np.ndarray, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and the highest value of each column, in percent of the peak."""
    percent, starts = 100 * signal / max(np.abs(signal).max(), 1e-9), segment_starts(len(signal), columns)
    low, high = np.minimum.reduceat(percent, starts), np.maximum.reduceat(percent, starts)
    return low.round().astype(np.int8), high.round().astype(np.int8)


def _tiles(wave: np.ndarray, ceiling: float) -> np.ndarray:
    """`[bands, columns]`, in dB below the loudest tile."""
    power = np.concatenate(list(magnitudes(wave))) ** 2
    bands = int(ceiling / FREQUENCIES[_TILE_BINS])
    power = power[:, : bands * _TILE_BINS].reshape(len(power), bands, _TILE_BINS).mean(2)
    starts = segment_starts(len(power), max(1, len(power) // _TILE_FRAMES))
    levels = decibels(np.add.reduceat(power, starts).T / np.diff(starts, append=len(power)))
    return _rounded(np.maximum(levels - levels.max(), -_DEPTH_DB), _LEVEL_DB).astype(np.int8)


def _rounded(values: np.ndarray, step: float) -> np.ndarray:
    return (np.round(values / step) * step).astype(np.float32)
