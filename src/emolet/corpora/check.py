"""The check of a corpus, which `emolet check` prints and the workflow makes before any training."""

import math
import re
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import pandas as pd

from emolet.audio.preprocessing import Preprocessing, prepare
from emolet.config.corpus import CorpusSettings
from emolet.corpora.duplicates import linked_groups, originals
from emolet.corpora.findings import find_errors, find_warnings
from emolet.corpora.labels import CLUSTERING_MODULE
from emolet.corpora.listing import list_recordings
from emolet.corpora.readers import UNLABELLED
from emolet.corpora.recording import Listing, Recording, sum_up
from emolet.corpora.survey import choose_preprocessing, decode, survey_audio
from emolet.errors import InputError

SHOWN_SPEAKERS = 100
SHOWN_CLASSES = 50
_LISTED = ("label", "file", "start", "end", "part", "fold", "language", "place")


@dataclass
class Report:
    clips: pd.DataFrame  # one row a recording
    preprocessing: Preprocessing | None  # unknown while clips have errors
    notes: list[str]
    warnings: list[str]
    errors: list[str]

    def problems(self, in_full: bool = False) -> str:
        """The warnings and errors. Many of one kind are summed up, unless they are wanted in full."""
        warnings, errors = (found if in_full else sum_up(found) for found in (self.warnings, self.errors))
        return "\n".join([*(f"warning: {w}" for w in warnings), *(f"error: {e}" for e in errors)])

    def text(self, in_full: bool = False) -> str:
        verdict = f"Errors: {len(self.errors):,}. Warnings: {len(self.warnings):,}."
        overview = "\n".join([*self.notes, *_overview(self.clips)])
        return "\n\n".join(filter(None, [overview, _counts(self.clips), self.problems(in_full), verdict]))

    __str__ = text


def check_corpus(settings: CorpusSettings, root: Path) -> Report:
    """Open every clip under `root`, and collect all problems."""
    if settings.reader == UNLABELLED:
        raise InputError("unlabelled recordings have no labels to check; pretraining checks their audio")
    listing = list_some_recordings(settings, root)
    return check_surveyed(settings, listing, survey_audio(listing))


def list_some_recordings(settings: CorpusSettings, root: Path) -> Listing:
    """A corpus without any is an error."""
    listing = list_recordings(settings, root)
    if not listing.recordings:
        problem = f"{settings.manifest or root} has no clip to use"
        raise InputError("\n".join([problem, *sum_up(listing.errors)]))
    return listing


def check_surveyed(
    settings: CorpusSettings, listing: Listing, survey: pd.DataFrame, for_training: bool = True
) -> Report:
    """The check of a corpus whose audio has been opened already. `survey` has a row for each recording.

    Unless it is `for_training`, it need not have several classes or be fit to split.
    """
    clips = _described(listing.recordings, survey)
    unusable = [
        error if recording.row is None else f"row {recording.row}: {error}"
        for recording, error in zip(listing.recordings, survey["error"], strict=True)
        if error
    ]
    if settings.max_unusable:
        kept, left_out = _filtered(clips)
        if len(kept) and len(clips) - len(kept) <= most_unusable(settings, len(clips)):
            listing.warnings += [f"left out: {reason}" for reason in [*unusable, *left_out]]
            clips, unusable = kept, []
        else:
            listing.warnings.append(
                f"more clips are bad than `max_unusable: {settings.max_unusable:g}` leaves out"
            )
    errors = sorted([*listing.errors, *unusable], key=_row_number)
    preprocessing = None if errors else choose_preprocessing(settings, survey)
    if settings.clusters:
        if preprocessing is None:
            raise InputError("\n".join(["the clips cannot be clustered as they are:", *sum_up(errors)]))
        clips = _cluster(listing, clips, preprocessing, settings)
    if not for_training:
        return Report(clips, preprocessing, listing.notes, listing.warnings, errors)
    warnings = [*listing.warnings, *find_warnings(clips, settings)]
    return Report(clips, preprocessing, listing.notes, warnings, [*errors, *find_errors(clips)])


def most_unusable(settings: CorpusSettings, clips: int) -> int:
    return math.ceil((settings.max_unusable or 0) * clips)


def _described(recordings: list[Recording], survey: pd.DataFrame) -> pd.DataFrame:
    """The survey, with all that the corpus says of each clip."""
    clips = survey.assign(**{key: [getattr(recording, key) for recording in recordings] for key in _LISTED})
    return clips.astype({"file": str, "start": float, "end": float}).assign(
        channel=["" if recording.channel is None else str(recording.channel) for recording in recordings],
        seconds=survey["frames"] / survey["rate"],
        speaker=[recording.speaker or recording.group for recording in recordings],
        original=originals(recordings, survey["digest"].tolist()),
        group=linked_groups(recordings),
    )


def _filtered(clips: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The usable clips without duplicates under a second speaker or part, and a message for each of those."""
    usable = clips[clips["error"] == ""]
    # The test set keeps its copy, so that it stays the published one.
    rank = usable["part"].map({"test": 0, "validation": 1})
    ranked = usable.assign(rank=rank).sort_values(["rank", "clip_id"])
    first = ranked.groupby("original")[["speaker", "part", "place"]].transform("first").loc[usable.index]
    parted = (usable["speaker"] != first["speaker"]) | (usable["part"] != first["part"])
    pairs = zip(usable.loc[parted, "place"], first.loc[parted, "place"], strict=True)
    return usable[~parted], [f"{copy} repeats {one}, under another speaker or part" for copy, one in pairs]


def _cluster(
    listing: Listing, clips: pd.DataFrame, preprocessing: Preprocessing, settings: CorpusSettings
) -> pd.DataFrame:
    labelled: pd.DataFrame = import_module(CLUSTERING_MODULE).label_by_clusters(
        clips,
        lambda index: prepare(*decode(listing, listing.recordings[index]), preprocessing),
        preprocessing.sample_rate,
        settings.clusters,
        settings.cluster_share,
    )
    listing.notes.append(
        f"Labels: {settings.clusters} clusters of descriptors, which say nothing of emotion. They were "
        f"fitted on {len(clips) - len(labelled):,} other clips, which are left out."
    )
    return labelled


def _row_number(message: str) -> int:
    row = re.match(r"row (\d+)", message)
    return int(row[1]) if row else 0


def _overview(clips: pd.DataFrame) -> list[str]:
    named = clips[clips["speaker"] != ""]
    lines = [
        f"Clips: {len(clips):,}. Classes: {clips['label'].nunique():,}. "
        f"Speakers: {named['speaker'].nunique():,}. Separate groups: {named['group'].nunique():,}."
    ]
    seconds = clips["seconds"].dropna()
    if len(seconds):
        rates = clips["rate"].value_counts().sort_index()
        lines += [
            f"Durations: {seconds.min():.2f} to {seconds.max():.2f} s, median {seconds.median():.2f} s, "
            f"{seconds.sum() / 60:,.1f} min in all",
            f"Sample rates: {', '.join(f'{rate:,.0f} Hz ({count:,})' for rate, count in rates.items())}",
        ]
    return lines


def _counts(clips: pd.DataFrame) -> str:
    """Clips by speaker and class, or by class alone if that table would be too large to read."""
    if 1 < clips["speaker"].nunique() <= SHOWN_SPEAKERS and clips["label"].nunique() <= SHOWN_CLASSES:
        counts = pd.crosstab(clips["speaker"], clips["label"])
        # Joined, not assigned, because a class or a speaker may be called "(all)" too.
        counts = pd.concat([counts, counts.sum().to_frame("(all)").T])
        counts = pd.concat([counts, counts.sum(axis=1).rename("(all)")], axis=1)
        return counts.rename_axis(index=None, columns="speaker").to_string()
    counts = clips.groupby("label").agg(clips=("label", "size"), speakers=("speaker", "nunique"))
    counts = counts if (clips["speaker"] != "").any() else counts[["clips"]]
    return counts.rename_axis(index=None, columns="label").to_string(max_rows=SHOWN_CLASSES)
