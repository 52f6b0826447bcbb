"""Opening every clip of a corpus, to learn what its audio is like and to find all bad files at once."""

import hashlib
from typing import BinaryIO

import numpy as np
import pandas as pd

from emolet.audio.bandwidth import TELEPHONE_RATE, bandwidth
from emolet.audio.decoding import read_audio
from emolet.audio.preprocessing import Preprocessing, is_silent
from emolet.config.corpus import CorpusSettings
from emolet.corpora.recording import Listing, Recording
from emolet.errors import InputError
from emolet.progress_bar import progress_bar

MAX_CLIP_SECONDS = 60
# A corpus's bandwidth is the median over about this many clips.
BANDWIDTH_CLIPS = 200
# Audio that was once at 8 kHz measures less than this, whatever its rate is now.
NARROW_HZ = 4200


def survey_audio(listing: Listing, spool: BinaryIO | None = None) -> pd.DataFrame:
    """One row a recording, in order. One that cannot be used has an `error`, and no `rate`.

    `spool` gets the decoded float32 waveforms end to end, each of `frames` samples.
    """
    recordings = listing.recordings
    rows: list[tuple[str, float, int, float, str, str]] = []
    for index, recording in enumerate(progress_bar("Checking", recordings)):
        try:
            wave, rate = decode(listing, recording)
        except InputError as error:
            rows.append((recording.clip_id, np.nan, 0, np.nan, "", str(error)))
            continue
        if spool:
            spool.write(wave.tobytes())
        width = np.nan if index % max(1, len(recordings) // BANDWIDTH_CLIPS) else bandwidth(wave, rate)
        # Of the samples, not the file, so that duplicates are found across tags and lossless formats.
        digest = hashlib.sha256(wave.tobytes()).hexdigest()
        rows.append((recording.clip_id, rate, len(wave), width, digest, ""))
    return pd.DataFrame(rows, columns=["clip_id", "rate", "frames", "bandwidth", "digest", "error"])


def decode(listing: Listing, recording: Recording) -> tuple[np.ndarray, int]:
    """A recording's mono float32 waveform, and its rate."""
    if listing.load_array:
        array, rate = listing.load_array(recording)
        wave = _as_wave(np.asarray(array), recording.place)
    else:
        span = recording.start, recording.end
        wave, rate = read_audio(recording.file, recording.channel, *span, MAX_CLIP_SECONDS)
    if is_silent(wave):
        when = "" if recording.end is None else f" from {recording.start:g} to {recording.end:g} s"
        raise InputError(f"{recording.file if recording.item is None else recording.place} is silent{when}")
    return wave, rate


def _as_wave(array: np.ndarray, place: str) -> np.ndarray:
    """An array tells no full scale by which to judge silence, so it gets a peak of 1."""
    if array.ndim != 1 or not array.size or array.dtype.kind not in "fiu" or not np.isfinite(array).all():
        raise InputError(f"{place} is not one row of finite numbers")
    wave = array.astype(np.float64)
    return (wave / (np.abs(wave).max() or 1)).astype(np.float32)


def choose_preprocessing(settings: CorpusSettings, clips: pd.DataFrame) -> Preprocessing:
    return Preprocessing(
        sample_rate=settings.sample_rate or (TELEPHONE_RATE if settings.telephone else natural_rate(clips)),
        trim_silence=bool(settings.trim_silence) and settings.speech is False,
        telephone=settings.telephone,
        speech=settings.speech is not False,
    )


def natural_rate(clips: pd.DataFrame) -> int:
    """16 kHz, unless the audio is narrower.

    Of mixed rates the lowest decides: otherwise a model could tell the classes by their empty bands.
    """
    if clips["bandwidth"].median() <= NARROW_HZ:
        return 8000
    return int(np.clip(clips["rate"].min(), 8000, 16_000))
