"""Opening every clip of a corpus, to learn what it holds and to find all bad files at once."""

import hashlib
from collections import defaultdict
from typing import BinaryIO

import numpy as np
import pandas as pd
from tqdm import tqdm

from emolet.corpora.audio import bandwidth, read_audio
from emolet.corpora.audio.preprocessing import is_silent
from emolet.corpora.labels import fold
from emolet.corpora.recording import Recording
from emolet.corpora.ties import tie
from emolet.errors import InputError

MAX_CLIP_SECONDS = 60
# A corpus's bandwidth is the median over about this many clips.
BANDWIDTH_CLIPS = 200
# Audio that was once at 8 kHz measures less than this, whatever its rate is now.
NARROW_HZ = 4200

_LISTED = ("clip_id", "speaker", "label", "file", "start", "end", "channel", "group", "part", "fold", "place")


def survey_clips(
    recordings: list[Recording], spool: BinaryIO | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """One row a recording, in order, and an error for each that cannot be used. Those have no `rate`.

    `spool` gets the decoded float32 waves, end to end, so that nobody need decode them again.
    """
    errors = []
    measured: list[tuple[float, float, float, str]] = []
    for index, recording in enumerate(tqdm(recordings, "Checking", unit=" clips", delay=2, disable=None)):
        try:
            measured.append(
                _measure(recording, index % max(1, len(recordings) // BANDWIDTH_CLIPS) == 0, spool)
            )
        except InputError as error:
            errors.append(str(error) if recording.row is None else f"row {recording.row}: {error}")
            measured.append((np.nan, np.nan, np.nan, ""))

    clips = pd.DataFrame({key: [getattr(recording, key) for recording in recordings] for key in _LISTED})
    clips = clips.astype({"file": str, "start": float, "end": float})
    clips["channel"] = [
        "" if recording.channel is None else str(recording.channel) for recording in recordings
    ]
    clips = clips.join(pd.DataFrame(measured, columns=["rate", "seconds", "bandwidth", "digest"]))
    _add_ties(clips, recordings)
    return clips, errors


def _measure(
    recording: Recording, with_bandwidth: bool, spool: BinaryIO | None
) -> tuple[float, float, float, str]:
    wave, rate = read_audio(
        recording.file, recording.channel, recording.start, recording.end, MAX_CLIP_SECONDS
    )
    if is_silent(wave):
        raise InputError(f"{recording.file} is silent")
    if spool:
        spool.write(wave.tobytes())
    # Of the samples, not the file, so that twins are found across tags and lossless formats.
    digest = hashlib.sha256(wave.tobytes()).hexdigest()
    return rate, len(wave) / rate, bandwidth(wave, rate) if with_bandwidth else np.nan, digest


def _add_ties(clips: pd.DataFrame, recordings: list[Recording]) -> None:
    """Name each clip's set of twins, and widen its group to all that shares a speaker or a group with it."""
    speakers = [recording.speaker or recording.group for recording in recordings]
    groups = [recording.group or recording.speaker for recording in recordings]
    clips["speaker"] = speakers
    clips["twin"] = tie(clips["clip_id"].tolist(), clips["digest"].tolist(), _overlaps(recordings))
    # `Anna` and `anna` keep their spelling, but are not trusted to be two people.
    clips["group"] = tie(groups, map(fold, groups), map(fold, speakers))


def _overlaps(recordings: list[Recording]) -> list[str]:
    """For each clip, the first of the spans that overlap it in a row, of one file, channel and speaker."""
    tracks = defaultdict(list)
    for recording in recordings:
        tracks[recording.file, recording.channel, recording.speaker or recording.group].append(recording)
    leaders = {}
    for spans in tracks.values():
        leader, reach = "", 0.0
        for span in sorted(spans, key=lambda span: span.start or 0):
            if (span.start or 0) >= reach:
                leader = span.clip_id
            leaders[span.clip_id] = leader
            reach = max(reach, span.end or np.inf)
    return [leaders[recording.clip_id] for recording in recordings]


def natural_rate(clips: pd.DataFrame) -> int:
    """16 kHz, unless the audio is narrower.

    Of mixed rates the lowest decides: otherwise a model could tell the classes by their empty bands.
    """
    if clips["bandwidth"].median() <= NARROW_HZ:
        return 8000
    return int(np.clip(clips["rate"].min(), 8000, 16_000))
