"""The clip store: a whole corpus, checked and prepared once, in a file that jobs map into memory."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

import numpy as np
import pandas as pd
from tqdm import tqdm

from emolet.atomic import atomic_path, write_json, write_text
from emolet.audio.preprocessing import Preprocessing, prepare_clip
from emolet.config.corpus import CorpusSettings
from emolet.corpora.check import check_corpus
from emolet.corpora.listing import local_root
from emolet.corpora.survey import choose_preprocessing
from emolet.errors import InputError

FORMAT = 1
_SAMPLE = "<f4"
# A corpus is speech if the detector finds some in most of about this many clips.
_SPEECH_CLIPS = 40
_COLUMNS = [
    *("clip_id", "speaker", "label", "file", "start", "end", "channel"),
    *("group", "twin", "part", "fold", "language"),
]


class Clips:
    """A store that `build_clips` wrote. A clip is `audio[offset : offset + samples]` of its manifest row."""

    def __init__(self, folder: Path) -> None:
        description = json.loads((folder / "clips.json").read_text(encoding="utf-8"))
        if description["format"] != FORMAT:
            raise InputError(f"{folder} has clips in format {description['format']}, not {FORMAT}; delete it")
        self.preprocessing = Preprocessing.model_validate(description["preprocessing"])
        self.sample_rate = self.preprocessing.sample_rate
        self.bandwidth: float = description["bandwidth"]  # Hz, the median over the original recordings
        self.manifest = pd.read_parquet(folder / "manifest.parquet")
        self.audio = np.memmap(folder / "audio.f32", dtype=_SAMPLE, mode="r")


def build_clips(settings: CorpusSettings, downloaded: Path | None, folder: Path) -> None:
    """Check the corpus, and write its store into `folder`. `clips.json` comes last and marks it complete."""
    (folder / "clips.json").unlink(missing_ok=True)
    folder.mkdir(parents=True, exist_ok=True)
    # The rate to prepare at is known only after the last clip, so the decoded ones wait on disk.
    with TemporaryFile(dir=folder) as spool:
        # A corpus that is neither local nor downloaded is synthesised, beside its store.
        report = check_corpus(settings, local_root(settings) or downloaded or folder / "recordings", spool)
        preprocessing = report.preprocessing
        if report.errors or preprocessing is None:
            write_text(folder / "check.txt", f"{report}\n")
            raise InputError(f"the corpus cannot be used as it is:\n{report.problems()}")
        if settings.speech is None and not _is_speech(report.clips, spool, preprocessing):
            preprocessing = choose_preprocessing(settings.model_copy(update={"speech": False}), report.clips)
            report.warnings.append(
                "most clips seem to hold no speech, so models hear them whole. Say so with the corpus's key "
                "`speech: false`, which also leaves noise, echo and telephone lines out of training"
            )
        write_text(folder / "check.txt", f"{report}\n")
        if report.warnings:
            print(report.problems(), file=sys.stderr)

        samples, lacking = _write_audio(report.clips, spool, preprocessing, folder / "audio.f32")
    manifest = report.clips[_COLUMNS].assign(
        clustered=bool(settings.clusters),
        offset=np.cumsum(samples) - samples,
        samples=samples,
        lacks_speech=lacking,
    )
    with atomic_path(folder / "manifest.parquet") as partial:
        manifest.to_parquet(partial, index=False)
    width = float(report.clips["bandwidth"].median())
    write_json(
        folder / "clips.json",
        {"format": FORMAT, "preprocessing": preprocessing.model_dump(), "bandwidth": width},
    )


def _spooled(clips: pd.DataFrame, spool: BinaryIO) -> Iterator[tuple[np.ndarray, int]]:
    for rate, spooled, frames in clips[["rate", "spooled", "frames"]].to_numpy(np.int64).tolist():
        spool.seek(4 * spooled)
        yield np.frombuffer(spool.read(4 * frames), np.float32), rate


def _is_speech(clips: pd.DataFrame, spool: BinaryIO, preprocessing: Preprocessing) -> bool:
    sample = clips.sort_values("clip_id")[:: max(1, len(clips) // _SPEECH_CLIPS)]
    lacking = sum(prepare_clip(*clip, preprocessing).lacks_speech for clip in _spooled(sample, spool))
    return lacking <= len(sample) / 2


def _write_audio(
    clips: pd.DataFrame, spool: BinaryIO, preprocessing: Preprocessing, path: Path
) -> tuple[np.ndarray, list[bool]]:
    """Write the clips end to end, one in memory at a time. Returns their lengths, and which lack speech."""
    samples, lacking = [], []
    with atomic_path(path) as partial, partial.open("wb") as store:
        decoded = tqdm(_spooled(clips, spool), "Preparing", len(clips), unit=" clips", delay=2, disable=None)
        for original, rate in decoded:
            wave, lacks_speech = prepare_clip(original, rate, preprocessing)
            store.write(wave.astype(_SAMPLE).tobytes())
            samples.append(len(wave))
            lacking.append(lacks_speech)
    return np.array(samples, dtype=np.int64), lacking
