"""A corpus as training reads it: its audio, prepared once into one file, and apart from that its labels."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

import numpy as np
import pandas as pd

from emolet.atomic import atomic_path, write_json, write_text
from emolet.audio.preprocessing import Preprocessing, prepare_clip
from emolet.config.corpus import CorpusSettings
from emolet.corpora import AUDIO_FILE, CHECK_FILE, CLIPS_FILE, MANIFEST_FILE
from emolet.corpora.check import Report, check_surveyed, list_some_recordings, most_unusable
from emolet.corpora.listing import local_root
from emolet.corpora.long_recordings import survey_spans
from emolet.corpora.readers import UNLABELLED
from emolet.corpora.survey import choose_preprocessing, survey_audio
from emolet.errors import InputError
from emolet.progress_bar import progress_bar

_SURVEY_FILE = "survey.parquet"
_SAMPLE = "<f4"
# A corpus is speech if the detector finds some in most of about this many clips.
_SPEECH_CLIPS = 40
_COLUMNS = [
    *("clip_id", "speaker", "label", "file", "start", "end", "channel"),
    *("group", "original", "part", "fold", "language", "offset", "samples", "lacks_speech", "digest"),
]


class Clips:
    """A clip is `audio[offset : offset + samples]` of its row in `manifest`.

    Args:
        audio: the folder that `decode_audio` wrote.
        labels: the folder that `label_clips` wrote. Without it, the manifest has no labels or speakers.
    """

    def __init__(self, audio: Path, labels: Path | None = None) -> None:
        description = json.loads((audio / CLIPS_FILE).read_bytes())
        self.preprocessing = Preprocessing.model_validate(description["preprocessing"])
        self.sample_rate = self.preprocessing.sample_rate
        self.bandwidth: float = description["bandwidth"]  # Hz, the median over the original recordings
        self.audio = np.memmap(audio / AUDIO_FILE, dtype=_SAMPLE, mode="r")
        if labels:
            self.manifest = pd.read_parquet(labels / MANIFEST_FILE)
        else:
            self.manifest = pd.read_parquet(audio / _SURVEY_FILE, filters=[("error", "==", "")])


def decode_audio(settings: CorpusSettings, downloaded: Path | None, folder: Path) -> None:
    """Open every clip, and write them end to end into `folder`, as models hear them. No label has a say."""
    folder.mkdir(parents=True, exist_ok=True)
    listing = list_some_recordings(settings, _root(settings, downloaded, folder))
    # The rate to prepare at is known only after the last clip, so the decoded ones wait on disk.
    with TemporaryFile(dir=folder) as spool:
        unlabelled = settings.reader == UNLABELLED
        survey = survey_spans(settings, listing, spool) if unlabelled else survey_audio(listing, spool)
        usable = survey.assign(spooled=survey["frames"].cumsum() - survey["frames"])[survey["error"] == ""]
        if listing.errors or usable.empty or len(survey) - len(usable) > most_unusable(settings, len(survey)):
            _require_sound(check_surveyed(settings, listing, survey), folder)
        preprocessing = choose_preprocessing(settings, usable)
        if settings.speech is None and not _is_speech(usable, spool, preprocessing):
            preprocessing = choose_preprocessing(settings.model_copy(update={"speech": False}), usable)
        survey = survey.assign(samples=0, lacks_speech=False)
        samples, lacking = _write_audio(usable, spool, preprocessing, folder / AUDIO_FILE)
    survey.loc[usable.index, "samples"], survey.loc[usable.index, "lacks_speech"] = samples, lacking
    with atomic_path(folder / _SURVEY_FILE) as partial:
        survey.assign(offset=survey["samples"].cumsum() - survey["samples"]).to_parquet(partial, index=False)
    bandwidth = float(usable["bandwidth"].median())
    write_json(folder / CLIPS_FILE, {"preprocessing": preprocessing.model_dump(), "bandwidth": bandwidth})


def label_clips(settings: CorpusSettings, downloaded: Path | None, audio: Path, folder: Path) -> None:
    """Check the corpus whose clips are in `audio`, and write its manifest into `folder`."""
    listing = list_some_recordings(settings, _root(settings, downloaded, audio))
    survey, description = pd.read_parquet(audio / _SURVEY_FILE), json.loads((audio / CLIPS_FILE).read_bytes())
    if survey["clip_id"].tolist() != [recording.clip_id for recording in listing.recordings]:
        raise InputError(f"{audio} holds other clips than the corpus has now; decode it again")
    report = check_surveyed(settings, listing, survey)
    if settings.speech is None and not description["preprocessing"]["speech"]:
        report.warnings.append(
            "most clips seem to hold no speech, so models hear them whole. Say so with the corpus's key "
            "`speech: false`, which also leaves noise, echo and telephone lines out of training"
        )
    _require_sound(report, folder)
    if report.warnings:
        print(report.problems(), file=sys.stderr)
    with atomic_path(folder / MANIFEST_FILE) as partial:
        report.clips[_COLUMNS].assign(clustered=bool(settings.clusters)).to_parquet(partial, index=False)
    # Again here, since tables and reports need none of the audio's folder.
    write_json(folder / CLIPS_FILE, description)


def _root(settings: CorpusSettings, downloaded: Path | None, audio: Path) -> Path:
    """A corpus that is neither local nor downloaded is synthesised, beside its decoded audio."""
    return local_root(settings) or downloaded or audio / "recordings"


def _require_sound(report: Report, folder: Path) -> None:
    write_text(folder / CHECK_FILE, f"{report}\n")
    if report.errors:
        raise InputError(f"the corpus cannot be used as it is:\n{report.problems()}")


def _spooled(clips: pd.DataFrame, spool: BinaryIO) -> Iterator[tuple[np.ndarray, int]]:
    for rate, spooled, frames in clips[["rate", "spooled", "frames"]].to_numpy(np.int64).tolist():
        spool.seek(4 * spooled)
        yield np.frombuffer(spool.read(4 * frames), np.float32), rate


def _is_speech(clips: pd.DataFrame, spool: BinaryIO, preprocessing: Preprocessing) -> bool:
    sample = clips[:: max(1, len(clips) // _SPEECH_CLIPS)]
    lacking = sum(prepare_clip(*clip, preprocessing).lacks_speech for clip in _spooled(sample, spool))
    return lacking <= len(sample) / 2


def _write_audio(
    clips: pd.DataFrame, spool: BinaryIO, preprocessing: Preprocessing, path: Path
) -> tuple[list[int], list[bool]]:
    """Write the clips end to end, one in memory at a time. Returns their lengths, and which lack speech."""
    samples, lacking = [], []
    with atomic_path(path) as partial, partial.open("wb") as store:
        decoded = progress_bar("Preparing", _spooled(clips, spool), len(clips))
        for original, rate in decoded:
            wave, lacks_speech = prepare_clip(original, rate, preprocessing)
            store.write(wave.astype(_SAMPLE).tobytes())
            samples.append(len(wave))
            lacking.append(lacks_speech)
    return samples, lacking
