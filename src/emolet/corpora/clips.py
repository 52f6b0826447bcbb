"""The clip store: a whole corpus, checked and prepared once, in a file that jobs map into memory."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import tqdm

from emolet.atomic import atomic_path, write_json, write_text
from emolet.config.corpus import CorpusSettings
from emolet.corpora.audio import Preprocessing, bandwidth, prepare
from emolet.corpora.audio.telephone import TELEPHONE_RATE
from emolet.corpora.check import check_corpus
from emolet.corpora.listing import local_root
from emolet.corpora.recording import Recording
from emolet.corpora.survey import is_sampled, natural_rate, read_recording
from emolet.errors import InputError

FORMAT = 1
_SAMPLE = "<f4"
_COLUMNS = ["clip_id", "speaker", "label", "file", "start", "end", "channel", "group", "twin", "part", "fold"]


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
    # A corpus that is neither local nor downloaded is synthesised, beside its store.
    report = check_corpus(settings, local_root(settings) or downloaded or folder / "recordings")
    write_text(folder / "check.txt", f"{report}\n")
    if report.errors:
        raise InputError(f"the corpus cannot be used as it is:\n{report.problems()}")
    if report.warnings:
        print(report.problems(), file=sys.stderr)

    preprocessing = Preprocessing(
        sample_rate=settings.sample_rate
        or (TELEPHONE_RATE if settings.telephone else natural_rate(report.clips)),
        trim_silence=bool(settings.trim_silence),
        telephone=settings.telephone,
    )
    samples, width = _write_audio(report.recordings, preprocessing, folder / "audio.f32")
    manifest = report.clips[_COLUMNS].assign(offset=np.cumsum(samples) - samples, samples=samples)
    with atomic_path(folder / "manifest.parquet") as partial:
        manifest.to_parquet(partial, index=False)
    description = {"format": FORMAT, "preprocessing": preprocessing.model_dump(), "bandwidth": width}
    write_json(folder / "clips.json", description)


def _write_audio(
    recordings: list[Recording], preprocessing: Preprocessing, path: Path
) -> tuple[np.ndarray, float]:
    """Write the clips end to end, one in memory at a time. Return their lengths and median bandwidth."""
    samples, widths = [], []
    with atomic_path(path) as partial, partial.open("wb") as store:
        for index, recording in enumerate(
            tqdm(recordings, "Preparing", unit=" clips", delay=2, disable=None)
        ):
            original, rate = read_recording(recording)
            wave = prepare(original, rate, preprocessing)
            store.write(wave.astype(_SAMPLE).tobytes())
            samples.append(len(wave))
            if is_sampled(index, len(recordings)):
                widths.append(bandwidth(original, rate))
    return np.array(samples, dtype=np.int64), float(np.median(widths))
