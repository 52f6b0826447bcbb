"""LibriSpeech (Panayotov et al., 2015): English audiobooks, with no labels. A copy may hold any subsets.

Files are `<subset>/<speaker>/<chapter>/<speaker>-<chapter>-<number>.flac`, and a subset's name, such as
`dev-clean`, begins with its part.
"""

from pathlib import Path

from emolet.config.corpus import CorpusSettings
from emolet.corpora.files import list_by_name
from emolet.corpora.recording import PARTS, Listing, Recording


def read(settings: CorpusSettings, root: Path) -> Listing:
    return list_by_name(root, r"\d+-\d+-\d+", _describe, example="84-121123-0000.flac", expected=None)


def _describe(file: Path) -> Recording:
    subset = "".join(file.parts[-4:-3])
    return Recording(
        file, speaker=file.name.partition("-")[0], part=PARTS.get(subset.partition("-")[0], "train")
    )
