"""The record of each run in a folder: its study, its jobs and its code, as they were when it began.

Jobs on a cluster read it, so the config may be edited while they wait. `status`, `clean` and `publish` read
it, so they still know the results of earlier code.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from emolet.atomic import atomic_path
from emolet.errors import InputError
from emolet.pipeline.config_files import ConfigOptions
from emolet.pipeline.fingerprints import fingerprint
from emolet.pipeline.paths import SCRATCH
from emolet.pipeline.plan import Plan

_RUNS = SCRATCH / "history"


@dataclass(frozen=True)
class Run:
    options: ConfigOptions  # Those that chose the config.
    snakefile: str | None  # The user's own, if it was not emolet's.
    study: dict[str, Any]
    plan: Plan
    code: dict[str, Any]

    @property
    def name(self) -> str:
        return " ".join(filter(None, [self.snakefile, str(self.options)])) or "the demo"

    @property
    def path(self) -> Path:
        return _RUNS / f"{fingerprint(self.name, self.study, list(self.plan.jobs), self.code)}.json"

    def save(self) -> Path:
        with atomic_path(path := self.path) as partial:
            partial.write_bytes(TypeAdapter(Run).dump_json(self))
        return path


def read_run(path: Path) -> Run:
    try:
        return TypeAdapter(Run).validate_json(path.read_bytes())
    except ValidationError:
        raise InputError(f"{path}, the record of a run, is damaged; delete it") from None


def run_files() -> list[Path]:
    """The latest last."""
    return sorted(_RUNS.glob("[!.]*.json"), key=lambda file: file.stat().st_mtime_ns)


def readable_runs() -> Iterator[Run]:
    """The latest first."""
    for file in reversed(run_files()):
        with suppress(InputError):
            yield read_run(file)
