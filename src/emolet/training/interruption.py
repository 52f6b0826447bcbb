"""Leaving in good order when a scheduler asks for it."""

import signal
import threading

_asked = threading.Event()


class Interrupted(Exception):
    """The job has saved its checkpoint and leaves unfinished."""


def listen() -> None:
    """From now on SIGTERM only sets a flag: SLURM sends it twice, and the second must not cut the saving."""
    signal.signal(signal.SIGTERM, lambda *_: _asked.set())


def asked_to_leave() -> bool:
    return _asked.is_set()
