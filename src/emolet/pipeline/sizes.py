"""How large a dataset or a pretrained encoder is, as well as that can be told before it is downloaded."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import PurePath

from emolet.corpora import catalogue
from emolet.corpora.builtin import CORPORA
from emolet.corpora.listing import list_recordings, local_root
from emolet.encoders.source import local_folder, read_config, read_sizes
from emolet.errors import InputError
from emolet.pipeline.stages import Dataset

USUAL_RATE = 16_000
_DEMO_RATE = 8000
_GUESSED_CLIPS = 10_000
_GUESSED_SECONDS = 8
_BYTES_PER_SAMPLE = 4
# Layers and their width, by the words in a name on the hub. The first that fits counts.
_ENCODERS_BY_NAME = {
    "2b|xxlarge": (48, 1920),
    "1b|xlarge": (48, 1280),
    "large": (32, 1280),
    "medium|300m": (24, 1024),
    "whisper.base": (6, 512),
    "small|base": (12, 768),
    "tiny": (4, 384),
}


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
    facts, root = CORPORA.get(str(corpus.reader)), local_root(corpus)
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


@dataclass(frozen=True)
class EncoderSize:
    depth: int
    width: int
    inner_width: int
    is_conformer: bool = False

    @property
    def weights(self) -> int:
        """Of attention and the feed-forward block. A conformer's layer has about as many again."""
        layer = 4 * self.width**2 + 2 * self.width * self.inner_width
        return self.depth * layer * (2 if self.is_conformer else 1)


@cache
def encoder_size(name: str, revision: str | None) -> EncoderSize:
    """From its config if that is on disk, and else from its name. An unknown one counts as large."""
    with suppress(InputError):  # The job will name what is wrong with it.
        if folder := local_folder(name, revision):
            is_conformer = read_config(folder)["model_type"] in ("wav2vec2-conformer", "wav2vec2-bert")
            return EncoderSize(*read_sizes(folder), is_conformer)
    words = PurePath(name).name.lower().replace("_", "-")
    fitting = (size for word, size in _ENCODERS_BY_NAME.items() if re.search(rf"\b({word})\b", words))
    depth, width = next(fitting, _ENCODERS_BY_NAME["large"])
    return EncoderSize(depth, width, 4 * width)
