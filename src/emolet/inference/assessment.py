"""A finished model's predictions for a labelled corpus, and what it has heard of that corpus before."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from emolet.config.corpus import CorpusSettings
from emolet.corpora.builtin import CORPORA
from emolet.corpora.check import check_surveyed, list_some_recordings
from emolet.corpora.recording import Listing, some, sum_up
from emolet.corpora.survey import decode, survey_audio
from emolet.corpora.vocabulary import class_key, common_name, loose
from emolet.errors import InputError
from emolet.inference.predictor import Outcome, Predictor
from emolet.inference.recordings import Window
from emolet.progress_bar import progress_bar
from emolet.store.cells import read_json
from emolet.store.heard_clips import among
from emolet.store.model_file import ModelCard

_FLATTERED = "so the scores on all clips are too high"


class Assessment(NamedTuple):
    """`clips` has a row a clip, as the check describes it, with `predicted` and p_<class>, and these flags:

    - `known_label`: the model has its class, and `label` is spelled as the model does.
    - `heard_clip`, `heard_speaker`: the model is known to have learned from it, or from its speaker.
    """

    clips: pd.DataFrame
    notes: list[str]
    warnings: list[str]


def assess(
    predictor: Predictor,
    model: Path,
    settings: CorpusSettings,
    root: Path,
    in_full: bool = False,
    adapt: bool = False,
) -> Assessment:
    """Check the corpus under `root`, and predict each clip whole, as a cell predicts its test set.

    `model` is the predictor's file. With `in_full`, like problems of the corpus are not summed up.
    With `adapt`, the model adapts to each speaker on all of their clips, without the labels.
    """
    if adapt:
        predictor.check_adaptation()
    if settings.clusters:
        raise InputError("clusters are numbered anew in every corpus, so no model can be evaluated on them")
    listing = list_some_recordings(settings, root)
    report = check_surveyed(settings, listing, survey_audio(listing), for_training=False)
    if report.errors:
        raise InputError(f"{settings.manifest or root} cannot be used as it is:\n{report.problems(in_full)}")
    card, clips = predictor.card, report.clips.reset_index(drop=True)
    names = _model_names(set(clips["label"]), predictor.labels)
    if not names:
        raise InputError(
            f"the model has none of the labels of {settings.manifest or root}: "
            f"{some(sorted(set(clips['label'])), 10)}. Its classes are {some(predictor.labels, 20)}; "
            "rename labels with --merge OLD=NEW"
        )
    notes, warnings = list(report.notes), report.warnings if in_full else sum_up(report.warnings)
    if renamed := [f"{old} is {new}" for old, new in sorted(names.items()) if old != new]:
        notes.append(f"Labels under the model's names: {some(renamed, 20)}.")

    outcomes = _outcomes(predictor, listing, clips, adapt)
    clips = clips.join(predictor.table(outcomes, channels=False)[predictor.columns[2:]]).assign(
        known_label=clips["label"].isin(names),
        label=clips["label"].map(lambda label: names.get(label, label)),
        heard_clip=among(clips["digest"], card.heard_clips or ""),
    )
    # The speakers of a published corpus have numbers, which other corpora have too.
    listed = set() if settings.reader in CORPORA else _recorded_speakers(model, card)
    named = clips["speaker"] != ""
    by_audio = named & clips["speaker"].isin(clips["speaker"][clips["heard_clip"]])
    by_name = named & ~by_audio & clips["speaker"].map(loose).isin(listed)
    clips["heard_speaker"] = by_audio | by_name | clips["heard_clip"]

    if card.provenance.get("synthetic"):
        warnings.append("this model was trained on synthetic speech, and knows no real emotion")
    if len(unlike := [one.warning for one in outcomes if one.warning]) > len(outcomes) / 2:
        warnings.append(f"{len(unlike):,} clips are unlike the training audio. For one, {unlike[0]}")
    if len(copies := clips["place"][clips["digest"].duplicated()]):
        warnings.append(f"these clips repeat another's audio, and count again: {some(copies)}")
    if card.heard_clips is None:
        warnings.append(
            "this model file has no record of its training clips, so emolet cannot tell whether it trained "
            "on these clips or speakers. Train it again to get one"
        )
    elif len(heard := clips["place"][clips["heard_clip"]]):
        warnings.append(
            f"the model trained on {len(heard):,} of these {len(clips):,} clips, {_FLATTERED}: {some(heard)}"
        )
    else:
        notes.append(
            "No clip has the same samples as one that the model trained on. Copies that were resampled, "
            "compressed or cut differently are not recognised."
        )
    if not clips["heard_clip"].any() and settings.reader in _trained_corpora(card):
        warnings.append(f"the model trained on the corpus {settings.reader}, which this is a copy or part of")
    namesakes = "speakers of the same names, taken here for the same people"
    for found, how in ((by_audio, "these speakers"), (by_name, namesakes)):
        if speakers := sorted(set(clips["speaker"][found])):
            warnings.append(f"the model trained on {how}, and new voices score lower: {some(speakers, 10)}")
    if not listed and not clips["heard_speaker"].all() and settings.reader not in CORPORA:
        notes.append("The model holds no names, so it may have heard more speakers in other recordings.")
    return Assessment(clips, notes, warnings)


def _model_names(labels: set[str], classes: list[str]) -> dict[str, str]:
    """The model's class for each label that has one. The same word comes before another form of it."""
    return {
        label: name
        for key in (common_name, class_key)
        for label in labels
        for name in classes
        if key(label) == key(name)
    }


def _outcomes(predictor: Predictor, listing: Listing, clips: pd.DataFrame, adapt: bool) -> list[Outcome]:
    """In the order of `clips`."""
    if adapt and len(unnamed := clips["place"][clips["speaker"] == ""]):
        raise InputError(
            f"--adapt needs a `speaker` column, and these clips have no speaker: {some(unnamed)}"
        )
    by_id, outcomes = {recording.clip_id: recording for recording in listing.recordings}, {}
    with progress_bar("Predicting", total=len(clips)) as progress:
        for _, own in clips["clip_id"].groupby(clips["speaker"] if adapt else lambda _: 0):
            recordings = map(by_id.__getitem__, own)
            windows = ((one.place, iter([Window(*decode(listing, one), first=0)])) for one in recordings)
            for name, outcome in zip(own, predictor.outcomes(windows, adapt=adapt), strict=True):
                if outcome.error:
                    raise outcome.error
                outcomes[name] = outcome
                progress.update()
    return [outcomes[name] for name in clips["clip_id"]]


def _recorded_speakers(model: Path, card: ModelCard) -> set[str]:
    """The names in the record beside a final model, if it is there and is this model's."""
    with suppress(InputError, KeyError, TypeError, AttributeError):
        record = read_json(model.with_suffix(".json"))
        if record["fingerprint"] == card.provenance["fingerprint"]:
            # In a pool, each name begins with its dataset.
            is_pooled = "trained_on" in card.provenance
            return {loose(name.partition("/")[2] if is_pooled else name) for name in record["speakers"]}
    return set()


def _trained_corpora(card: ModelCard) -> set[str]:
    if "trained_on" in card.provenance:
        return {one["reader"] for one in card.provenance["trained_on"]} & CORPORA.keys()
    return {str(card.provenance.get("dataset")).removesuffix("_telephone")} & CORPORA.keys()
