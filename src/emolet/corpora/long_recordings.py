"""Surveying unlabelled recordings of any length, as spans that are no longer than a clip may be."""

import math
import sys
from dataclasses import replace
from itertools import pairwise
from typing import BinaryIO

import pandas as pd

from emolet.audio.decoding import probe_audio
from emolet.config.corpus import CorpusSettings
from emolet.corpora.check import most_unusable
from emolet.corpora.recording import Listing, Recording, sum_up
from emolet.corpora.survey import MAX_CLIP_SECONDS, survey_audio
from emolet.errors import InputError


def survey_spans(settings: CorpusSettings, listing: Listing, spool: BinaryIO) -> pd.DataFrame:
    """As `survey_audio`, for the usable spans. Silence is no fault in a long recording."""
    faults, surveys = list(listing.errors), []
    for recording in listing.recordings:
        try:
            survey = survey_audio(Listing(_spans(recording)), spool)
        except InputError as error:
            faults.append(str(error))
            continue
        errors = survey["error"][survey["error"] != ""]
        faults += list(errors[~errors.str.contains(" is silent")][:1])
        if len(errors) < len(survey):
            surveys.append(survey[survey["error"] == ""])
    if not surveys or len(faults) > most_unusable(settings, len(listing.recordings)):
        problems = sum_up(faults) or ["all recordings are silent"]
        raise InputError("\n".join(["the recordings cannot be used as they are:", *problems]))
    for fault in sum_up(faults):
        print(f"warning: left out: {fault}", file=sys.stderr)
    return pd.concat(surveys, ignore_index=True)


def _spans(recording: Recording) -> list[Recording]:
    """Equal ones. A recording that is short enough stays whole, and so keeps the digest of its samples."""
    seconds = probe_audio(recording.file).seconds
    if seconds <= MAX_CLIP_SECONDS:
        return [recording]
    count = math.ceil(seconds / (MAX_CLIP_SECONDS - 1))
    return [
        replace(recording, start=start, end=end, clip_id=f"{recording.clip_id}@{start:.3f}")
        for start, end in pairwise(seconds * number / count for number in range(count + 1))
    ]
