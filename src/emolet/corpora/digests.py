"""What a local corpus holds, as digests. The Snakefile asks at every start, so they are remembered."""

import hashlib
import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from emolet.atomic import write_text
from emolet.config.corpus import CorpusSettings
from emolet.corpora.duplicates import linked_groups
from emolet.corpora.files import walk
from emolet.corpora.listing import list_recordings
from emolet.corpora.recording import Recording

# File systems keep coarse times, so a file this fresh could change again and keep its time.
SETTLING_NS = 2_000_000_000
# Of 16-bit audio at 16 kHz.
_BYTES_PER_SECOND = 32_000


class Contents(NamedTuple):
    """Moving the corpus, or reordering its rows, changes none of this."""

    audio: str  # A digest of each clip's name, file, span and channel.
    labels: str  # A digest of all else that is said of the clips.
    clips: int
    seconds: float  # A guess from the sizes of the files.
    groups: int  # Linked groups; 0 if a clip names neither speaker nor group.
    has_test_set: bool
    has_arrays: bool  # The reader itself takes them out of their files.
    problems: int  # Faulty rows, and files that cannot be read.
    classes: tuple[str, ...] = ()
    attributes: str = ""  # A digest of what no cell reads, if there is any.


def digest_of(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def names_digest(clip_ids: Iterable[str]) -> str:
    """Identifies a corpus by the names of its clips, in any order."""
    return digest_of(sorted(clip_ids))[:16]


def corpus_contents(settings: CorpusSettings, root: Path, cache: Path) -> Contents:
    """A folder in which nothing has changed is not listed again."""
    memory = cache / f"contents-{digest_of([str(root.absolute()), settings.model_dump_json()])[:16]}.json"
    # A table's files may lie anywhere, so no folder vouches for them.
    state = None if settings.manifest else _state(root)
    if state in (known := _recall(memory)):
        contents = Contents(*known[state])
        return contents._replace(classes=tuple(contents.classes))

    listing = list_recordings(settings, root)
    clips = listing.recordings
    # Datasets that take different clips of one folder would overwrite each other's memory.
    source = digest_of([str((settings.manifest or root).absolute()), settings.reader, settings.max_clips])
    digests = file_digests((str(clip.file) for clip in clips), cache / f"digests-{source[:16]}.json")
    heard = [(c.clip_id, digests[str(c.file)], c.start, c.end, c.channel, c.item) for c in clips]
    said = [(c.label, c.speaker, c.group, c.language, c.part, c.fold) for c in clips]
    groups = set(linked_groups(list({(c.speaker, c.group): c for c in clips}.values())))
    attributes = {clip.clip_id: clip.attributes for clip in clips if clip.attributes}
    contents = Contents(
        audio=digest_of(heard),
        # A faulty row adds no clip, but it must not pass because the clips were built before it was typed.
        labels=digest_of([said, len(listing.errors)]),
        clips=len(clips),
        seconds=sum(_guess_seconds(clip) for clip in clips if digests[str(clip.file)]),
        groups=0 if "" in groups else len(groups),
        has_test_set=any(clip.part == "test" for clip in clips),
        has_arrays=listing.load_array is not None,
        problems=len(listing.errors) + sum(digest is None for digest in digests.values()),
        classes=tuple(sorted({clip.label for clip in clips})),
        attributes=digest_of(attributes) if attributes else "",
    )
    if state:
        _remember(memory, {state: contents})
    return contents


def file_digests(files: Iterable[str], memory: Path) -> dict[str, str | None]:
    """The SHA-256 of each file, or None if it cannot be read. Only files that changed are read again."""
    known = _recall(memory)
    settled = {}
    digests: dict[str, str | None] = dict.fromkeys(files)
    for file in digests:
        stamp = _stamp(file)
        old_stamp, digest = known.get(file, (None, None))
        if stamp and stamp != old_stamp:
            digest = read_digest(file)
        if stamp and digest:
            digests[file] = digest
            if _is_settled(stamp):
                settled[file] = [stamp, digest]
    if settled != known:
        _remember(memory, settled)
    return digests


def read_digest(file: str | Path) -> str | None:
    try:
        with Path(file).open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return None


def _guess_seconds(clip: Recording) -> float:
    return clip.end - (clip.start or 0) if clip.end else clip.file.stat().st_size / _BYTES_PER_SECOND


def _state(root: Path) -> str | None:
    """A digest of the sizes and times of all files, and of the code that lists them; None if one is fresh."""
    stamps = []
    for folder, names in walk(root):
        prefix = f"{folder}{os.sep}"
        stamps += [(prefix + name, _stamp(prefix + name)) for name in names]
    if not all(_is_settled(stamp) for _, stamp in stamps if stamp):
        return None
    code = [file.read_text(encoding="utf-8") for file in sorted(Path(__file__).parent.rglob("*.py"))]
    return digest_of([stamps, code])


def _remember(memory: Path, content: dict[str, Any]) -> None:
    text = json.dumps(content)
    with suppress(OSError):  # In a folder that cannot be written, a dry run merely takes longer.
        write_text(memory, f"{hashlib.sha256(text.encode()).hexdigest()}\n{text}")


def _recall(memory: Path) -> dict[str, Any]:
    """Nothing, if the file is missing or its content no longer fits the checksum in its first line."""
    checksum, _, text = (memory.read_bytes() if memory.exists() else b"").partition(b"\n")
    return json.loads(text) if hashlib.sha256(text).hexdigest().encode() == checksum else {}


def _stamp(file: str) -> list[int] | None:
    try:
        status = os.stat(file)  # noqa: PTH116 (making a Path would take longer)
    except OSError, ValueError:
        return None  # The check names it, with all other bad files.
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _is_settled(stamp: list[int]) -> bool:
    return time.time_ns() - stamp[-1] > SETTLING_NS
