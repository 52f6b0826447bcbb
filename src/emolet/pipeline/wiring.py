"""The answers that the rules need while Snakemake builds its graph. Nothing here imports torch."""

import os
import shlex
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from snakemake.io import ancient
from snakemake.settings.types import DeploymentMethod
from snakemake_interface_common.exceptions import WorkflowError

from emolet.config.study import Study
from emolet.errors import InputError
from emolet.pipeline.config_files import ConfigOptions, whole_config
from emolet.pipeline.datasets import check_datasets
from emolet.pipeline.fingerprints import fingerprint
from emolet.pipeline.graph import Graph
from emolet.pipeline.resources import Requests, placement
from emolet.pipeline.snapshots import read_snapshot, write_snapshot
from emolet.pipeline.stages import RESULTS, SCRATCH, Cell, Generated, Group, Job, Measure
from emolet.pipeline.stamps import recorded, stamp

TABLES = RESULTS / "tables"
TABLE_FILES = [
    *(f"table3.{suffix}" for suffix in ("csv", "md", "tex", "txt")),
    *("predictions.parquet", "splits.parquet", "cells.csv", "mcnemar.csv", "differences.csv"),
]
MODELS = RESULTS / "models"
GPU_SLOTS = "gpu_slots"
_SNAPSHOT_VARIABLE = "EMOLET_SNAPSHOT"
_SOURCE = Path(__file__).parents[2]
# glibc would hand every large array back to the system, and fault it in again a moment later.
_KEEP_FREED_MEMORY = "MALLOC_MMAP_THRESHOLD_=1073741824 MALLOC_TRIM_THRESHOLD_=1073741824"
# oneDNN and torch's wrapper of it would each keep 1,024 kernels, one for each shape met. Strewn among freed
# arrays, they make the heap grow with every epoch on whole clips. A step's kernels are enough.
_KEEP_FEW_KERNELS = "ONEDNN_PRIMITIVE_CACHE_CAPACITY=64 LRU_CACHE_CAPACITY=64"
# SLURM sends SIGTERM to every process. The shell and `tee` must outlive the script while it saves.
_OUTLIVE_THE_SCRIPT = "trap '' TERM;"


class Wiring:
    def __init__(self, workflow: Any, config: dict[str, Any], root: Path) -> None:
        """`root` holds the Snakefile."""
        self.root = root
        methods = workflow.deployment_settings.deployment_method
        self.uses_conda = DeploymentMethod.CONDA in methods
        # A cluster job reads the Snakefile twice more, only to start a script whose inputs are there.
        self._within_job = workflow.remote_exec and _SNAPSHOT_VARIABLE in os.environ
        self._sources: dict[str, Any] = {}
        self.config_options = ConfigOptions([], [])
        try:
            if self._within_job:
                self.snapshot = Path(os.environ[_SNAPSHOT_VARIABLE])
                self.study, self._sources = read_snapshot(self.snapshot)
            else:
                config, self.config_options = whole_config(workflow, config)
                self.study = Study.parse(config)
                check_datasets(self.study)
                self.snapshot = write_snapshot(self.graph)
                os.environ[_SNAPSHOT_VARIABLE] = str(self.snapshot)
        except (InputError, OSError) as error:
            # Snakemake would add a stack trace to any exception raised here.
            sys.exit(f"error: {error}")
        self.environment = str(root / "envs" / ("cpu.yaml" if self.study.device == "cpu" else "cuda.yaml"))
        self.in_image = DeploymentMethod.APPTAINER in methods and self.study.cluster.image is not None
        self._own_python = self.uses_conda or self.in_image
        self._requests = Requests(self.study)

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.study, self._sources)

    def script(self, name: str) -> str:
        """The start of the command that runs a script on this study, with the code that planned it."""
        start = self.command("python" if self._own_python else sys.executable, name)
        return f"{_OUTLIVE_THE_SCRIPT} {start} {shlex.quote(str(self.snapshot))}"

    def command(self, python: str, name: str) -> str:
        if _SOURCE.name == "src":
            search = os.pathsep.join(filter(None, [str(_SOURCE), os.environ.get("PYTHONPATH")]))
        else:
            search = str(_package_alone()) if self._own_python else ""
        path = f"PYTHONPATH={shlex.quote(search)} " if search else ""
        words = shlex.join([python, str(self.root / "workflow_scripts" / f"{name}.py")])
        return f"{path}{_KEEP_FREED_MEMORY} {_KEEP_FEW_KERNELS} {words}"

    def upstream(self, pattern: str) -> Callable[[Any], list[str]]:
        """The input function of the rule whose output is `pattern`.

        Inputs are ancient: a folder's fingerprint already says whether its result is current.
        """

        def inputs(wildcards: Any) -> list[str]:
            if self._within_job:
                return []
            job = self._job(pattern, wildcards)
            # Snakemake would redo a finished result if a cache that it once read had to be rebuilt.
            needs = [need for need in job.needs if need.file.exists() or not job.file.exists()]
            return [ancient(file) for file in dict.fromkeys(map(self._reached, needs))]

        return inputs

    def resources(self, pattern: str, kind: type[Job]) -> dict[str, Any]:
        """The resources of the rule whose output is `pattern`."""
        shared = placement(self.study, kind)
        if self._within_job:
            return shared
        if kind in (Cell, Generated, Group, Measure) and self.study.device != "cpu":
            shared[GPU_SLOTS] = 1
        return shared | {
            "runtime": lambda wildcards, attempt: self._requests.minutes(
                self._job(pattern, wildcards), attempt
            ),
            "mem_mb": lambda wildcards, attempt: self._requests.megabytes(
                self._job(pattern, wildcards), attempt
            ),
        }

    def table_inputs(self, _: Any) -> list[str]:
        cells = self.graph.cells
        files = {self._reached(job) for cell in cells for job in (cell, cell.split, cell.split.dataset)}
        current = self.tables_are_current() and all(cell.file.exists() for cell in cells)
        return [*sorted(files), stamp("tables", current)]

    def tables_are_current(self) -> bool:
        return recorded(TABLES / "study.json") == self.graph.tables_fingerprint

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
        current = recorded(MODELS / wildcards.dataset / f"{wildcards.system}.json") == cell.file.parent.name
        return [str(cell.file), stamp(f"models/{wildcards.dataset}/{wildcards.system}", current)]

    def _job(self, pattern: str, wildcards: Any) -> Job:
        file = Path(pattern.format(**wildcards))
        if file not in self.graph.jobs:
            raise WorkflowError(f"{file} is no result of the active study")
        return self.graph.jobs[file]

    def _reached(self, job: Job) -> str:
        """The file to ask Snakemake for, to get the result of `job`."""
        return str(self._grouped.get(job.file, job.file))

    @cached_property
    def _grouped(self) -> dict[Path, Path]:
        """The file of the group that will train a cell, by the cell's file."""
        grouped: dict[Path, Path] = {}
        for group in self.graph.groups:
            if len(cells := group.unfinished) > 1 and self._requests.is_short(cells[0]):
                group.file.unlink(missing_ok=True)  # It is there if cells were deleted since.
                grouped |= {cell.file: group.file for cell in cells}
        return grouped


def _package_alone() -> Path:
    """A folder that holds only the installed emolet, whose neighbours must not shadow a conda environment."""
    folder = (SCRATCH / f"path-{fingerprint(str(_SOURCE))}").absolute()
    folder.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        (folder / "emolet").symlink_to(_SOURCE / "emolet")
    return folder
