"""CREMA-D (Cao et al., 2014): 7,442 clips, 91 actors, six emotions, labelled as the actors intended them.

Files are `AudioWAV/<actor>_<sentence>_<emotion>_<level>.wav`. One has no sound and is left out.
"""

from pathlib import Path

from emolet.config.corpus import CorpusSettings
from emolet.corpora.builtin import HOUR, Corpus, by_gender
from emolet.corpora.files import list_by_name
from emolet.corpora.recording import Listing, Recording
from emolet.errors import InputError

EMOTIONS = {"ANG": "anger", "DIS": "disgust", "FEA": "fear", "HAP": "happy", "NEU": "neutral", "SAD": "sad"}
SOUNDLESS = "1076_MTI_SAD_XX"
CLIPS = 7441
# From the corpus's VideoDemographics.csv, less 1000.
_ACTRESSES = (
    *(2, 3, 4, 6, 7, 8, 9, 10, 12, 13, 18, 20, 21, 24, 25, 28, 29, 30, 37, 43, 46, 47),
    *(49, 52, 53, 54, 55, 56, 58, 60, 61, 63, 72, 73, 74, 75, 76, 78, 79, 82, 84, 89, 91),
)

CORPUS = Corpus(
    title="CREMA-D",
    language="English",
    credit="Cao et al., 2014",
    licence="ODbL",
    clips=CLIPS,
    seconds=5.3 * HOUR,
    speakers=91,
    genders=by_gender(range(1001, 1092), female=[1000 + number for number in _ACTRESSES]),
    homepage="https://github.com/CheyneyComputerScience/CREMA-D",
    public=True,
    names_digest="aad9375931475122",
)


def read(settings: CorpusSettings, root: Path) -> Listing:
    pattern = rf"(?!{SOUNDLESS})\d{{4}}_[A-Z]{{3}}_({'|'.join(EMOTIONS)})_[A-Z]+"
    listing = list_by_name(
        root, pattern, _describe, example="1001_DFA_ANG_XX.wav", expected=CLIPS, folder="AudioWAV"
    )
    first = listing.recordings[0].file
    if first.read_bytes().startswith(b"version https://git-lfs"):
        raise InputError(f"{first} is a Git LFS pointer, not audio; install git-lfs and run `git lfs pull`")
    return listing


def _describe(file: Path) -> Recording:
    actor, _, emotion, _ = file.stem.split("_")
    return Recording(file, label=EMOTIONS[emotion], speaker=actor)
