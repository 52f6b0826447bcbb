"""Opening every clip of a corpus, to learn what it holds and to find all bad files at once."""

import hashlib
from collections import defaultdict
from typing import BinaryIO

import numpy as np
import pandas as pd
from tqdm import tqdm

from emolet.audio.bandwidth import TELEPHONE_RATE, bandwidth
from emolet.audio.decoding import read_audio
from emolet.audio.preprocessing import Preprocessing, is_silent
from emolet.config.corpus import CorpusSettings
from emolet.corpora.recording import Listing, Recording
from emolet.corpora.ties import linked_groups, tie
from emolet.errors import InputError

MAX_CLIP_SECONDS = 60
# A corpus's bandwidth is the median over about this many clips.
BANDWIDTH_CLIPS = 200
# Audio that was once at 8 kHz measures less than this, whatever its rate is now.
NARROW_HZ = 4200

_LISTED = ("clip_id", "label", "file", "start", "end", "part", "fold", "language", "place")


def survey_clips(listing: Listing, spool: BinaryIO | None = None) -> tuple[pd.DataFrame, list[str]]:
    """One row a recording, in order, and an error for each that cannot be used. Those have no `rate`.

    `spool` gets the decoded float32 waves, end to end, so that nobody need decode them again. A wave
    has `frames` samples, after the first `spooled`.
    """
    recordings, errors = listing.recordings, []
    measured: list[tuple[float, int, float, str]] = []
    for index, recording in enumerate(tqdm(recordings, "Checking", unit=" clips", delay=2, disable=None)):
        try:
            wave, rate = decode(listing, recording)
        except InputError as error:
            errors.append(str(error) if recording.row is None else f"row {recording.row}: {error}")
            measured.append((np.nan, 0, np.nan, ""))
            continue
        if spool:
            spool.write(wave.tobytes())
        width = np.nan if index % max(1, len(recordings) // BANDWIDTH_CLIPS) else bandwidth(wave, rate)
        # Of the samples, not the file, so that twins are found across tags and lossless formats.
        measured.append((rate, len(wave), width, hashlib.sha256(wave.tobytes()).hexdigest()))

    clips = pd.DataFrame({key: [getattr(recording, key) for recording in recordings] for key in _LISTED})
    clips = clips.astype({"file": str, "start": float, "end": float})
    clips["channel"] = [
        "" if recording.channel is None else str(recording.channel) for recording in recordings
    ]
    clips = clips.join(pd.DataFrame(measured, columns=["rate", "frames", "bandwidth", "digest"]))
    clips["seconds"] = clips["frames"] / clips["rate"]
    clips["spooled"] = clips["frames"].cumsum() - clips["frames"]
    _add_ties(clips, recordings)
    return clips, errors


def decode(listing: Listing, recording: Recording) -> tuple[np.ndarray, int]:
    """A recording's mono float32 wave, and its rate."""
    if listing.load_array:
        array, rate = listing.load_array(recording)
        wave = _as_wave(np.asarray(array), recording.place)
    else:
        wave, rate = read_audio(
            recording.file, recording.channel, recording.start, recording.end, MAX_CLIP_SECONDS
        )
    if is_silent(wave):
        span = "" if recording.end is None else f" from {recording.start:g} to {recording.end:g} s"
        raise InputError(f"{recording.file if recording.item is None else recording.place} is silent{span}")
    return wave, rate


def _as_wave(array: np.ndarray, place: str) -> np.ndarray:
    """An array tells no full scale by which to judge silence, so it gets a peak of 1."""
    if array.ndim != 1 or not array.size or array.dtype.kind not in "fiu" or not np.isfinite(array).all():
        raise InputError(f"{place} is not one row of finite numbers")
    wave = array.astype(np.float64)
    return (wave / (np.abs(wave).max() or 1)).astype(np.float32)


def _add_ties(clips: pd.DataFrame, recordings: list[Recording]) -> None:
    """Name each clip's set of twins, and widen its group to all that shares a speaker or a group with it."""
    clips["speaker"] = [recording.speaker or recording.group for recording in recordings]
    clips["twin"] = tie(clips["clip_id"].tolist(), clips["digest"].tolist(), _overlaps(recordings))
    clips["group"] = linked_groups(recordings)


def _overlaps(recordings: list[Recording]) -> list[str]:
    """For each clip, the first of the spans that overlap it in a row, of one file, channel and speaker."""
    tracks = defaultdict(list)
    for recording in recordings:
        voice = recording.speaker or recording.group
        tracks[recording.file, recording.item, recording.channel, voice].append(recording)
    leaders = {}
    for spans in tracks.values():
        leader, reach = "", 0.0
        for span in sorted(spans, key=lambda span: span.start or 0):
            if (span.start or 0) >= reach:
                leader = span.clip_id
            leaders[span.clip_id] = leader
            reach = max(reach, span.end or np.inf)
    return [leaders[recording.clip_id] for recording in recordings]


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
