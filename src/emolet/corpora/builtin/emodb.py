"""The Berlin Database of Emotional Speech (Burkhardt et al., 2005): 535 clips, ten actors, seven emotions.

`03a01Fa.wav` is speaker 03, text a01, emotion F and take a. The laryngograms of some releases have the
same names, outside `wav/`.
"""

from pathlib import Path

from emolet.config.corpus import CorpusSettings
from emolet.corpora.builtin import Corpus, by_gender
from emolet.corpora.files import list_by_name
from emolet.corpora.recording import Listing, Recording

# The letters are German: A is Angst, not anger.
EMOTIONS = {
    "W": "anger",
    "L": "boredom",
    "E": "disgust",
    "A": "fear",
    "F": "happiness",
    "T": "sadness",
    "N": "neutral",
}
CLIPS = 535

CORPUS = Corpus(
    title="EMO-DB",
    language="German",
    credit="Burkhardt, Paeschke, Rolfes, Sendlmeier and Weiss, 2005",
    licence="CC BY 4.0",
    clips=CLIPS,
    seconds=1487,
    classes=tuple(EMOTIONS.values()),
    speakers=10,
    genders=by_gender((3, *range(8, 17)), female=(8, 9, 13, 14, 16)),
    defaults={
        "url": "https://zenodo.org/records/7447302/files/emodb.zip",
        "checksum": "md5:9d21362dbc5676ef3ab4745d83ced0db",
    },
    public=True,
    names_digest="027f20a54a23d470",
    audio_digest="6a0b81809d1a80f3",
)


def read(settings: CorpusSettings, root: Path) -> Listing:
    pattern = r"\d\d[ab]\d\d[WLEAFTN][a-z]"
    return list_by_name(root, pattern, _describe, example="03a01Fa.wav", expected=CLIPS, folder="wav")


def _describe(file: Path) -> Recording:
    return Recording(file, label=EMOTIONS[file.stem[5]], speaker=file.stem[:2])
