"""CSS10 (Park and Mulc, 2019): audiobooks in ten languages, one reader each, with no labels.

A language's `transcript.txt` has lines `path|text|normalised|seconds`, and a copy may hold any languages.
The language is its reader, so the `speaker` protocol tests on languages that training never heard.
"""

import re
from pathlib import Path

from emolet.config.corpus import CorpusSettings
from emolet.corpora.builtin import LARGE_CORPUS_DEFAULTS, Corpus
from emolet.corpora.files import files_by_name, read_list, visible_files
from emolet.corpora.recording import Listing, Recording
from emolet.errors import InputError

LANGUAGES = {
    "de": "German",
    "el": "Greek",
    "es": "Spanish",
    "fi": "Finnish",
    "fr": "French",
    "hu": "Hungarian",
    "ja": "Japanese",
    "nl": "Dutch",
    "ru": "Russian",
    "zh": "Chinese",
}

CORPUS = Corpus(
    title="CSS10",
    language="ten languages",
    credit="Park and Mulc, 2019",
    licence="see each set on Kaggle",
    speakers=len(LANGUAGES),
    # The classes and about the size of the dual-stream paper's Table 5.
    defaults={"clusters": 8, "max_clips": 10_000, **LARGE_CORPUS_DEFAULTS},
)


def read(settings: CorpusSettings, root: Path) -> Listing:
    # Some sets hold their files twice; the copy that is nearest to `root` counts.
    transcripts: dict[str, Path] = {}
    for file in sorted(visible_files(root, r"transcript\.txt"), key=lambda file: (len(file.parts), file)):
        transcripts.setdefault(_language(file), file)
    if not transcripts:
        raise InputError(f"{root} holds no transcript such as de/transcript.txt")

    listing = Listing()
    for code, transcript in transcripts.items():
        audio = files_by_name(transcript.parent, ".*", nested=True)
        for _, (name,) in read_list(transcript, "|", 1):
            file = audio.get(name.removesuffix(".wav")) or transcript.parent / name
            listing.recordings.append(Recording(file, speaker=code, language=LANGUAGES[code]))
    return listing


def _language(transcript: Path) -> str:
    """Told by the folder's name, such as `de` or `german-single-speaker-speech-dataset`."""
    words = re.split("[^a-z]+", transcript.absolute().parent.name.lower())
    codes = [code for code, name in LANGUAGES.items() if code in words or name.lower() in words]
    if len(codes) != 1:
        raise InputError(
            f"the folder of {transcript} does not tell its language; name it as one of {', '.join(LANGUAGES)}"
        )
    return codes[0]
