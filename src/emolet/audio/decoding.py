"""Reading an audio file to its end, or refusing it by name.

WAV, FLAC and the like have a known length and exact seeks, so libsndfile reads them in place. Anything
else is decoded once, from start to end, into a temporary file, from which spans are then read.
"""

import math
import os
import re
import stat
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from io import BufferedReader
from pathlib import Path
from tempfile import SpooledTemporaryFile, gettempdir
from typing import NamedTuple

import numpy as np
import soundfile
import soxr

from emolet.audio import containers
from emolet.audio.channels import one_channel
from emolet.audio.containers import DAMAGED, ENDS_EARLY, BadAudio, ByteRange, PartFile
from emolet.config.corpus import Channel
from emolet.errors import InputError

# Annotations are rounded, so a span may end this many seconds after its file.
END_TOLERANCE = 0.05
# The last files are remembered for their next span, up to this number and this much decoded audio.
_KEPT_FILES = 128
_KEPT_BYTES = 1 << 32
# Decoded audio of more bytes than this waits on disk.
_IN_MEMORY = 1 << 18
_BLOCK = 1 << 16


class AudioInfo(NamedTuple):
    """A file's sample `rate` in Hz, its length in `frames` (samples of one channel), and its `channels`."""

    rate: int
    frames: int
    channels: int

    @property
    def seconds(self) -> float:
        return self.frames / self.rate


class Audio(NamedTuple):
    """An open file. `read(first, last)` gives float32 `[samples, channels]`, without the sample `last`."""

    info: AudioInfo
    read: Callable[[int, int], np.ndarray]


def probe_audio(path: Path | str) -> AudioInfo:
    """The file's rate, true length and channels. In most compressed formats, that takes decoding it."""
    with open_audio(path, keep=True) as audio:
        return audio.info


def read_audio(
    path: Path | str,
    channel: Channel | None = None,
    start: float | None = None,
    end: float | None = None,
    max_seconds: float | None = None,
) -> tuple[np.ndarray, int]:
    """Read one channel of an audio file, or of a span of it.

    Args:
        path: a file in any format that `docs/reference/audio-files.md` lists.
        channel: a number from 0, or "mix". It may be None unless the channels differ.
        start: of the span, in seconds. None is the start of the file.
        end: of the span, in seconds. None is the end of the file.
        max_seconds: a longer clip is refused, and a file that is too long is not decoded to its end.

    Returns:
        The float32 waveform `[samples]`, with a full scale of 1, and its sample rate in Hz.

    Raises:
        InputError: which names the file, if it is missing, damaged or cut off, or lacks the span or channel.

    Example:
        >>> waveform, rate = read_audio("call.m4a", channel=0, start=2.0, end=4.5)
    """
    limit = math.inf if max_seconds is None else max_seconds
    advice = f"and the limit is {limit:g} s; label shorter spans, with the columns `start` and `end`"
    is_span = bool(start) or end is not None
    # A file that outlasts the limit is then refused, whatever else it holds.
    refused_if_long = not is_span or (end or 0) - (start or 0) > limit + END_TOLERANCE
    try:
        with open_audio(path, longest=limit if refused_if_long else math.inf, keep=is_span) as (info, read):
            first, last = span_samples(info, start, end, path)
            if last - first > limit * info.rate:
                raise InputError(f"{path} gives a clip of {(last - first) / info.rate:,.1f} s, {advice}")
            return one_channel(read(first, last), channel, path), info.rate
    except _TooLong:
        raise InputError(f"{path} gives a clip of more than {limit:g} s, {advice}") from None


def span_samples(
    info: AudioInfo, start: float | None, end: float | None, path: Path | str
) -> tuple[int, int]:
    """First and last-plus-one sample of a span in seconds, which the file at `path` must hold."""
    rate, frames, _ = info
    first = round((start or 0) * rate)
    last = frames if end is None else round(end * rate)
    if not 0 <= first < min(last, frames) or last > frames + END_TOLERANCE * rate:
        raise InputError(
            f"{path} lasts {info.seconds:.3f} s and has no span from {first / rate:g} to {last / rate:g} s"
        )
    return first, min(last, frames)


@contextmanager
def open_audio(path: Path | str, *, longest: float = math.inf, keep: bool = False) -> Iterator[Audio]:
    """Open a file, whose every fault is an `InputError`.

    Decoding is given up after `longest` seconds. With `keep`, what was decoded serves later calls too.
    """
    path = Path(path)

    def read(first: int, last: int) -> np.ndarray:
        frames = audio.read(first, last)
        if len(frames) < last - first:
            raise BadAudio(ENDS_EARLY)
        if not np.isfinite(frames).all():
            raise BadAudio("holds samples that are not finite numbers")
        return frames

    try:
        _require_file(path)
        with path.open("rb") as file, ExitStack() as stack:
            audio = _open(file, path, longest, keep, stack)
            yield Audio(audio.info, read)
    except BadAudio as fault:
        raise InputError(f"{path} {fault}") from None
    except soundfile.LibsndfileError as error:
        raise InputError(f"{path} {DAMAGED} ({error.error_string.rstrip('.')})") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None


def _require_file(path: Path) -> None:
    """`Path.is_file` would hide why a file cannot be reached, such as a folder without permission."""
    try:
        mode = path.stat().st_mode
    except FileNotFoundError, NotADirectoryError, ValueError:
        raise BadAudio("does not exist") from None
    if not stat.S_ISREG(mode):
        raise BadAudio("is not a file")


class _TooLong(Exception):
    pass


# Of each recent file, the latest last: the part to read in place, the decoded audio, or the fault.
_known: dict[tuple[object, ...], ByteRange | Audio | str] = {}
# It also guards FFmpeg's log, and the position in each temporary file.
_lock = threading.RLock()
# A forked process would share those positions.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_known.clear)


def _open(file: BufferedReader, path: Path, longest: float, keep: bool, stack: ExitStack) -> Audio:
    status = os.fstat(file.fileno())
    if not status.st_size:
        raise BadAudio("is empty")
    key = (path, status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    sound = None
    with _lock:
        keep |= key in _known
        known = _known.pop(key, None)
        if known is None:
            try:
                parts = containers.find_parts(file, path)
                if len(parts) == 1 and not parts[0].demuxer:
                    sound = _libsndfile(file, path, parts[0], stack)
                in_place = sound is not None and sound.seekable() and sound.format != "MP3"
                known = parts[0] if in_place else _decode(file, path, parts, longest)
            except BadAudio as fault:
                known = str(fault)
        # The clock of a file system ticks slowly, so a file this new may change again and keep its times.
        if keep and abs(time.time() - status.st_ctime) > 0.02:
            _remember(key, known)
    if isinstance(known, str):
        raise BadAudio(known)
    if isinstance(known, Audio):
        return known
    opened = _libsndfile(file, path, known, stack) if sound is None else sound
    assert opened is not None

    def read(first: int, last: int) -> np.ndarray:
        if first != opened.tell():
            opened.seek(first)
        return opened.read(last - first, dtype="float32", always_2d=True)

    return Audio(AudioInfo(opened.samplerate, opened.frames, opened.channels), read)


def _remember(key: tuple[object, ...], known: ByteRange | Audio | str) -> None:
    if len(_known) >= _KEPT_FILES:
        del _known[next(iter(_known))]
    if isinstance(known, Audio):
        sizes = {
            other: 4 * audio.info.frames * audio.info.channels
            for other, audio in _known.items()
            if isinstance(audio, Audio)
        }
        while sum(sizes.values()) > _KEPT_BYTES:
            oldest = next(iter(sizes))
            del _known[oldest], sizes[oldest]
    _known[key] = known


def _libsndfile(
    file: BufferedReader, path: Path, part: ByteRange, stack: ExitStack
) -> soundfile.SoundFile | None:
    """The part as libsndfile opens it, or None if it cannot, or cannot tell its length."""
    if not part.libsndfile:
        return None
    whole = part == ByteRange(0, os.fstat(file.fileno()).st_size)
    # By name it reads faster, and knows headerless formats. But it would guess at a `.raw` or `.mp3` file.
    by_name = whole and path.suffix.lower() not in (".raw", ".mp3")
    source = os.fsencode(path) if by_name else PartFile(file, part)
    try:
        sound = stack.enter_context(soundfile.SoundFile(source))
    except soundfile.LibsndfileError:
        return None
    if _is_cut_off(sound, PartFile(file, part)):
        raise BadAudio(containers.CUT_OFF)
    return sound if 0 < sound.frames < 1 << 62 else None


def _is_cut_off(sound: soundfile.SoundFile, file: PartFile) -> bool:
    """libsndfile reads what is left of a cut file without complaint, and tells of it only in its log."""
    if sound.format == "NIST":  # for which it logs nothing
        declared = re.search(rb"sample_count -i (\d+)", file.read(1024) or b"")
        return declared is not None and sound.frames < int(declared[1])
    pattern = r"^ *(?:data|SSND|Data Size|Riff size|riff) *: (\d+) \(should be (\d+)\)"
    sizes = re.search(pattern, sound.extra_info, re.M)
    # Some programs count the chunk's own 8 bytes.
    return sizes is not None and int(sizes[2]) + 8 < int(sizes[1]) < containers.UNKNOWN_SIZE


def _blocks(
    file: BufferedReader, path: Path, parts: list[ByteRange]
) -> Generator[tuple[int, int, np.ndarray]]:
    """The audio of all parts in turn: a track's number, its rate, and `[samples, channels]`."""
    for part in parts:
        with ExitStack() as stack:
            sound = _libsndfile(file, path, part, stack)
            if sound is None:
                from emolet.audio import ffmpeg

                yield from ffmpeg.decode(PartFile(file, part), part.demuxer)
                continue
            # soundfile would seek after each read, which makes the MP3 decoder forget its last frames.
            sound.seekable = lambda: False
            left = sound.frames
            while left and len(block := sound.read(min(left, _BLOCK), dtype="float32", always_2d=True)):
                left -= len(block)
                yield 0, sound.samplerate, block
            # The length of an MP3 may be off by a frame, or by more if its bitrate is free.
            if left > (max(1152, sound.frames // 100) if sound.format == "MP3" else 0):
                raise BadAudio(ENDS_EARLY)


def _decode(file: BufferedReader, path: Path, parts: list[ByteRange], longest: float) -> Audio:
    """All tracks side by side, at the highest rate and with the most channels that they ever have."""
    rate = 0
    widths: dict[int, int] = {}
    while True:
        tracks: dict[int, _Track] = {}
        try:
            with closing(_blocks(file, path, parts)) as blocks:
                for number, block_rate, block in blocks:
                    wider = block_rate > rate or block.shape[1] > widths.get(number, math.inf)
                    rate, widths[number] = max(rate, block_rate), max(widths.get(number, 0), block.shape[1])
                    if wider and tracks:
                        break  # and start again
                    if number not in tracks:
                        tracks[number] = _Track(rate, widths[number])
                    tracks[number].add(block, block_rate)
                    if tracks[number].frames > longest * rate:
                        raise _TooLong
                else:
                    return _side_by_side([tracks[number] for number in sorted(tracks)], rate)
        except soundfile.LibsndfileError:
            # It stumbles over the times in some intact Opus files. Their checksums are right, so try FFmpeg.
            if not any(part.libsndfile and part.demuxer == "ogg" for part in parts):
                raise BadAudio(DAMAGED) from None
            parts = [part._replace(libsndfile=False) for part in parts]


class _Track:
    """Decoded audio of one rate and width, in a temporary file that goes when the track does."""

    def __init__(self, rate: int, channels: int) -> None:
        self.rate, self.channels, self.frames = rate, channels, 0
        self._file = SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        self._given_rate = rate
        self._resampler: soxr.ResampleStream | None = None

    def __del__(self) -> None:
        with suppress(OSError):  # The disk may be full.
            self._file.close()

    def add(self, block: np.ndarray, rate: int) -> None:
        if rate != self._given_rate:
            self.flush()
            self._given_rate = rate
            self._resampler = (
                soxr.ResampleStream(rate, self.rate, self.channels) if rate != self.rate else None
            )
        if missing := self.channels - block.shape[1]:
            block = np.pad(block, ((0, 0), (0, missing)), "edge" if block.shape[1] == 1 else "constant")
        self._write(self._resampler.resample_chunk(np.ascontiguousarray(block)) if self._resampler else block)

    def flush(self) -> None:
        if self._resampler:
            self._write(self._resampler.resample_chunk(np.empty((0, self.channels), np.float32), last=True))

    def _write(self, block: np.ndarray) -> None:
        try:
            self._file.write(block.tobytes())
        except OSError as error:
            raise BadAudio(
                f"cannot be decoded into {gettempdir()}: {error.strerror}; set TMPDIR to another folder"
            ) from None
        self.frames += len(block)

    def read(self, first: int, last: int) -> np.ndarray:
        """Silence follows a track that ends before the others."""
        frames = np.zeros((last - first, self.channels), np.float32)
        with _lock:
            self._file.seek(4 * self.channels * first)
            self._file.readinto(frames.data)
        return frames


def _side_by_side(tracks: list[_Track], rate: int) -> Audio:
    for track in tracks:
        track.flush()
    frames = max((track.frames for track in tracks), default=0)
    if not frames:
        raise BadAudio(containers.NO_AUDIO)

    def read(first: int, last: int) -> np.ndarray:
        pieces = [track.read(first, last) for track in tracks]
        return pieces[0] if len(pieces) == 1 else np.hstack(pieces)

    return Audio(AudioInfo(rate, frames, sum(track.channels for track in tracks)), read)
