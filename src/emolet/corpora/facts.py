"""What is known of each built-in corpus without its audio: for credits, and for estimates of a study."""

from typing import NamedTuple

_HOUR = 3600


class Facts(NamedTuple):
    """`clips` and `seconds` are those of the whole corpus, or of its download, before any trimming."""

    title: str
    language: str | None  # None where nobody speaks
    credit: str
    licence: str
    clips: int | None = None
    seconds: float | None = None


# By reader. Hours are as the corpora's authors, or the EmoBox benchmark, round them.
FACTS = {
    "demo": Facts("Demo", None, "emolet", "MIT", 252, 214),
    "emodb": Facts(
        "EMO-DB", "German", "Burkhardt, Paeschke, Rolfes, Sendlmeier and Weiss, 2005", "CC BY 4.0", 535, 1487
    ),
    "ravdess": Facts(
        "RAVDESS", "English", "Livingstone and Russo, 2018", "CC BY-NC-SA 4.0", 1440, 1.5 * _HOUR
    ),
    "iemocap": Facts("IEMOCAP", "English", "Busso et al., 2008", "by request from USC SAIL", 5531, 7 * _HOUR),
    "cremad": Facts("CREMA-D", "English", "Cao et al., 2014", "ODbL", 7441, 5.3 * _HOUR),
    "fsdd": Facts("FSDD", "English", "Jackson and contributors", "CC BY-SA 4.0", 3000, 1312),
    "audiomnist": Facts("AudioMNIST", "English", "Becker et al., 2018", "MIT", 30_000, 9.5 * _HOUR),
    # Its clips last a second, or a little less.
    "speech_commands": Facts(
        "Speech Commands v0.02", "English", "Warden, 2017", "CC BY 4.0", 105_829, 105_829
    ),
    "speech_commands_v1": Facts(
        "Speech Commands v0.01", "English", "Warden, 2017", "CC BY 4.0", 64_721, 64_721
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
        "LibriSpeech", "English", "Panayotov et al., 2015", "CC BY 4.0", 33_862, 111.4 * _HOUR
    ),
    "tedlium": Facts("TED-LIUM 3", "English", "Hernandez et al., 2018", "CC BY-NC-ND 3.0", None, 452 * _HOUR),
    "css10": Facts("CSS10", "ten languages", "Park and Mulc, 2019", "see each set on Kaggle"),
}
