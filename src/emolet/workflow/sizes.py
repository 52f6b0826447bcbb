"""How large a dataset is, as well as that can be told before it is downloaded or decoded."""

import json
from dataclasses import dataclass

from emolet.corpora import catalogue
from emolet.corpora.facts import FACTS
from emolet.corpora.listing import list_recordings, local_root
from emolet.workflow.stages import Dataset

USUAL_RATE = 16_000
_DEMO_RATE = 8000
_GUESSED_CLIPS = 10_000
_GUESSED_SECONDS = 8
_BYTES_PER_SAMPLE = 4


@dataclass(frozen=True)
class Size:
    clips: int
    seconds: float  # Of all clips together.
    sample_rate: int

    @property
    def megabytes(self) -> float:
        """Of the decoded audio."""
        return self.seconds * self.sample_rate * _BYTES_PER_SAMPLE / 1e6


def expected_size(dataset: Dataset) -> Size:
    """Without opening any audio: from what is published, or else taking files to be 16-bit at 16 kHz."""
    corpus = dataset.corpus
    rate = corpus.sample_rate or (_DEMO_RATE if catalogue.is_synthetic(corpus) else USUAL_RATE)
    facts, root = FACTS.get(str(corpus.reader)), local_root(corpus)
    if facts and facts.clips and facts.seconds:
        clips = min(facts.clips, corpus.max_clips or facts.clips)
        return Size(clips, clips * facts.seconds / facts.clips, rate)
    if root is None:  # A mirror of a corpus whose size is not published.
        clips = corpus.max_clips or _GUESSED_CLIPS
        return Size(clips, clips * _GUESSED_SECONDS, rate)
    recordings = [clip for clip in list_recordings(corpus, root).recordings if clip.file.exists()]
    seconds = sum(
        clip.end - (clip.start or 0) if clip.end else clip.file.stat().st_size / 2 / USUAL_RATE
        for clip in recordings
    )
    return Size(max(1, len(recordings)), max(1.0, seconds), rate)


def decoded_size(dataset: Dataset, clips: int) -> Size:
    """Of a dataset whose clips have been prepared."""
    rate = json.loads(dataset.file.read_bytes())["preprocessing"]["sample_rate"]
    return Size(clips, dataset.file.with_name("audio.f32").stat().st_size / _BYTES_PER_SAMPLE / rate, rate)
