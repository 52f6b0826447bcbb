"""Decoding through FFmpeg, which is given one open file and may open nothing else."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import av
import av.logging
import numpy as np

from emolet.audio.containers import DAMAGED, BadAudio, PartFile

# Formats that hold their own audio. Playlists and scripts, which name other files, are not among them.
_DEMUXERS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dss,eac3,flac,flv,ilbc,loas,matroska,mov,mp3,mpeg,mpegts,"
    "nistsphere,ogg,qcp,rm,tta,w64,wav,wv"
)
# Times that differ by less than this many seconds are the jitter of a recorder's clock.
_JITTER = 0.1
# These formats may leave out a pause, of at most this many seconds. In the others, a gap is lost audio.
_WITH_PAUSES = ("matroska", "mov", "flv", "asf")
_LONGEST_PAUSE = 600
# Each kind of AMR has frames of 20 ms. From this type on they mark a pause, and FFmpeg fails on them.
_AMR = {"amrnb": (8000, 8), "amrwb": (16000, 9)}
_SAMPLES = {"u8": "u1", "s16": "i2", "s32": "i4", "s64": "i8", "flt": "f4", "dbl": "f8"}


def decode(file: PartFile, demuxer: str | None) -> Iterator[tuple[int, int, np.ndarray]]:
    """Blocks of all audio tracks: the track's number, its rate, and float32 `[samples, channels]`."""
    options = {"format_whitelist": demuxer or _DEMUXERS, "protocol_whitelist": "none"}
    if demuxer in ("mulaw", "alaw"):  # G.711 has this rate, but FFmpeg assumes 44.1 kHz.
        options["sample_rate"] = "8000"
    with _logged() as log:
        try:
            container = av.open(file, "r", demuxer, container_options=options)
        except av.FFmpegError:
            raise BadAudio(
                "is not audio that can be read, or is cut off; "
                "WAV, FLAC, MP3, M4A, Ogg and WebM are among the formats that can"
            ) from None
        with container:
            try:
                yield from _blocks(container)
            except av.FFmpegError:
                raise BadAudio(DAMAGED) from None
            # A demuxer that loses its place finds it again further on, and tells of it only in the log.
            name = container.format.name
            if not name.startswith("mov") and any(source == name for _, source, _ in log):
                raise BadAudio(DAMAGED)


@contextmanager
def _logged() -> Iterator[list[tuple[int, str, str]]]:
    """FFmpeg's errors, in a list and not on the terminal. These settings belong to the whole process."""
    level, skips = av.logging.get_level(), av.logging.get_skip_repeated()
    av.logging.set_level(av.logging.ERROR)
    av.logging.set_skip_repeated(False)
    try:
        with av.logging.Capture(local=False) as log:
            yield log
    finally:
        av.logging.set_level(level)
        av.logging.set_skip_repeated(skips)


def _blocks(container: Any) -> Iterator[tuple[int, int, np.ndarray]]:
    if not container.streams.audio:
        raise BadAudio("has no sound track")
    # Phones add a track of spatial sound, in a codec of their own, to the ordinary one.
    streams = [stream for stream in container.streams.audio if stream.codec_context]
    if not streams:
        raise BadAudio("has its sound in a codec that cannot be decoded; convert it to WAV")
    tracks = {stream.index: track for track, stream in enumerate(streams)}
    may_pause = container.format.name.startswith(_WITH_PAUSES)
    starts = [
        float(stream.start_time * stream.time_base) for stream in streams if stream.start_time is not None
    ]
    reached = dict.fromkeys(tracks, min(starts, default=None) if len(streams) > 1 else None)
    packets = dict.fromkeys(tracks, 0)
    for packet in container.demux(streams):
        index = packet.stream.index
        if packet.size:
            packets[index] += 1
        # The last packet of an unfinished WAV is short, and so counts as corrupt.
        if packet.is_corrupt and container.format.name != "wav":
            raise BadAudio(DAMAGED)
        for time, rate, samples in _decoded(packet):
            before = reached[index]
            gap = 0 if time is None or before is None else time - before
            if gap > _JITTER:
                if gap > _LONGEST_PAUSE or not (may_pause or packets[index] == 1):
                    raise BadAudio(DAMAGED)
                for left in range(round(gap * rate), 0, -rate):
                    yield tracks[index], rate, np.zeros((min(left, rate), samples.shape[1]), np.float32)
            yield tracks[index], rate, samples
            if known := [moment for moment in (time, before) if moment is not None]:
                reached[index] = max(known) + len(samples) / rate


def _decoded(packet: Any) -> Iterator[tuple[float | None, int, np.ndarray]]:
    """The frames of a packet: the time of each if it is known, its rate and its samples."""
    if packet.size and (amr := _AMR.get(packet.stream.codec_context.name)):
        rate, first_pause = amr
        if bytes(packet)[0] >> 3 & 15 >= first_pause:
            yield None, rate, np.zeros((rate // 50, 1), np.float32)
            return
    for frame in packet.decode():
        kind, values = _SAMPLES[frame.format.name.rstrip("p")], frame.samples * frame.layout.nb_channels
        planes = [np.frombuffer(plane, kind, values // len(frame.planes)) for plane in frame.planes]
        samples = np.stack(planes, axis=1) if len(planes) > 1 else planes[0].reshape(frame.samples, -1)
        if samples.dtype.kind != "f":
            full_scale = 2.0 ** (8 * samples.itemsize - 1)
            offset = 1 if samples.dtype.kind == "u" else 0
            samples = samples / full_scale - offset
        yield frame.time, frame.sample_rate, samples.astype(np.float32, copy=False)
