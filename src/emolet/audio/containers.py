"""Finding the audio in a file's bytes, and what is missing from it.

Decoders stop where the first header says, and pass over what is damaged. So the structure of a file is
checked here first, and files that were joined are taken apart.
"""

import io
import mmap
import re
import zlib
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from emolet.audio.formats import HEADERLESS, RAW, SIGNATURE

CUT_OFF = "is cut off: it holds less audio than its header declares"
NO_AUDIO = "is empty: it has a header but no audio"
ENDS_EARLY = "is cut off: its audio ends early"
DAMAGED = "is damaged or cut off: part of its audio cannot be decoded"

# Programs that write to a pipe declare about 2 or 4 GiB.
UNKNOWN_SIZE = 0x7FFF0000
# More bytes than an MP3 frame has. Fewer after the last frame are no audio.
_SCRAP = 2048
# Stray bytes follow many finished WAV files. Those that would last less than this are not taken as audio.
_STRAY_SECONDS = 0.05
_SEARCH_BLOCK = 1 << 22
_TAG = re.compile(rb"ID3[\2-\4]|TAG|APETAGEX|LYRICSBEGIN")
_NOT_ZERO = re.compile(rb"[^\0]")
_SYNC = re.compile(rb"\xff(?=[\xe2-\xfd])")
# The bytes with which each of several joined files starts, in formats that have no sizes to follow.
_STARTS = re.compile(
    rb"fLaC[\0\x80]\0\0\x22|#!AMR(-WB)?\n|\x1aE\xdf\xa3.{1,40}B\x82.{1,8}(webm|matroska)|caff\0\x01\0\0desc"
    rb"|FLV\x01.\0\0\0\t|0&\xb2\x75\x8e\x66\xcf\x11\xa6\xd9\0\xaa\0\x62\xce\x6c",
    re.S,
)
_TRANSPORT = re.compile(rb"(G.{187}){4}", re.S)
# The object in an ASF header that holds the size of the file, which is 0 if it was streamed.
_ASF_SIZE = re.compile(rb"\xa1\xdc\xab\x8c\x47\xa9\xcf\x11\x8e\xe4\0\xc0\x0c\x20\x53\x65.{24}(.{8})", re.S)
# kbit/s of MPEG 1 and of the later versions, by layer.
_LOW_BITRATES = (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0)
_BITRATES = {
    (True, 1): (0, 32, 64, 96, 128, 160, 192, 224, 256, 288, 320, 352, 384, 416, 448, 0),
    (True, 2): (0, 32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384, 0),
    (True, 3): (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0),
    (False, 1): (0, 32, 48, 56, 64, 80, 96, 112, 128, 144, 160, 176, 192, 224, 256, 0),
    (False, 2): _LOW_BITRATES,
    (False, 3): _LOW_BITRATES,
}
# Flags of an Ogg page, within its stream.
_FIRST_PAGE, _LAST_PAGE = 2, 4
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


class BadAudio(Exception):
    """What is wrong with a file, in words that follow its name."""


class ByteRange(NamedTuple):
    """The bytes from `start` to `end` of a file, which a decoder can take as a file of their own."""

    start: int
    end: int
    header: bytes = b""  # takes the place of the first bytes
    libsndfile: bool = True  # whether to try it before FFmpeg
    demuxer: str | None = None  # FFmpeg's name for the format, if it is known


class PartFile(io.RawIOBase):
    """A part as a file object. It has no name, so no decoder can take one for an address or a format."""

    def __init__(self, file: io.BufferedReader, part: ByteRange) -> None:
        self._file, self._part, self._at = file, part, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origins = {io.SEEK_SET: 0, io.SEEK_CUR: self._at, io.SEEK_END: self._part.end - self._part.start}
        self._at = max(0, origins[whence] + offset)
        return self._at

    def readinto(self, buffer: Any) -> int:
        at = min(self._part.start + self._at, self._part.end)
        self._file.seek(at)
        content = self._file.read(min(len(buffer), self._part.end - at))
        header = self._part.header[self._at : self._at + len(content)]
        buffer[: len(content)] = header + content[len(header) :]
        self._at += len(content)
        return len(content)


def find_parts(file: io.BufferedReader, path: Path) -> list[ByteRange]:
    """The recordings in a file, of which there is usually one. Raises `BadAudio` if some of one is lost."""
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        suffix = path.suffix.lower()
        at = _after_id3(data, 0)
        if not SIGNATURE.match(data, at) and _next_row(data, at, len(data), at + 2) is None:
            if suffix in RAW:
                raise BadAudio("is raw audio, which does not tell its rate; convert it to WAV")
            if suffix in HEADERLESS:
                demuxer = HEADERLESS[suffix]
                return [ByteRange(0, len(data), libsndfile=not demuxer, demuxer=demuxer)]
        parts: list[ByteRange] = []
        while at < len(data):
            head = data[at : at + 12]
            if head[:4] in (b"RIFF", b"RIFX", b"RF64", b"FORM") and head[8:] in (b"WAVE", b"AIFF", b"AIFC"):
                found, at = _wav(data, at)
            elif head[:4] == b"RIFF" and head[8:] == b"AVI ":
                found, at = _avi(data, at)
            elif head[:4] == b"OggS":
                found, at = _ogg(data, at)
            elif head[4:8] == b"ftyp":
                found, at = _mp4(data, at)
            elif _STARTS.match(data, at):
                found, at = _joined(file, at, len(data)), len(data)
            elif _TRANSPORT.match(data, at):
                found, at = _transport_stream(file, at, len(data)), len(data)
            elif SIGNATURE.match(data, at):
                found, at = [ByteRange(at, len(data))], len(data)
            else:
                found, at = list(_frames(data, at, len(data))), len(data)
            parts += found
            at = _after_id3(data, at + 128 if data[at : at + 3] == b"TAG" else at)
        if len(parts) > 1:
            parts = [_untrimmed(data, part, part is parts[0]) for part in parts]
        return parts or [ByteRange(0, len(data), libsndfile=suffix != ".mp3" or _is_free_format(data))]


def _after_id3(data: mmap.mmap, at: int) -> int:
    while len(head := data[at : at + 10]) == 10 and head[:3] == b"ID3" and max(head[6:]) < 0x80:
        at += (20 if head[5] & 0x10 else 10) + (head[6] << 21 | head[7] << 14 | head[8] << 7 | head[9])
    return at


def _is_padding(data: mmap.mmap, at: int, end: int) -> bool:
    return bool(_TAG.match(data, at, end)) or not _NOT_ZERO.search(data, at, end)


def _wav(data: mmap.mmap, start: int) -> tuple[list[ByteRange], int]:
    """A WAV or AIFF file, and where it ends. Its audio may go on after the size in its header."""
    form = data[start : start + 4]
    order: Any = "big" if form in (b"RIFX", b"FORM") else "little"

    def number(at: int, width: int = 4) -> int:
        return int.from_bytes(data[at : at + width], order)

    def after_chunks(at: int) -> int:
        while re.fullmatch(rb"(?!RIF[FX]|RF64|FORM)\w[ -~]{3}", data[at : at + 4]):
            if at + 8 + number(at + 4) > len(data):
                return len(data) if data[at : at + 4] in (b"LIST", b"id3 ", b"ID3 ") else at
            at += 8 + number(at + 4)
            if (at - start) % 2 and data[at : at + 1] == b"\0":  # the padding of an odd chunk
                at += 1
        return at

    at, codec, bytes_per_second = start + 12, 0, 32000
    while data[at : at + 4] not in (b"data", b"SSND"):
        if at >= len(data) or not data[at]:
            return [ByteRange(start, len(data))], len(data)
        if data[at : at + 4] == b"fmt ":
            codec, bytes_per_second = number(at + 8, 2), number(at + 16)
        at += 8 + number(at + 4) + number(at + 4) % 2
    first = at + 8
    size_at, width = (start + 28, 8) if form == b"RF64" else (at + 4, 4)
    size = number(size_at, width)
    last = min(first + size, len(data))
    if len(data) + 8 < first + size and size < UNKNOWN_SIZE:  # Some programs count the chunk's own 8 bytes.
        raise BadAudio(CUT_OFF)
    end = max(after_chunks(last), after_chunks(min(last + size % 2, len(data))))
    header = bytearray()
    stray = len(data) - end < _STRAY_SECONDS * bytes_per_second or _is_padding(data, end, len(data))
    finished = end > last + 1 or end == len(data) or SIGNATURE.match(data, end) or (size > 8 and stray)
    if finished and last <= first:
        raise BadAudio(NO_AUDIO)
    if not finished:
        last = end = len(data)
        if last - first >= 1 << 8 * width:
            raise BadAudio("holds more audio than the 4 GiB that its header can declare; convert it to FLAC")
        header += data[start:first]
        header[size_at - start : size_at - start + width] = (last - first).to_bytes(width, order)
        whole_at = 20 if form == b"RF64" else 4
        header[whole_at : whole_at + width] = min(last - start - 8, 256**width - 1).to_bytes(width, order)
    if not SIGNATURE.match(data, end):
        end = len(data)
    if codec in (0x50, 0x55):  # MP2 and MP3
        return list(_frames(data, first, last)) or [ByteRange(start, end, libsndfile=False)], end
    return [ByteRange(start, end, bytes(header))], end


def _avi(data: mmap.mmap, start: int) -> tuple[list[ByteRange], int]:
    """An AVI file and where it ends. It is a row of chunks, some of which hold further chunks."""
    at, end = start, start + 1
    while at < end or data[at + 8 : at + 12] == b"AVIX":
        name, size = data[at : at + 4], int.from_bytes(data[at + 4 : at + 8], "little")
        if name == b"RIFF":
            end = at + 8 + size if 0 < size < UNKNOWN_SIZE else len(data)
        if end > len(data):
            raise BadAudio(CUT_OFF)
        holds_chunks = name == b"RIFF" or data[at + 8 : at + 12] in (b"movi", b"rec ")
        at += 12 if holds_chunks else 8 + size + size % 2
        if not name.strip().isalnum() or at > end + 1:
            raise BadAudio(DAMAGED)
    return [ByteRange(start, end, libsndfile=False, demuxer="avi")], end


def _ogg(data: mmap.mmap, at: int) -> tuple[list[ByteRange], int]:
    """The links of an Ogg chain, and where it ends. Pages have a checksum, and are numbered by stream."""
    starts: list[int] = []
    streams: list[int] = []
    expected: dict[bytes, int | None] = {}
    flags = 0
    while data[at : at + 4] == b"OggS":
        body = at + 27 + sum(data[at + 26 : at + 27])
        end = body + sum(data[at + 27 : body])
        if end > len(data):
            raise BadAudio(ENDS_EARLY)
        page = data[at:end]
        serial, number = page[14:18], int.from_bytes(page[18:22], "little")
        if not starts or (page[5] & _FIRST_PAGE and not flags & _FIRST_PAGE):
            starts.append(at)
            streams.append(0)
            expected = {}
        if page[22:26] != _ogg_checksum(page) or expected.get(serial) not in (None, number):
            raise BadAudio(DAMAGED)
        flags, at = page[5], end
        if flags & _FIRST_PAGE:
            streams[-1] += 1
        # The capture of a broadcast jumps from the headers, which have no time, to a later page.
        expected[serial] = number + 1 if any(page[6:14]) else None
    if not flags & _LAST_PAGE and at < len(data) and not _TAG.match(data, at):
        raise BadAudio(DAMAGED if data.find(b"OggS", at) > 0 else ENDS_EARLY)
    links = zip(pairwise([*starts, at]), streams, strict=True)
    parts = [ByteRange(*ends, libsndfile=count == 1, demuxer="ogg") for ends, count in links]
    following = data.find(b"OggS\0", at)
    return parts, at if following < 0 else following


def _ogg_checksum(page: bytes) -> bytes:
    """zlib's CRC-32 is Ogg's with the bits in the other order, and inverted before and after."""
    blank = (page[:22] + bytes(4) + page[26:]).translate(_REVERSED_BITS)
    return (zlib.crc32(blank, 0xFFFFFFFF) ^ 0xFFFFFFFF).to_bytes(4, "big").translate(_REVERSED_BITS)


def _mp4(data: mmap.mmap, start: int) -> tuple[list[ByteRange], int]:
    """An MP4 file and where it ends. It is a row of boxes, each with its size."""
    at, fragmented = start, False
    while at + 8 <= len(data) and (at == start or data[at + 4 : at + 8] != b"ftyp"):
        size, kind = int.from_bytes(data[at : at + 4]), data[at + 4 : at + 8]
        size = int.from_bytes(data[at + 8 : at + 16]) if size == 1 else size or len(data) - at
        fragmented |= kind == b"moof"
        if not kind.isalnum() or size < 8 or at + size > len(data):
            if kind in (b"mdat", b"moov", b"moof"):
                raise BadAudio(CUT_OFF)
            if fragmented or data.find(b"moof", at) > 0:
                raise BadAudio(DAMAGED)
            at = len(data)  # Some phones add data of their own.
        else:
            at += size
    return [ByteRange(start, at, libsndfile=False, demuxer="mov")], at


def _joined(file: io.BufferedReader, start: int, end: int) -> list[ByteRange]:
    """Files that start as the first does. They are sought in blocks, since a video may not fit in memory."""
    file.seek(start)
    head = file.read(_SEARCH_BLOCK // 64)
    size = _ASF_SIZE.search(head) if head.startswith(b"0&") else None
    if size and int.from_bytes(size[1], "little") > end - start:
        raise BadAudio(CUT_OFF)
    if head.startswith(b"FLV"):  # Each of its tags is followed by its size.
        file.seek(end - 4)
        if not 11 <= int.from_bytes(file.read(4)) < min(end - start, 1 << 24):
            raise BadAudio(ENDS_EARLY)
    starts = set()
    for at in range(start, end, _SEARCH_BLOCK):
        file.seek(at)
        block, hit = file.read(min(_SEARCH_BLOCK + 64, end - at)), -1
        while (hit := block.find(head[:4], hit + 1)) >= 0:
            if _STARTS.match(block, hit):
                starts.add(at + hit)
    libsndfile = head.startswith((b"fLaC", b"caff"))
    return [ByteRange(*ends, libsndfile=libsndfile) for ends in pairwise([*sorted(starts), end])]


def _transport_stream(file: io.BufferedReader, start: int, end: int) -> list[ByteRange]:
    """An MPEG transport stream is a row of packets of 188 bytes, each of which starts with a G."""
    if (end - start) % 188:
        raise BadAudio(DAMAGED)
    file.seek(start)
    while block := file.read(_SEARCH_BLOCK // 188 * 188):
        if block[::188].strip(b"G"):
            raise BadAudio(DAMAGED)
    return [ByteRange(start, end, libsndfile=False, demuxer="mpegts")]


def _frames(data: mmap.mmap, at: int, end: int) -> Iterator[ByteRange]:
    """The rows of MP3 or ADTS frames between tags. There are none if no frame is near the start."""
    content = _NOT_ZERO.search(data, at, end)
    start = _next_row(data, content.start(), end, content.start() + 32 * _SCRAP) if content else None
    while start is not None:
        declared, is_adts = _declared_frames(data, start), not data[start + 1] & 6
        at, count, bitrates = start, 0, set()
        while (size := _frame_size(data[at : at + 6])) and at + size <= end:
            starts_anew = _declared_frames(data, at) is not None or _format(data, at) != _format(data, start)
            if count and starts_anew:
                break
            bitrates.add(data[at + 2] >> 4)
            at, count = at + size, count + 1
        unfinished = size > 0 and at + size > end
        tagged = _after_id3(data, at)
        following = None if unfinished else _next_row(data, tagged, end, end)
        # Encoders differ in whether they count the frame that holds the count.
        complete = bool(declared) and declared in (count - 1, count)
        if declared and count < declared:
            raise BadAudio(CUT_OFF if following is None else DAMAGED)
        # Recorders of a constant bitrate write blocks of bytes, and so stop in the middle of a frame.
        if unfinished and (is_adts or len(bitrates) > 1):
            raise BadAudio(ENDS_EARLY)
        if following is None:
            ends_well = unfinished or end - at < _SCRAP or _is_padding(data, at, end)
        else:
            ends_well = following == at or _TAG.match(data, at) is not None
        if not (complete or ends_well):
            raise BadAudio(DAMAGED)
        # libsndfile guesses the length of an MP3 that does not declare it, and stops there.
        yield ByteRange(start, at, libsndfile=complete, demuxer="aac" if is_adts else "mp3")
        start = following


def _next_row(data: mmap.mmap, at: int, end: int, latest: int) -> int | None:
    """Where frames of one format follow each other, too often for chance or up to the end."""
    for sync in _SYNC.finditer(data, at, min(end, latest)):
        start = reached = sync.start()
        for _ in range(6):
            size = _frame_size(data[reached : reached + 6])
            if not size or _format(data, reached) != _format(data, start):
                break
            reached += size
        else:
            return start
        if start == at < reached <= end and (reached == end or _TAG.match(data, reached)):
            return start
    return None


def _format(data: mmap.mmap, at: int) -> tuple[int, int]:
    """The bits of a frame's header that tell its version, its layer and its rate."""
    return data[at + 1] & 0x1E, data[at + 2] & (0x0C if data[at + 1] & 6 else 0x3C)


def _frame_size(head: bytes) -> int:
    """The bytes in the MPEG or ADTS frame that starts with these six, or 0 if none does."""
    if len(head) < 6 or head[0] != 0xFF or head[1] < 0xE0:
        return 0
    version, layer = head[1] >> 3 & 3, 4 - (head[1] >> 1 & 3)
    if layer == 4:
        size = (head[3] & 3) << 11 | head[4] << 3 | head[5] >> 5
        return size if version > 1 and size > 7 else 0
    bitrate = 1000 * _BITRATES[version == 3, layer][head[2] >> 4]
    rate = (44100, 48000, 32000, 0)[head[2] >> 2 & 3] >> (2, 16, 1, 0)[version]
    if not bitrate or not rate:
        return 0
    padding = head[2] >> 1 & 1
    if layer == 1:
        return 4 * (12 * bitrate // rate + padding)
    return (72 if layer == 3 and version != 3 else 144) * bitrate // rate + padding


def _untrimmed(data: mmap.mmap, part: ByteRange, is_first: bool) -> ByteRange:
    """Players keep the encoder's padding where MP3 files were joined, and spans are timed in players."""
    if part.demuxer != "mp3" or not _declared_frames(data, part.start):
        return part
    if is_first:  # With a count of 0, the header trims only the start.
        header = data[part.start : _xing(data, part.start) + 8] + bytes(4)
        return part._replace(header=header, libsndfile=False)
    return part._replace(start=part.start + _frame_size(data[part.start : part.start + 6]), libsndfile=False)


def _xing(data: mmap.mmap, frame: int) -> int:
    """Where in an MP3 frame a Xing header would be."""
    mono = data[frame + 3] >> 6 == 3
    return frame + ((21 if mono else 36) if data[frame + 1] & 8 else (13 if mono else 21))


def _declared_frames(data: mmap.mmap, frame: int) -> int | None:
    """The count in a frame that is a Xing header, 0 if it has none, and None for a frame of audio."""
    at = _xing(data, frame)
    tag = data[at : at + 12]
    if len(tag) < 12 or tag[:7] not in (b"Xing\0\0\0", b"Info\0\0\0"):
        return None
    return int.from_bytes(tag[8:]) if tag[7] & 1 else 0


def _is_free_format(data: mmap.mmap) -> bool:
    """Such an MP3 has a bitrate of its own choice, which only libsndfile decodes."""
    at = _after_id3(data, 0)
    return bool(re.match(rb"\xff[\xe2-\xfd][\0-\x0b]", data[at : at + 3]))
