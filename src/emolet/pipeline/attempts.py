"""What became of a job that has no result: a small file beside its log, kept fresh while it runs."""

import json
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from emolet.atomic import write_json
from emolet.pipeline.stages import LOGS, log_of

_HEARTBEAT_SECONDS = 30
# Generous, since the clocks and the file caches of a cluster's nodes differ.
_SILENCE_SECONDS = 300
_KILLED = "killed without warning: out of memory or time, SIGKILL, a crash or a full disk"


@dataclass(frozen=True)
class Attempt:
    host: str
    pid: int
    slurm_job: str | None
    cause: str | None = None  # Of its failure. None while it runs.

    @property
    def place(self) -> str:
        return f"SLURM job {self.slurm_job} on {self.host}" if self.slurm_job else f"process {self.pid}"


@contextmanager
def attempting(file: Path) -> Iterator[None]:
    """Record that this process works on `file`, and why it failed if it does."""
    attempt, path = Attempt(socket.gethostname(), os.getpid(), os.environ.get("SLURM_JOB_ID")), _path(file)
    write_json(path, asdict(attempt))
    over = threading.Event()
    threading.Thread(target=_beat, args=(path, over), daemon=True).start()
    try:
        yield
    except BaseException as error:
        cause = str(error) if isinstance(error, SystemExit) else f"{type(error).__name__}: {error}"
        # On a full disk, the first error is the one to report.
        with suppress(OSError):
            write_json(path, asdict(replace(attempt, cause=cause.removeprefix("error: "))))
        raise
    finally:
        over.set()
    path.unlink(missing_ok=True)


def last_attempt(file: Path) -> Attempt | None:
    """None if no job has started on `file`, or the last one succeeded."""
    return _read(_path(file))


def running_attempts() -> list[Attempt]:
    """Of all jobs in this folder, whichever study they belong to."""
    attempts = (_read(path) for path in LOGS.rglob("[!.]*.attempt"))
    return [attempt for attempt in attempts if attempt and attempt.cause is None]


def _read(path: Path) -> Attempt | None:
    try:
        attempt, silence = Attempt(**json.loads(path.read_bytes())), time.time() - path.stat().st_mtime
    except FileNotFoundError:
        return None
    gone = attempt.host == socket.gethostname() and not _exists(attempt.pid)
    if attempt.cause is None and (gone or silence > _SILENCE_SECONDS):
        return replace(attempt, cause=_KILLED)
    return attempt


def _path(file: Path) -> Path:
    return Path(log_of(file)).with_suffix(".attempt")


def _beat(path: Path, over: threading.Event) -> None:
    while not over.wait(_HEARTBEAT_SECONDS):
        with suppress(OSError):
            os.utime(path)


def _exists(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    except PermissionError:  # It is another user's.
        pass
    return True
