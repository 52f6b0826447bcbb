"""What is wrong or suspicious in a corpus as a whole. Each function yields messages about surveyed clips."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from difflib import get_close_matches

import pandas as pd

from emolet.config.corpus import CorpusSettings
from emolet.corpora.duplicates import parted_duplicates
from emolet.corpora.folds import FEWEST_UNITS
from emolet.corpora.readers import LAYOUTS
from emolet.corpora.recording import some
from emolet.corpora.vocabulary import fold_case, loose

MAX_CLASSES = 500
SHORT_SECONDS = 0.1
# On a scale from 0, where the speaker says nothing about the label, to 1, where it says all.
CONFOUNDED = 0.5

_SEEN_VOICES = (
    "only the `random` protocol or a given split can be used. One voice may then be in both training and "
    "test, so the score overstates the accuracy on new speakers"
)


def find_errors(clips: pd.DataFrame) -> Iterator[str]:
    classes = clips["label"].nunique()
    if classes == 1:
        yield f"all clips have the label '{clips['label'].iloc[0]}'; a classifier needs two classes or more"
    if classes > MAX_CLASSES:
        yield f"there are {classes:,} labels, and the limit is {MAX_CLASSES}; is this the right column?"
    for duplicates in parted_duplicates(clips, "speaker", "place"):
        yield f"the same recording is listed under two speakers: {duplicates}; correct or remove one"


def find_warnings(clips: pd.DataFrame, settings: CorpusSettings) -> Iterator[str]:
    yield from _labels(clips, settings)
    for finding in (_speakers, _confounding, _duplicates, _given_split, _audio):
        yield from finding(clips)


def _labels(clips: pd.DataFrame, settings: CorpusSettings) -> Iterator[str]:
    typed = settings.reader in LAYOUTS and not settings.clusters
    counts = clips["label"].value_counts().sort_index()
    if len(counts) > MAX_CLASSES:
        return
    for names in _alike(counts.index) if typed else ():
        yield f"the labels {names} are separate classes; if they are one, write one name or merge them"
    for label, count in counts.items():
        others = counts.index[counts >= 2 * count - 1]
        commoner = {fold_case(other): other for other in others if other != label}
        near = get_close_matches(fold_case(label), commoner, n=1, cutoff=0.75) if typed else []
        if near or count < FEWEST_UNITS:
            problem = f"may be a typo for '{commoner[near[0]]}'" if near else "is too rare to learn and test"
            places = some(clips.loc[clips["label"] == label, "place"])
            advice = "lower `clusters`" if settings.clusters else "correct, merge or drop it"
            yield f"the label '{label}' {problem}: {places}; {advice}"


def _speakers(clips: pd.DataFrame) -> Iterator[str]:
    speakers, groups = clips["speaker"].nunique(), clips["group"].nunique()
    if (clips["speaker"] == "").all():
        yield f"no speaker or group is named, so {_SEEN_VOICES}"
    elif speakers < FEWEST_UNITS:
        yield f"there are fewer than {FEWEST_UNITS} speakers, so {_SEEN_VOICES}"
    elif groups < FEWEST_UNITS:
        yield (
            f"shared groups link the {speakers:,} speakers into fewer than {FEWEST_UNITS} sets, "
            f"so {_SEEN_VOICES}. To split by speaker or by group alone, ignore the other column, "
            "as with `--column group=` or `columns: {group: ''}`"
        )

    for names in _alike(clips["speaker"].unique()):
        yield (
            f"the speakers {names} are kept as typed, and on one side of the `speaker` protocol's splits; "
            "if they are one, write one name"
        )


def _alike(names: Iterable[str]) -> list[str]:
    """Describe each set of names that could mean one thing."""
    alike = defaultdict(list)
    for name in sorted(names):
        alike[loose(name)].append(f"'{name}'")
    return [some(spellings, joint=" and ") for spellings in alike.values() if len(spellings) > 1]


def _confounding(clips: pd.DataFrame) -> Iterator[str]:
    """Compare how often two clips share a label, within a speaker and in the whole corpus."""

    def pairs(*columns: str) -> int:
        sizes = clips.groupby(list(columns)).size()
        return int((sizes * (sizes - 1)).sum())

    if clips["speaker"].nunique() < 2 or clips["label"].nunique() < 2 or not pairs("speaker"):
        return
    within = pairs("speaker", "label") / pairs("speaker")
    overall = pairs("label") / (len(clips) * (len(clips) - 1))
    voices = clips.groupby("label")["speaker"].agg(["nunique", "size"])
    alone = voices.index[(voices["nunique"] == 1) & (voices["size"] >= FEWEST_UNITS)]
    if (within - overall) / (1 - overall) > CONFOUNDED:
        yield (
            f"speaker and label are confounded: two clips of one speaker share their label {within:.0%} of "
            f"the time, and any two clips {overall:.0%}. Under the `random` protocol a model can score by "
            "recognising voices; trust only the `speaker` protocol"
        )
    elif len(alone):
        yield f"speaker and label are confounded in classes that have one speaker only: {some(alone)}"


def _duplicates(clips: pd.DataFrame) -> Iterator[str]:
    copies = clips[(clips["digest"] != "") & clips["digest"].duplicated(keep=False)]
    sets: dict[str, dict[str, str]] = defaultdict(dict)
    for digest, place, label in zip(copies["digest"], copies["place"], copies["label"], strict=True):
        sets[digest][place] = label
    for same in sets.values():
        labels = list(dict.fromkeys(same.values()))
        labelled = f", labelled {' and '.join(labels)}" if len(labels) > 1 else ""
        yield f"duplicates, which stay on one side of every split: {some(same)}{labelled}"


def _given_split(clips: pd.DataFrame) -> Iterator[str]:
    for duplicates in parted_duplicates(clips, "part", "place"):
        yield f"the `official` protocol cannot be used, as the same audio is in two parts: {duplicates}"
    named = clips.loc[clips["speaker"] != "", ["speaker", "part"]].drop_duplicates()
    parts = named.groupby(named["speaker"].map(loose))["part"].transform("nunique")
    if shared := sorted(set(named.loc[parts > 1, "speaker"])):
        yield (
            f"the given split has speakers in more than one part ({some(shared)}), "
            "so the `official` protocol overstates the accuracy on new speakers"
        )


def _audio(clips: pd.DataFrame) -> Iterator[str]:
    if len(short := clips.loc[clips["seconds"] < SHORT_SECONDS, "place"]):
        yield f"clips under {SHORT_SECONDS} s can hold little emotion: {some(short)}"
    lowest = clips["rate"].min()
    if lowest < min(16_000, clips["rate"].max()):
        yield (
            f"sample rates are mixed, and the lowest is {lowest:,.0f} Hz: "
            f"{some(clips.loc[clips['rate'] == lowest, 'place'])}. Unless `sample_rate` is set, all clips "
            f"go down to {max(lowest, 8000):,.0f} Hz, so that a model cannot tell them by their bandwidth"
        )
