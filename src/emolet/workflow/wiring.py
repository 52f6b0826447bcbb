"""The answers that the rules need while Snakemake builds its graph. Nothing here imports torch."""

import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from snakemake.io import ancient
from snakemake_interface_common.exceptions import WorkflowError

from emolet.atomic import write_text
from emolet.config.study import Study
from emolet.errors import InputError
from emolet.workflow.fingerprints import fingerprint
from emolet.workflow.graph import RESULTS, SCRATCH, Cell, Generated, Graph, Measure

TABLES = RESULTS / "tables"
MODELS = RESULTS / "models"
_SOURCE = Path(__file__).parents[2]
# glibc would hand every large array back to the system, and fault it in again a moment later.
_KEEP_FREED_MEMORY = "MALLOC_MMAP_THRESHOLD_=1073741824 MALLOC_TRIM_THRESHOLD_=1073741824"


class Wiring:
    def __init__(self, config: dict[str, Any], root: Path, own_environments: bool) -> None:
        """`root` holds the Snakefile. With `own_environments`, jobs use the Python that is active in them."""
        try:
            self.study = Study.parse(config)
            self.graph = Graph(self.study)
        except InputError as error:
            # Snakemake would add a stack trace to any exception raised here.
            sys.exit(f"error: {error}")
        self.root = root
        self.python = "python" if own_environments else sys.executable
        content = self.study.model_dump(mode="json", exclude_unset=True)
        self.study_file = (
            SCRATCH / f"study-{fingerprint(content, list(self.study.grids), list(self.study.corpora))}.json"
        )
        if not self.study_file.exists():
            write_text(self.study_file, json.dumps(content))

    def script(self, name: str) -> str:
        """The start of the command that runs a script on this study, with the code that planned it."""
        # An installed package is found anyway, and its neighbours must not shadow a conda environment's.
        search = os.pathsep.join(filter(None, [str(_SOURCE), os.environ.get("PYTHONPATH")]))
        path = f"PYTHONPATH={shlex.quote(search)} " if _SOURCE.name == "src" else ""
        words = shlex.join(
            map(str, [self.python, self.root / "workflow_scripts" / f"{name}.py", self.study_file])
        )
        return f"{path}{_KEEP_FREED_MEMORY} {words}"

    def upstream(self, pattern: str) -> Any:
        """The input function of the rule whose output is `pattern`.

        Inputs are ancient: a folder's fingerprint already says whether its result is current.
        """

        def inputs(wildcards: Any) -> list[str]:
            file = Path(pattern.format(**wildcards))
            if file not in self.graph.jobs:
                raise WorkflowError(f"{file} is no result of the active study")
            needs = _needs(self.graph.jobs[file])
            # Snakemake would redo a finished result if a cache that it once read had to be rebuilt.
            return [
                ancient(str(need.file))
                for need in needs
                if need and (need.file.exists() or not file.exists())
            ]

        return inputs

    def table_inputs(self, _: Any) -> list[str]:
        cells = self.graph.cells
        files = {file for cell in cells for file in (cell.file, cell.split.file, cell.split.dataset.file)}
        current = _recorded(TABLES / "study.json") == self.graph.tables_fingerprint
        return [
            *map(str, sorted(files)),
            _stamp("tables", current and all(cell.file.exists() for cell in cells)),
        ]

    def final_models(self) -> list[str]:
        return [str(MODELS / dataset / f"{system}.safetensors") for dataset, system in self.graph.finals]

    def measures(self) -> list[str]:
        return list(map(str, self.graph.measures))

    def model_inputs(self, wildcards: Any) -> list[str]:
        cell = self.graph.finals.get((wildcards.dataset, wildcards.system))
        if cell is None:
            raise WorkflowError(
                f"the active study has no system '{wildcards.system}' on '{wildcards.dataset}'"
            )
        current = _recorded(MODELS / wildcards.dataset / f"{wildcards.system}.json") == cell.file.parent.name
        return [str(cell.file), _stamp(f"models/{wildcards.dataset}/{wildcards.system}", current)]

    def check_device(self) -> None:
        """Refuse a missing GPU before any corpus is decoded."""
        if self.study.device == "cuda":
            check = subprocess.run(
                self.script("check_device"), shell=True, capture_output=True, text=True, check=False
            )
            if check.returncode:
                sys.exit(check.stderr.strip())

    def print_table(self) -> None:
        if _recorded(TABLES / "study.json") == self.graph.tables_fingerprint:
            print("\n" + (TABLES / "table3.txt").read_text(encoding="utf-8"))


def _needs(job: Any) -> list[Any]:
    match job:
        case Measure():
            return [job.cell, job.cell.split.dataset, job.cell.split, job.cell.features, *job.others]
        case Cell():
            return [job.split.dataset, job.split, job.features, job.generated]
        case Generated():
            return [job.split.dataset, job.split, job.features]
    return [getattr(job, "dataset", None) or getattr(job, "download", None)]


def _recorded(path: Path) -> str | None:
    return json.loads(path.read_text(encoding="utf-8"))["fingerprint"] if path.exists() else None


def _stamp(name: str, current: bool) -> str:
    """An input that is newer than a result exactly when that result belongs to another study.

    Tables and final models have fixed names, so timestamps alone would keep those of the last study.
    """
    path = SCRATCH / "stamps" / name
    if not current or not path.exists():
        write_text(path, str(time.time_ns()))
    if current:
        os.utime(path, (0, 0))
    return str(path)
