"""Decoding one channel of a span of an audio file, in any format that libsndfile reads."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from emolet.config.corpus import Channel
from emolet.errors import InputError

# Annotations are rounded, so a span may end this many seconds after its file.
END_TOLERANCE = 0.05
# Channels are equal if they differ by less than this part of the peak, as dither and lossy codecs make them.
CHANNEL_TOLERANCE = 0.01


class AudioInfo(NamedTuple):
    rate: int
    frames: int
    channels: int

    @property
    def seconds(self) -> float:
        return self.frames / self.rate


def probe_audio(path: Path | str) -> AudioInfo:
    """What the file's header says, without decoding it."""
    with _opened(Path(path)) as sound:
        return AudioInfo(sound.samplerate, sound.frames, sound.channels)


def read_audio(
    path: Path | str,
    channel: Channel | None = None,
    start: float | None = None,
    end: float | None = None,
    max_seconds: float | None = None,
) -> tuple[np.ndarray, int]:
    """The mono float32 wave from `start` to `end` seconds, and its rate.

    `channel` counts from 0, or is "mix". It may be None unless the channels differ. A span longer than
    `max_seconds` is refused before it is decoded.
    """
    with _opened(Path(path)) as sound:
        rate = sound.samplerate
        first, last = _span(sound, start, end, path)
        if max_seconds is not None and last - first > max_seconds * rate:
            raise InputError(
                f"{path} gives a clip of {(last - first) / rate:,.1f} s, and the limit is {max_seconds:g} s; "
                "label shorter spans, with the columns `start` and `end`"
            )
        if first:
            sound.seek(first)
        frames = sound.read(last - first, dtype="float32", always_2d=True)
    if len(frames) < last - first:
        raise InputError(f"{path} is cut off: its audio ends early")
    if not np.isfinite(frames).all():
        raise InputError(f"{path} holds samples that are not finite numbers")
    return _one_channel(frames, channel, path), rate


@contextmanager
def _opened(path: Path) -> Iterator[soundfile.SoundFile]:
    if not path.is_file():
        raise InputError(f"{path} is a folder, not a file" if path.is_dir() else f"{path} does not exist")
    if path.stat().st_size == 0:
        raise InputError(f"{path} is empty")
    try:
        with soundfile.SoundFile(os.fsencode(path)) as sound:
            if _is_cut_off(sound):
                raise InputError(f"{path} is cut off: it holds less audio than its header declares")
            if sound.frames == 0:
                raise InputError(f"{path} is empty: it has a header but no audio")
            yield sound
    except soundfile.LibsndfileError as error:
        raise InputError(
            f"{path} is not audio that can be read, or is cut off ({error.error_string.rstrip('.')}); "
            "WAV, FLAC, MP3 and Ogg are among the formats that can"
        ) from None


def _is_cut_off(sound: soundfile.SoundFile) -> bool:
    """libsndfile reads what is left of a cut file without complaint, and tells of it only in its log."""
    sizes = re.search(r"^\s*(?:data|SSND|Data Size)\s*: (\d+) \(should be (\d+)\)", sound.extra_info, re.M)
    # Programs that write to a pipe cannot know the size, and declare about 2 or 4 GiB.
    return sizes is not None and int(sizes[2]) + 1 < int(sizes[1]) < 0x7FFF0000


def _span(
    sound: soundfile.SoundFile, start: float | None, end: float | None, path: Path | str
) -> tuple[int, int]:
    rate = sound.samplerate
    first = round((start or 0) * rate)
    last = sound.frames if end is None else round(end * rate)
    if not 0 <= first < min(last, sound.frames) or last > sound.frames + END_TOLERANCE * rate:
        raise InputError(
            f"{path} lasts {sound.frames / rate:.3f} s "
            f"and has no span from {first / rate:g} to {last / rate:g} s"
        )
    return first, min(last, sound.frames)


def _one_channel(frames: np.ndarray, channel: Channel | None, path: Path | str) -> np.ndarray:
    channels = frames.shape[1]
    if channel == "mix":
        return frames.mean(axis=1)
    if channel is None:
        if channels > 1 and np.ptp(frames, axis=1).max() > CHANNEL_TOLERANCE * np.abs(frames).max():
            raise InputError(
                f"{path} has {channels} channels that differ; choose left, right, mix or a number from 0, "
                "with --channel, the corpus's `channel` key or a `channel` column"
            )
        channel = 0
    if not 0 <= channel < channels:
        raise InputError(f"{path} has no channel {channel}: it has {channels}, counted from 0")
    return np.ascontiguousarray(frames[:, channel])
