"""Content digests of local files, remembered by size and time."""

import hashlib
import json
import os
import time
from collections.abc import Iterable
from pathlib import Path

from emolet.atomic import write_text

# File systems keep coarse times, so a file this fresh could change again and keep its time.
SETTLING_NS = 2_000_000_000


def file_digests(files: Iterable[str], memory: Path) -> dict[str, str | None]:
    """The SHA-256 of each file, or None if it cannot be read. Only files that changed are read again."""
    known = json.loads(memory.read_text(encoding="utf-8")) if memory.exists() else {}
    settled = {}
    digests: dict[str, str | None] = dict.fromkeys(files)
    for file in digests:
        try:
            status = os.stat(file)  # noqa: PTH116 (making a Path would take longer)
            stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
            old_stamp, digest = known.get(file, (None, None))
            if stamp != old_stamp:
                with Path(file).open("rb") as stream:
                    digest = hashlib.file_digest(stream, "sha256").hexdigest()
        except OSError:
            continue  # the check names it, with all other bad files
        digests[file] = digest
        if time.time_ns() - status.st_ctime_ns > SETTLING_NS:
            settled[file] = [stamp, digest]
    if settled != known:
        write_text(memory, json.dumps(settled))
    return digests
