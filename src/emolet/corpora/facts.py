"""What is known of each built-in corpus without its audio: for credits, and for estimates of a study."""

from typing import NamedTuple

_HOUR = 3600


class Facts(NamedTuple):
    """`clips` and `seconds` are those of the whole corpus, or of its download, before any trimming.

    `publish` keeps a corpus private unless it is `public`: its licence lets anyone pass on its names and
    what is derived from its speech. The digests are those of `analysis.privacy`, and identify a local copy.
    """

    title: str
    language: str | None  # None where nobody speaks
    credit: str
    licence: str
    clips: int | None = None
    seconds: float | None = None
    public: bool = False
    names_digest: str | None = None
    audio_digest: str | None = None


# By reader. Hours are as the corpora's authors, or the EmoBox benchmark, round them.
FACTS = {
    "demo": Facts("Demo", None, "emolet", "MIT", 252, 214, public=True),
    "emodb": Facts(
        "EMO-DB",
        "German",
        "Burkhardt, Paeschke, Rolfes, Sendlmeier and Weiss, 2005",
        "CC BY 4.0",
        535,
        1487,
        public=True,
        names_digest="027f20a54a23d470",
        audio_digest="6a0b81809d1a80f3",
    ),
    "ravdess": Facts(
        "RAVDESS",
        "English",
        "Livingstone and Russo, 2018",
        "CC BY-NC-SA 4.0",
        1440,
        1.5 * _HOUR,
        public=True,
        names_digest="68911fcfcc5d4fe5",
    ),
    "iemocap": Facts("IEMOCAP", "English", "Busso et al., 2008", "by request from USC SAIL", 5531, 7 * _HOUR),
    "cremad": Facts("CREMA-D", "English", "Cao et al., 2014", "ODbL", 7441, 5.3 * _HOUR, public=True),
    "fsdd": Facts(
        "FSDD",
        "English",
        "Jackson and contributors",
        "CC BY-SA 4.0",
        3000,
        1312,
        public=True,
        names_digest="9646251a1284b947",
        audio_digest="b2645e101fa46bc7",
    ),
    "audiomnist": Facts(
        "AudioMNIST", "English", "Becker et al., 2018", "MIT", 30_000, 9.5 * _HOUR, public=True
    ),
    # Its clips last a second, or a little less.
    "speech_commands": Facts(
        "Speech Commands v0.02", "English", "Warden, 2017", "CC BY 4.0", 105_829, 105_829, public=True
    ),
    "speech_commands_v1": Facts(
        "Speech Commands v0.01", "English", "Warden, 2017", "CC BY 4.0", 64_721, 64_721, public=True
    ),
    "fsdkaggle2018": Facts(
        "FSDKaggle2018", None, "Fonseca et al., 2018", "each clip has its own", 11_073, 20 * _HOUR
    ),
    "birdvox": Facts(
        "BirdVox-70k", None, "Lostanlen et al., 2018", "see Zenodo record 1226427", 70_804, 70_804 * 0.5
    ),
    "docc10": Facts(
        "DOCC10", None, "DYNI, for ENS Challenge Data", "see the challenge", 113_120, 113_120 * 8192 / 200_000
    ),
    # train-clean-100, dev-clean and test-clean.
    "librispeech": Facts(
        "LibriSpeech", "English", "Panayotov et al., 2015", "CC BY 4.0", 33_862, 111.4 * _HOUR, public=True
    ),
    "tedlium": Facts("TED-LIUM 3", "English", "Hernandez et al., 2018", "CC BY-NC-ND 3.0", None, 452 * _HOUR),
    "css10": Facts("CSS10", "ten languages", "Park and Mulc, 2019", "see each set on Kaggle"),
}
