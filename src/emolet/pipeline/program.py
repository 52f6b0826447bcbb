"""What surrounds the work of every job: its arguments, signals and errors."""

import signal
import sys
from collections.abc import Callable
from contextlib import nullcontext
from functools import wraps
from pathlib import Path

from emolet.errors import InputError
from emolet.pipeline.attempts import attempting
from emolet.pipeline.graph import Graph
from emolet.pipeline.snapshots import read_snapshot
from emolet.pipeline.stages import STAGES
from emolet.shutdown import spare_last_collection
from emolet.training.interruption import Interrupted


def script(work: Callable[..., None]) -> Callable[[], None]:
    """Make `work(graph, *files)` a program, whose arguments are the study's snapshot and then `files`."""

    @wraps(work)
    def main() -> None:
        spare_last_collection()
        signal.signal(signal.SIGTERM, _leave)
        snapshot, *files = map(Path, sys.argv[1:])
        file = files[0] if files and files[0].parts[1] in STAGES else None
        try:
            with attempting(file) if file else nullcontext():
                _run(work, snapshot, files)
        except OSError as error:
            sys.exit(f"error: {error}")

    return main


def _run(work: Callable[..., None], snapshot: Path, files: list[Path]) -> None:
    try:
        study, sources = read_snapshot(snapshot)
        file = files[0] if files else None
        # Only this stage reads a corpus's own files, so only it must see whether they have changed.
        if file and file.parts[1] == "clips":
            del sources[file.parts[2]]
        graph = Graph(study, sources, file)
        # The graph has derived all fingerprints again, so the job's own is missing if anything has changed.
        if file and file.parts[1] in STAGES and file not in graph.jobs:
            raise InputError(f"the code or the data changed after {file.parent} was planned; run again")
        work(graph, *files)
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")
    except Interrupted as interruption:
        sys.exit(f"stopped by SIGTERM, as at a time limit or a preemption: {interruption}")
    except KeyboardInterrupt:
        sys.exit("stopped by Ctrl-C")


def _leave(*_: object) -> None:
    """For as long as there is nothing to save. SLURM's second SIGTERM must not cut the cleaning up."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sys.exit("stopped by SIGTERM, as at a time limit or a preemption")
