"""TED-LIUM 3 (Hernandez et al., 2018): 2,351 talks, cut into sentences, with no labels.

A line of `stm/<talk>.stm` is talk, channel, speaker, start, end, tag and text; the audio lies beside `stm/`.
Its speakers are named after talks, such as `AlGore_2006` and `AlGore_2009`. Here the year is dropped, so
that one person's talks stay together. `legacy/dev` and `legacy/test` are its validation and test sets.
"""

import math
import re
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
        listing.recordings += [
            Recording(audio, speaker=speaker, start=start, end=end, part=part)
            for start, end in _spans(transcript)
        ]
    return listing


def _spans(transcript: Path) -> list[tuple[float, float]]:
    spans = []
    for place, (*_, start, end, _, text) in read_list(transcript, None, 7, optional=1, comment=";;"):
        try:
            span = float(start), float(end)
        except ValueError:
            span = math.nan, math.nan
        if not all(map(math.isfinite, span)):
            raise InputError(f"{place}: {start!r} and {end!r} are not a start and an end in seconds")
        if text.lower() != GAP:
            spans.append(span)
    return spans
