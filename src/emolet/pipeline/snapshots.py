"""A study as it was launched. Jobs read this, so the config may be edited while they wait in a queue."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from emolet.atomic import write_json, write_text
from emolet.config.study import Study
from emolet.pipeline.fingerprints import fingerprint
from emolet.pipeline.graph import Graph
from emolet.pipeline.stages import SCRATCH

_RUNS = SCRATCH / "runs"


class Run(NamedTuple):
    arguments: str  # Those that chose the config.
    snapshot: Path
    files: set[Path]  # Of all its jobs, as the code of that day named them.

    @property
    def name(self) -> str:
        return self.arguments or "the demo"


def write_snapshot(graph: Graph) -> Path:
    study = graph.study.model_dump(mode="json", exclude_unset=True)
    text = json.dumps({"study": study, "sources": graph.sources})
    path = SCRATCH / f"study-{fingerprint(text)}.json"
    if not path.exists():
        write_text(path, text)
    return path


def read_snapshot(path: Path) -> tuple[Study, dict[str, Any]]:
    """The study, and the identities of its datasets."""
    content = json.loads(path.read_text(encoding="utf-8"))
    return Study.parse(content["study"]), content["sources"]


def remember_run(run: Run) -> None:
    """It replaces an earlier run with the same arguments."""
    content = [run.arguments, str(run.snapshot), sorted(map(str, run.files))]
    write_json(_RUNS / f"{fingerprint(run.arguments)}.json", content)


def remembered_runs() -> list[Run]:
    """The studies that have run in this folder, the latest last."""
    records = sorted(_RUNS.glob("[!.]*.json"), key=lambda file: file.stat().st_mtime_ns)
    runs = (json.loads(record.read_bytes()) for record in records)
    return [Run(arguments, Path(snapshot), set(map(Path, files))) for arguments, snapshot, files in runs]
