"""What Snakemake does before a run's first job and after its last."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from emolet.pipeline.gpus import POOL_VARIABLE
from emolet.pipeline.preemption import keep_requeueing
from emolet.pipeline.snapshots import Run, remember_run
from emolet.pipeline.stages import RESULTS
from emolet.pipeline.wiring import GPU_SLOTS, TABLES, Wiring
from emolet.report.parts import GATHERED_FILE

_REPORT = RESULTS / "report.html"
_GATHERED = RESULTS / "report" / GATHERED_FILE


def start(workflow: Any, wiring: Wiring) -> None:
    jobs = list(workflow.dag.needrun_jobs())
    if workflow.local_exec:
        _share_gpus(workflow, wiring, [job for job in jobs if GPU_SLOTS in job.rule.resources])
    elif workflow.executor_plugin.name == "slurm":
        keep_requeueing(workflow.executor_settings.init_seconds_before_status_checks)
    if not _is_about_publishing(workflow):
        remember_run(Run(str(wiring.config_options), wiring.snapshot, set(wiring.graph.jobs)))
    _withdraw_summaries([Path(file) for job in jobs for file in job.output])


def finish(workflow: Any, wiring: Wiring, succeeded: bool) -> None:
    if _is_about_publishing(workflow):
        return
    cells = wiring.graph.cells
    lacking = sum(not cell.file.exists() for cell in cells)
    if wiring.tables_are_current() and not lacking:
        print("\n" + (TABLES / "table3.txt").read_text(encoding="utf-8"))
    if not succeeded:
        tables = f"{lacking} of {len(cells)} cells are missing, and tables need them all. " if lacking else ""
        print(f"\n{tables}`emolet status` lists the jobs that failed.", file=sys.stderr)


def _is_about_publishing(workflow: Any) -> bool:
    return any(job.rule.name.startswith("publish") for job in workflow.dag.targetjobs)


def _withdraw_summaries(outputs: list[Path]) -> None:
    """If a cell fails, the tables and report of an earlier study must not stand for this one."""
    if stale := [output for output in outputs if output.parent == TABLES or output == _REPORT]:
        gathered = json.loads(_GATHERED.read_bytes()) if _GATHERED.exists() else []
        for file in (_REPORT, *stale, *(RESULTS / name for name in gathered)):
            file.unlink(missing_ok=True)


def _share_gpus(workflow: Any, wiring: Wiring, jobs: list[Any]) -> None:
    """Refuse a missing GPU before any corpus is decoded, and start no more jobs than the GPUs have slots."""
    os.environ.pop(POOL_VARIABLE, None)
    if not jobs:
        return
    python = f"{jobs[0].conda_env.address}/bin/python" if wiring.uses_conda else sys.executable
    command = f"{wiring.command(python, 'check_device')} {wiring.study.device}"
    check = subprocess.run(command, shell=True, capture_output=True, text=True, check=False)
    if check.returncode:
        sys.exit(check.stderr.strip())
    if not wiring.in_image:  # An image has its own PyTorch, and its jobs speak for themselves.
        print(check.stderr, end="", file=sys.stderr)
    if gpus := check.stdout.strip():
        os.environ[POOL_VARIABLE] = gpus
        each = wiring.study.cluster.jobs_per_gpu
        slots = each * len(gpus.split(","))
        print(f"GPUs: {gpus}. Jobs on each: {each} (cluster.jobs_per_gpu).", file=sys.stderr)
        workflow.register_resource(GPU_SLOTS, slots)
        # The scheduler exists already, and has its own copy of the limits.
        workflow.scheduler.global_resources[GPU_SLOTS] = slots
