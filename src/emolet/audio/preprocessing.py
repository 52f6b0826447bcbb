"""Resampling a clip, cutting it to its speech, and setting its level."""

from typing import NamedTuple

import numpy as np
from pydantic import Field

from emolet.audio.bandwidth import TELEPHONE_RATE, resample, through_telephone
from emolet.config.settings import Settings

# Three steps of 16-bit audio: whatever stays below this is dither, not sound.
SILENCE = 1e-4

# The root mean square of prepared speech, whose peak is then near 1.
SPEECH_LEVEL = 0.1

TRIM_FRAME_SECONDS = 0.02
TRIM_DEPTH_DB = 40
TRIM_MARGIN_SECONDS = 0.1


class Preprocessing(Settings):
    """All that `prepare` does to a clip. Model files store it.

    With `speech`, a clip is cut to its speech, whose power sets the level. A model that trained on whole
    clips of speech has a `usual_pause` instead: the seconds that a clip may have at an end and stay whole.
    """

    sample_rate: int = Field(16_000, gt=0)
    trim_silence: bool = False
    telephone: bool = False
    speech: bool = False
    usual_pause: float | None = Field(None, gt=0)


class Prepared(NamedTuple):
    """If the detector was asked and found nothing, the `wave` is the whole clip and `lacks_speech`."""

    wave: np.ndarray
    lacks_speech: bool


def prepare(wave: np.ndarray, rate: int, preprocessing: Preprocessing) -> np.ndarray:
    """A mono waveform as models see it: at their rate and level, without offset, clicks or long pauses.

    Args:
        waveform: `[samples]`, with a full scale of 1.
        rate: its sample rate in Hz.
        preprocessing: what to do, usually as a model file or a corpus stores it.

    Returns:
        float32 `[samples]` at `preprocessing.sample_rate`.

    Example:
        >>> prepare(*read_audio("clip.wav"), Preprocessing(speech=True))
    """
    return prepare_clip(wave, rate, preprocessing).wave


def prepare_clip(wave: np.ndarray, rate: int, preprocessing: Preprocessing, whole: bool = False) -> Prepared:
    """As `prepare`, and also whether the clip lacks speech.

    With `whole` nothing is cut out, so that times stay those of the recording.
    """
    wave = np.asarray(wave, dtype=np.float32)
    detects = preprocessing.speech or preprocessing.usual_pause is not None
    if detects:
        from emolet.audio.speech import isolate_speech, strip_silence  # Other corpora need no torch.
    if preprocessing.speech and not whole:
        wave = strip_silence(wave, rate)
    wave = wave - _offset(wave)
    if preprocessing.trim_silence and not whole:
        wave = _trim(wave, rate)
    if preprocessing.telephone:
        wave, rate = through_telephone(resample(wave, rate, TELEPHONE_RATE)), TELEPHONE_RATE
    wave = resample(wave, rate, preprocessing.sample_rate)
    if not detects:
        return Prepared(levelled(wave, preprocessing), False)
    wave, kept, found = isolate_speech(wave, preprocessing.sample_rate, preprocessing.usual_pause)
    speech = wave[kept]
    offset = _offset(speech)
    speech = speech - offset
    heard = wave - offset if whole else speech
    return Prepared(heard / _scale(speech, preprocessing), not found)


def levelled(wave: np.ndarray, preprocessing: Preprocessing) -> np.ndarray:
    """`wave[samples]` with the power of prepared speech, or else with a peak of 1. Silence stays quiet."""
    return wave / _scale(wave, preprocessing)


def _scale(wave: np.ndarray, preprocessing: Preprocessing) -> np.float32:
    scale = wave.std() / SPEECH_LEVEL if preprocessing.speech else np.abs(wave).max()
    return np.float32(max(scale, SILENCE))


def _offset(wave: np.ndarray) -> np.float32:
    return np.float32(wave.mean(dtype=np.float64))


def is_silent(wave: np.ndarray) -> bool:
    """Whether `wave[samples]`, with a full scale of 1, is empty or holds no more than dither."""
    return not len(wave) or bool(np.ptp(wave) < SILENCE)


def _trim(wave: np.ndarray, rate: int) -> np.ndarray:
    """Cut the ends that are far below the loudest frame, but for a margin that keeps soft onsets."""
    frame = max(1, round(TRIM_FRAME_SECONDS * rate))
    energy = np.add.reduceat(np.square(wave, dtype=np.float64), np.arange(0, len(wave), frame))
    loud = np.flatnonzero(energy >= energy.max() * 10 ** (-TRIM_DEPTH_DB / 10))
    margin = round(TRIM_MARGIN_SECONDS * rate)
    return wave[max(0, loud[0] * frame - margin) : (loud[-1] + 1) * frame + margin]
