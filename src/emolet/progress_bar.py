"""Progress bars: on a terminal, and in a job's log, where the run's console reads them."""

import threading
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

_in_logs = False


def show_in_logs() -> None:
    """From now on, write bars also where standard error is no terminal."""
    global _in_logs
    _in_logs = True
    # tqdm's own lock is shared between processes, and would start one more to watch over it.
    tqdm.set_lock(threading.RLock())


def progress_bar(doing: str, clips: Iterable[Any] | None = None, total: int | None = None) -> tqdm:
    """Counts `clips` as they are taken, or else calls of its `update`. Quick work shows no bar."""
    pace = {"disable": False, "mininterval": 2, "ascii": True} if _in_logs else {"disable": None}
    return tqdm(clips, doing, total, unit=" clips", delay=2, **pace)
