"""IEMOCAP (Busso et al., 2008), in the customary four classes: 5,531 turns, five sessions of two actors.

Labels are in `SessionN/dialog/EmoEvaluation/Ses*.txt`, and audio in `SessionN/sentences/wav/`. Excitement
counts as happiness. A session is a group, because its two actors are heard on each other's microphones.
"""

import re
from pathlib import Path

from emolet.config.corpus import CorpusSettings
from emolet.corpora.builtin import HOUR, Corpus
from emolet.corpora.files import files_by_name, visible_files
from emolet.corpora.recording import Listing, Recording
from emolet.errors import InputError

EMOTIONS = {"ang": "angry", "hap": "happy", "exc": "happy", "neu": "neutral", "sad": "sad"}

# The letter after the session's number tells who wore the markers; the one in the last part, who speaks.
_TURN = r"Ses0(?P<session>[1-5])[FM]_\w+_(?P<sex>[FM])\d+"
_VERDICT = re.compile(rf"^\[[^]\n]*\]\t(?P<turn>{_TURN})\t(?P<label>\w+)", re.M)
CLIPS = 5531

CORPUS = Corpus(
    title="IEMOCAP",
    language="English",
    credit="Busso et al., 2008",
    licence="by request from USC SAIL",
    clips=CLIPS,
    seconds=7 * HOUR,
    speakers=10,
    groups=5,
    genders={f"Ses0{n}{gender[0].upper()}": gender for n in range(1, 6) for gender in ("female", "male")},
    defaults={"folds": 5},
    homepage="https://sail.usc.edu/iemocap/iemocap_release.htm",
)


def read(settings: CorpusSettings, root: Path) -> Listing:
    evaluations = [file for file in visible_files(root, r"Ses.*\.txt") if file.parent.name == "EmoEvaluation"]
    if not evaluations:
        raise InputError(f"{root} holds no labels such as Session1/dialog/EmoEvaluation/Ses01F_impro01.txt")
    audio = files_by_name(root, _TURN)
    listing = Listing(expected=CLIPS)
    for evaluation in evaluations:
        # Latin-1 reads whatever the raters' comments hold; the lines that matter are ASCII.
        for verdict in _VERDICT.finditer(evaluation.read_text(encoding="latin-1")):
            turn, session = verdict["turn"], f"Ses0{verdict['session']}"
            if verdict["label"] not in EMOTIONS:
                continue
            if turn not in audio:
                listing.errors.append(f"{evaluation} labels {turn}, whose audio is not under {root}")
                continue
            label = EMOTIONS[verdict["label"]]
            listing.recordings.append(Recording(audio[turn], label, session + verdict["sex"], group=session))
    return listing
