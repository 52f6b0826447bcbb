"""The content digest of a local corpus. The Snakefile asks for it at every start, so it is remembered."""

import hashlib
import json
import os
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from emolet.atomic import write_text
from emolet.config.corpus import CorpusSettings
from emolet.corpora.files import walk
from emolet.corpora.listing import list_recordings

# File systems keep coarse times, so a file this fresh could change again and keep its time.
SETTLING_NS = 2_000_000_000


def digest_of(content: Any) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def content_digest(settings: CorpusSettings, root: Path, cache: Path) -> str:
    """A digest of every clip's description and file. A folder in which nothing changed is not read again."""
    memory = cache / f"content-{digest_of([str(root.absolute()), settings.model_dump_json()])[:16]}.json"
    # A table's files may lie anywhere, so no folder vouches for them.
    state = None if settings.manifest else _state(root)
    known = _recall(memory)
    if state in known:
        return str(known[state])

    listing = list_recordings(settings, root)
    # Datasets that take different clips of one folder would overwrite each other's memory.
    source = digest_of([str((settings.manifest or root).absolute()), settings.reader, settings.max_clips])
    files = [str(clip.file) for clip in listing.recordings]
    digests = file_digests(files, cache / f"digests-{source[:16]}.json")
    clips = [
        (*clip.description(), digests[file]) for clip, file in zip(listing.recordings, files, strict=True)
    ]
    # A faulty row adds no clip, but it must not pass because the clips were built before it was typed.
    content = digest_of([clips, len(listing.errors)])
    if state:
        write_text(memory, json.dumps({state: content}))
    return content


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


def file_digests(files: Iterable[str], memory: Path) -> dict[str, str | None]:
    """The SHA-256 of each file, or None if it cannot be read. Only files that changed are read again."""
    known = _recall(memory)
    settled = {}
    digests: dict[str, str | None] = dict.fromkeys(files)
    for file in digests:
        stamp = _stamp(file)
        old_stamp, digest = known.get(file, (None, None))
        if stamp and stamp != old_stamp:
            digest = _read_digest(file)
        if stamp and digest:
            digests[file] = digest
            if _is_settled(stamp):
                settled[file] = [stamp, digest]
    if settled != known:
        write_text(memory, json.dumps(settled))
    return digests


def _recall(memory: Path) -> Any:
    return json.loads(memory.read_text(encoding="utf-8")) if memory.exists() else {}


def _stamp(file: str) -> list[int] | None:
    try:
        status = os.stat(file)  # noqa: PTH116 (making a Path would take longer)
    except OSError, ValueError:
        return None  # the check names it, with all other bad files
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _is_settled(stamp: list[int]) -> bool:
    return time.time_ns() - stamp[-1] > SETTLING_NS


def _read_digest(file: str) -> str | None:
    try:
        with Path(file).open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return None
