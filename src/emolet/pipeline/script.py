"""What surrounds the work of every script in `workflow_scripts/`: its arguments, signals and errors."""

import argparse
import inspect
import json
import os
import signal
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, get_args

from emolet.config.builtin import FRONTENDS
from emolet.config.kinds import FrontendSettings
from emolet.config.settings import Settings
from emolet.errors import InputError
from emolet.pipeline.fingerprints import require_planned_code
from emolet.pipeline.finished import CHECKSUMS_FILE, is_cache, is_finished, is_intact, seal
from emolet.pipeline.paths import result_of
from emolet.progress_bar import show_in_logs
from emolet.shutdown import spare_last_collection
from emolet.training.interruption import Interrupted


def run(work: Callable[..., None]) -> None:
    """Call `work` with the command line's arguments: an option for each of its parameters.

    A path may be that of a marker, which stands for its result. If the marker `output` stands for finished
    work, nothing is done. Settings are JSON, or the name of a JSON file.
    """
    spare_last_collection()
    signal.signal(signal.SIGTERM, _leave)
    parameters = inspect.signature(work).parameters
    given = vars(_parser(work).parse_args())
    output = given["output"] if _is_marker(given.get("output")) else None
    texts = [one for text in given.values() for one in (text if isinstance(text, list) else [text])]
    markers = [text for text in texts if _is_marker(text) and text != output]
    if output:
        show_in_logs()
        # `emolet status` finds the job by this line.
        slurm_job = f", SLURM job {os.environ['SLURM_JOB_ID']}" if "SLURM_JOB_ID" in os.environ else ""
        print(f"process {os.getpid()} on {socket.gethostname()}{slurm_job}", flush=True)
    try:
        arguments = {name: _read(text, parameters[name]) for name, text in given.items() if text is not None}
        if not output:
            work(**arguments)
            return
        if is_finished(output):
            print(f"{result_of(output)} is there already")
        else:
            require_planned_code()
            with _checking([result_of(marker) for marker in markers if is_cache(marker)]):
                work(**arguments)
            if is_cache(output):
                seal(result_of(output))
        print("finished", flush=True)
        # All is written, and taking torch's objects apart would cost most of a second.
        os._exit(0)
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")
    except Interrupted as interruption:
        sys.exit(f"stopped by SIGTERM, as at a time limit or a preemption: {interruption}")
    except KeyboardInterrupt:
        sys.exit("stopped by Ctrl-C")


def reporter(title: str) -> Callable[[str], None]:
    """Many jobs share one console, so each line says whose it is."""
    return lambda message: print(f"{title}: {message}" if title else message, flush=True)


def _parser(work: Callable[..., None]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=inspect.getdoc(work), formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name, parameter in inspect.signature(work).parameters.items():
        required = parameter.default is parameter.empty
        # A rule passes an input that its job lacks as an option without a value.
        count = "*" if parameter.annotation == list[Path] else None if required else "?"
        parser.add_argument(f"--{name.replace('_', '-')}", required=required, nargs=count)
    return parser


def _is_marker(text: Any) -> bool:
    return isinstance(text, str) and text.startswith("results/") and result_of(text) != Path(text)


def _read(text: Any, parameter: inspect.Parameter) -> Any:
    if parameter.annotation == list[Path]:
        return [result_of(path) for path in text]
    kind = (get_args(parameter.annotation) or [parameter.annotation])[0]
    if kind is Path:
        return result_of(text) if _is_marker(text) else Path(text)
    try:
        if kind in (str, int):
            return kind(text)
        content = json.loads(text if text.startswith(("{", "null")) else Path(text).read_bytes())
        if kind is FrontendSettings:
            kind = FRONTENDS[content["kind"]]
    except (ValueError, KeyError) as error:
        raise InputError(f"--{parameter.name}: cannot read {text}: {error}") from None
    return kind.parse(content) if content is not None and issubclass(kind, Settings) else content


@contextmanager
def _checking(caches: list[Path]) -> Iterator[None]:
    """Damage that left a file's size and time alone shows only when a job fails on it."""
    try:
        yield
    except Interrupted:
        raise
    except Exception:
        for cache in caches:
            if not is_intact(cache, thoroughly=True):
                (cache / CHECKSUMS_FILE).unlink(missing_ok=True)
                raise InputError(f"{cache} is damaged; the next run makes it again") from None
        raise


def _leave(*_: object) -> None:
    """For as long as there is nothing to save. SLURM's second SIGTERM must not cut the cleaning up."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sys.exit("stopped by SIGTERM, as at a time limit or a preemption")
