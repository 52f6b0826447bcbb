"""Results with fixed names, such as tables, for which timestamps alone would keep those of the last study."""

import json
import os
import time
from pathlib import Path

from emolet.atomic import write_text
from emolet.pipeline.stages import SCRATCH


def recorded(path: Path) -> str | None:
    """The fingerprint in a result's JSON record, if there is one."""
    return json.loads(path.read_text(encoding="utf-8"))["fingerprint"] if path.exists() else None


def stamp(name: str, current: bool) -> str:
    """An input that is newer than a result exactly when that result is not `current`."""
    path = SCRATCH / "stamps" / name
    if not current or not path.exists():
        write_text(path, str(time.time_ns()))
    if current:
        os.utime(path, (0, 0))
    return str(path)
