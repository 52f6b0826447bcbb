"""Whether a job's work is finished and undamaged, whatever has become of its marker."""

import json
from pathlib import Path

from emolet.atomic import write_json
from emolet.corpora.digests import digest_of, file_digests, read_digest
from emolet.pipeline.paths import MARKER, SCRATCH, result_of
from emolet.store.cells import RECORD_FILE

CHECKSUMS_FILE = "checksums.json"
# These carry checksums, and are made again unasked if they are damaged.
_CACHES = (
    *("audio", "clips", "attributes", "pools", "splits"),
    *("features", "generated", "pieces", "targets", "pretrained"),
)


def is_cache(marker: str | Path) -> bool:
    return Path(marker).name == MARKER and Path(marker).parts[1] in _CACHES


def is_finished(marker: str | Path) -> bool:
    result = result_of(marker)
    if is_cache(marker):
        return is_intact(result)
    if result.suffix == ".parquet":
        return result.exists()
    return (result / ("files" if result.parts[1] == "downloads" else RECORD_FILE)).exists()


def is_made_from(folder: Path, sources: str) -> bool:
    """Whether a folder of fixed name, such as that of the tables, records this fingerprint."""
    record = folder / ".sources"
    return record.exists() and record.read_bytes().strip() == sources.encode()


def seal(folder: Path) -> None:
    """Record the files of a finished cache."""
    files = [file for file in folder.glob("[!.]*.*") if file.name != CHECKSUMS_FILE]
    stamps = {file.name: [file.stat().st_size, file.stat().st_mtime_ns, read_digest(file)] for file in files}
    write_json(folder / CHECKSUMS_FILE, stamps)


def is_intact(folder: Path, thoroughly: bool = False) -> bool:
    """Unless `thoroughly`, a file that has kept its size and its time is not read."""
    try:
        stamps = json.loads((folder / CHECKSUMS_FILE).read_bytes())
        touched = {}
        for name, (size, time, digest) in stamps.items():
            status = (folder / name).stat()
            if status.st_size != size or (thoroughly and read_digest(folder / name) != digest):
                return False
            if status.st_mtime_ns != time:
                touched[str(folder / name)] = digest
    except OSError, ValueError, TypeError, AttributeError:
        return False
    memory = SCRATCH / f"digests-{digest_of(str(folder))[:16]}.json"
    return not touched or file_digests(touched, memory) == touched
