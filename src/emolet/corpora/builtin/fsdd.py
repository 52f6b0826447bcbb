"""The Free Spoken Digit Dataset (Jackson and contributors): 3,000 clips at 8 kHz, six speakers, ten digits.

Files are `recordings/<digit>_<speaker>_<take>.wav`. Takes 0 to 4 are its test set, so its own split shares
every speaker.
"""

from pathlib import Path

from emolet.config.corpus import CorpusSettings
from emolet.corpora.builtin import Corpus
from emolet.corpora.files import list_by_name
from emolet.corpora.recording import Listing, Recording

TEST_TAKES = 5
CLIPS = 3000

CORPUS = Corpus(
    title="FSDD",
    language="English",
    credit="Jackson and contributors",
    licence="CC BY-SA 4.0",
    clips=CLIPS,
    seconds=1312,
    speakers=6,
    speaker_folds=6,
    defaults={"url": "https://github.com/Jakobovski/free-spoken-digit-dataset/archive/v1.0.10.zip"},
    public=True,
    names_digest="9646251a1284b947",
    audio_digest="b2645e101fa46bc7",
)


def read(settings: CorpusSettings, root: Path) -> Listing:
    pattern = r"\d_[A-Za-z]+_\d+"
    return list_by_name(
        root, pattern, _describe, example="7_jackson_32.wav", expected=CLIPS, folder="recordings"
    )


def _describe(file: Path) -> Recording:
    digit, speaker, take = file.stem.split("_")
    return Recording(file, label=digit, speaker=speaker, part="test" if int(take) < TEST_TAKES else "train")
