"""The speech of RAVDESS (Livingstone and Russo, 2018): 1,440 clips, 24 actors, eight emotions.

Files are named modality-channel-emotion-intensity-statement-repetition-actor. Modality 03 and channel 01
are audio-only speech; songs and the sound of the videos share the naming and are left out.
"""

from pathlib import Path

from emolet.config.corpus import CorpusSettings
from emolet.corpora.builtin import HOUR, Corpus, by_gender
from emolet.corpora.files import list_by_name
from emolet.corpora.recording import Listing, Recording

EMOTIONS = ("neutral", "calm", "happy", "sad", "angry", "fearful", "disgust", "surprised")

# The test actors of EmoBox's six folds.
FOLDS = ((1, 11, 20, 21), (4, 10, 12, 14), (8, 9, 19, 23), (3, 5, 7, 24), (2, 15, 16, 18), (6, 13, 17, 22))
_FOLD_OF_ACTOR = {actor: fold for fold, actors in enumerate(FOLDS) for actor in actors}
CLIPS = 1440

CORPUS = Corpus(
    title="RAVDESS",
    language="English",
    credit="Livingstone and Russo, 2018",
    licence="CC BY-NC-SA 4.0",
    clips=CLIPS,
    seconds=1.5 * HOUR,
    classes=EMOTIONS,
    speakers=24,
    genders=by_gender(range(1, 25), female=range(2, 25, 2)),
    speaker_folds=len(FOLDS),
    defaults={
        "url": "https://zenodo.org/records/1188976/files/Audio_Speech_Actors_01-24.zip",
        "checksum": "md5:bc696df654c87fed845eb13823edef8a",
        "trim_silence": True,
    },
    public=True,
    names_digest="68911fcfcc5d4fe5",
)


def read(settings: CorpusSettings, root: Path) -> Listing:
    pattern = r"03-01-0[1-8](-0[12]){3}-(0[1-9]|1\d|2[0-4])"
    return list_by_name(root, pattern, _describe, example="03-01-06-01-02-01-12.wav", expected=CLIPS)


def _describe(file: Path) -> Recording:
    _, _, emotion, *_, actor = file.stem.split("-")
    return Recording(file, label=EMOTIONS[int(emotion) - 1], speaker=actor, fold=_FOLD_OF_ACTOR[int(actor)])
