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
# An MP3 file need not declare its length, which is then estimated to within this part.
MP3_LENGTH_TOLERANCE = 0.01
_SKIP_BLOCK = 1 << 20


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
            _skip(sound, first)
        frames = sound.read(last - first, dtype="float32", always_2d=True)
        slack = MP3_LENGTH_TOLERANCE * sound.frames if sound.format == "MP3" else 0
    if len(frames) < max(1, last - first - slack):
        raise InputError(f"{path} is cut off: its audio ends early")
    if not np.isfinite(frames).all():
        raise InputError(f"{path} holds samples that are not finite numbers")
    return one_channel(frames, channel, path), rate


@contextmanager
def _opened(path: Path) -> Iterator[soundfile.SoundFile]:
    try:
        if not path.is_file():
            raise InputError(f"{path} is not a file" if path.exists() else f"{path} does not exist")
        if path.stat().st_size == 0:
            raise InputError(f"{path} is empty")
        if path.suffix.lower() == ".raw":
            raise InputError(f"{path} is raw audio, which does not tell its rate; convert it to WAV")
        with soundfile.SoundFile(os.fsencode(path)) as sound:
            if _is_cut_off(sound, path):
                raise InputError(f"{path} is cut off: it holds less audio than its header declares")
            if sound.frames == 0:
                raise InputError(f"{path} is empty: it has a header but no audio")
            yield sound
    except soundfile.LibsndfileError as error:
        raise InputError(
            f"{path} is not audio that can be read, or is cut off ({error.error_string.rstrip('.')}); "
            "WAV, FLAC, MP3 and Ogg are among the formats that can"
        ) from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None


def _is_cut_off(sound: soundfile.SoundFile, path: Path) -> bool:
    """libsndfile reads what is left of a cut file without complaint, and tells of it only in its log."""
    if sound.format == "NIST":  # for which it logs nothing
        with path.open("rb") as stream:
            declared = re.search(rb"sample_count -i (\d+)", stream.read(1024))
        return declared is not None and sound.frames < int(declared[1])
    log = sound.extra_info
    if "Junk after the last page" in log and "lacks an end-of-stream bit" in log:
        return True
    sizes = re.search(r"^ *(?:data|SSND|Data Size|Riff size|riff) *: (\d+) \(should be (\d+)\)", log, re.M)
    # Some programs count the chunk's own 8 bytes; those that write to a pipe declare about 2 or 4 GiB.
    return sizes is not None and int(sizes[2]) + 8 < int(sizes[1]) < 0x7FFF0000


def _skip(sound: soundfile.SoundFile, frames: int) -> None:
    if sound.seekable():
        sound.seek(frames)
    else:  # such as GSM, in which many calls are recorded
        for done in range(0, frames, _SKIP_BLOCK):
            sound.read(min(_SKIP_BLOCK, frames - done), dtype="int16")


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


def one_channel(frames: np.ndarray, channel: Channel | None, path: Path | str) -> np.ndarray:
    """The chosen channel of `frames[samples, channels]`. Errors call the audio `path`."""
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
