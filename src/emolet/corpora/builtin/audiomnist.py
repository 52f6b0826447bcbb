"""AudioMNIST (Becker et al., 2018): 30,000 clips at 48 kHz, 60 speakers, ten digits.

Files are `data/<speaker>/<digit>_<speaker>_<take>.wav`. Its authors test on five folds of speakers. The
first of their splits, which validates on the last fold, serves as the official one.
"""

from pathlib import Path

from emolet.config.corpus import CorpusSettings
from emolet.corpora.builtin import HOUR, LARGE_CORPUS_DEFAULTS, Corpus, by_gender
from emolet.corpora.files import list_by_name
from emolet.corpora.recording import Listing, Recording

FOLDS = (
    (5, 13, 18, 22, 26, 32, 33, 42, 45, 51, 52, 60),
    (1, 6, 7, 16, 19, 23, 28, 34, 35, 46, 53, 56),
    (2, 8, 9, 17, 24, 29, 36, 37, 39, 48, 54, 57),
    (3, 10, 14, 20, 25, 30, 38, 40, 43, 49, 55, 58),
    (4, 11, 12, 15, 21, 27, 31, 41, 44, 47, 50, 59),
)
_FOLD_OF_SPEAKER = {speaker: fold for fold, speakers in enumerate(FOLDS) for speaker in speakers}
_SET_OF_FOLD = ("test", "train", "train", "train", "validation")
CLIPS = 30_000

CORPUS = Corpus(
    title="AudioMNIST",
    language="English",
    credit="Becker et al., 2018",
    licence="MIT",
    clips=CLIPS,
    seconds=9.5 * HOUR,
    speakers=60,
    genders=by_gender(range(1, 61), female=(12, 26, 28, 36, 43, 47, 52, *range(56, 61))),
    speaker_folds=len(FOLDS),
    defaults={"url": "https://github.com/soerenab/AudioMNIST/archive/master.tar.gz", **LARGE_CORPUS_DEFAULTS},
    public=True,
)


def read(settings: CorpusSettings, root: Path) -> Listing:
    pattern = r"[0-9]_(0[1-9]|[1-5][0-9]|60)_[0-9]+"
    return list_by_name(root, pattern, _describe, example="7_12_30.wav", expected=CLIPS)


def _describe(file: Path) -> Recording:
    digit, speaker, _ = file.name.split("_")
    fold = _FOLD_OF_SPEAKER[int(speaker)]
    return Recording(file, label=digit, speaker=speaker, part=_SET_OF_FOLD[fold], fold=fold)
