"""TED-LIUM 3 (Hernandez et al., 2018): 2,351 talks, cut into sentences, with no labels.

A line of `stm/<talk>.stm` is talk, channel, speaker, start, end, tag and text; the audio lies beside `stm/`.
Its speakers are named after talks, such as `AlGore_2006` and `AlGore_2009`. Here the year is dropped, so
that one person's talks stay together. `legacy/dev` and `legacy/test` are its validation and test sets.
"""

import math
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

from emolet.config.corpus import CorpusSettings
from emolet.corpora.builtin import HOUR, LARGE_CORPUS_DEFAULTS, Corpus
from emolet.corpora.files import files_by_name, read_list, visible_files
from emolet.corpora.recording import SET_NAMES, Listing, Recording
from emolet.errors import InputError

GAP = "ignore_time_segment_in_scoring"

CORPUS = Corpus(
    title="TED-LIUM 3",
    language="English",
    credit="Hernandez et al., 2018",
    licence="CC BY-NC-ND 3.0",
    seconds=452 * HOUR,
    # The classes and about the size of the dual-stream paper's Table 5.
    defaults={"clusters": 10, "max_clips": 10_000, **LARGE_CORPUS_DEFAULTS},
)


def read(settings: CorpusSettings, root: Path) -> Listing:
    transcripts: dict[str, Path] = {}
    # The release repeats its talks in two distributions. `data` comes first, and then `legacy`.
    for file in sorted(visible_files(root, r".*\.stm"), key=lambda file: (len(file.parts), file)):
        transcripts.setdefault(file.stem, file)
    if not transcripts:
        raise InputError(f"{root} holds no transcripts such as data/stm/AlGore_2006.stm")

    audio_in = cache(lambda folder: files_by_name(folder, ".*"))
    listing = Listing()
    for talk, transcript in transcripts.items():
        folder = root if transcript.parent == root else transcript.parent.parent
        audio = audio_in(folder).get(talk, folder / "sph" / f"{talk}.sph")
        speaker, part = re.split(r"_\d{4}", talk)[0], SET_NAMES.get(folder.name, "train")
        for place, (*_, first, last, _, text) in read_list(transcript, None, 7, optional=1, comment=";;"):
            start, end = _span(first, last, place)
            if text.lower() != GAP:
                listing.recordings.append(Recording(audio, speaker=speaker, start=start, end=end, part=part))
    return listing


def _span(start: str, end: str, place: str) -> tuple[float, float]:
    with suppress(ValueError):
        if math.isfinite(float(start)) and math.isfinite(float(end)):
            return float(start), float(end)
    raise InputError(f"{place}: {start!r} and {end!r} are not a start and an end in seconds")
