"""Resampling, trimming and normalising a clip."""

import numpy as np
import soxr
from pydantic import Field

from emolet.config.settings import Settings
from emolet.corpora.audio.telephone import TELEPHONE_RATE, through_telephone

# Three steps of 16-bit audio: whatever stays below this is dither, not sound.
SILENCE = 1e-4

TRIM_FRAME_SECONDS = 0.02
TRIM_DEPTH_DB = 40
TRIM_MARGIN_SECONDS = 0.1


class Preprocessing(Settings):
    """All that `prepare` does to a clip. Model files store it."""

    sample_rate: int = Field(16_000, gt=0)
    trim_silence: bool = False
    telephone: bool = False


def prepare(wave: np.ndarray, rate: int, preprocessing: Preprocessing) -> np.ndarray:
    """A mono wave as models see it: at their rate, without offset, with a peak of 1 unless it is silent."""
    wave = np.asarray(wave, dtype=np.float32)
    wave = wave - np.float32(wave.mean(dtype=np.float64))
    if preprocessing.trim_silence:
        wave = _trim(wave, rate)
    if preprocessing.telephone:
        wave, rate = through_telephone(_resample(wave, rate, TELEPHONE_RATE)), TELEPHONE_RATE
    wave = _resample(wave, rate, preprocessing.sample_rate)
    return wave / max(np.abs(wave).max(), np.float32(SILENCE))


def is_silent(wave: np.ndarray) -> bool:
    return not len(wave) or bool(np.ptp(wave) < SILENCE)


def _resample(wave: np.ndarray, rate: int, new_rate: int) -> np.ndarray:
    if rate == new_rate:
        return wave
    # The padding leaves even the shortest clip one sample.
    return soxr.resample(np.pad(wave, (0, max(0, int(rate // new_rate) + 1 - len(wave)))), rate, new_rate)


def _trim(wave: np.ndarray, rate: int) -> np.ndarray:
    """Cut the ends that are far below the loudest frame, but for a margin that keeps soft onsets."""
    frame = max(1, round(TRIM_FRAME_SECONDS * rate))
    energy = np.add.reduceat(np.square(wave, dtype=np.float64), np.arange(0, len(wave), frame))
    loud = np.flatnonzero(energy >= energy.max() * 10 ** (-TRIM_DEPTH_DB / 10))
    margin = round(TRIM_MARGIN_SECONDS * rate)
    return wave[max(0, loud[0] * frame - margin) : (loud[-1] + 1) * frame + margin]
