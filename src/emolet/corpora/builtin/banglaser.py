"""BanglaSER (Das et al., 2022): 1,467 clips of Bangla, 34 amateur actors, five emotions.

Files are named mode-type-emotion-intensity-statement-repetition-actor, in folders such as `Actor 19`.
In the release, three files have mode 01 in place of 03, and one of actor 19 has the name of one of actor 3.
So any mode counts, and an actor's folder overrules a file's name.
"""

import re
from pathlib import Path

from emolet.config.corpus import CorpusSettings
from emolet.corpora.builtin import HOUR, Corpus, by_gender
from emolet.corpora.files import list_by_name
from emolet.corpora.recording import Listing, Recording

EMOTIONS = {"01": "happy", "02": "sad", "03": "angry", "04": "surprised", "05": "neutral"}
CLIPS = 1467

CORPUS = Corpus(
    title="BanglaSER",
    language="Bangla",
    credit="Das, Islam, Ahmed, Islam, Shatabda and Islam, 2022",
    licence="CC BY 4.0",
    clips=CLIPS,
    seconds=1.4 * HOUR,
    speakers=34,
    genders=by_gender(range(1, 35), female=range(2, 35, 2)),
    defaults={"channel": "mix"},  # some phones recorded two channels that differ
    homepage="https://data.mendeley.com/datasets/t9h6p943xy/5",
    public=True,
)


def read(settings: CorpusSettings, root: Path) -> Listing:
    pattern = r"0\d-01-0[1-5]-0[12](-0[1-3]){2}-(0[1-9]|[12]\d|3[0-4])"
    return list_by_name(
        root, pattern, _describe, example="03-01-03-02-02-02-05.wav", expected=CLIPS, nested=True
    )


def _describe(file: Path) -> Recording:
    take, _, actor = file.stem.rpartition("-")
    if folder := re.fullmatch(r"(?i)actor[ _-]?(\d\d?)", file.parent.name):
        actor = folder[1].zfill(2)
    return Recording(file, label=EMOTIONS[take.split("-")[2]], speaker=actor, clip_id=f"{take}-{actor}")
