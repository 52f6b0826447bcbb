"""How far a study has come, read from its results and its logs."""

import re
import shutil
import socket
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil

from emolet.pipeline.paths import RESULTS, log_of
from emolet.pipeline.plan import Job, Plan
from emolet.store.cells import DIVERGED, read_record

# A cell is blocked when a job that it needs has failed. One that waits may or may not be in a queue.
CELL_STATES = ("done", "diverged", "running", "failed", "blocked", "waiting")
_START = re.compile(r"^process (\d+) on ([^\s,]+)(?:, SLURM job (\S+))?$", re.MULTILINE)
_END = re.compile(r"\nfinished\n(used .*\n)?\Z")
_FAILURE = re.compile(r"^(?:error: |(?=stopped by )|(Traceback \(most recent))", re.MULTILINE)
_KILLED = "killed without warning: out of memory or time, SIGKILL, a crash or a full disk"
_LOCKS = Path(".snakemake/locks")


@dataclass(frozen=True)
class Attempt:
    """The last start of a job that has no result."""

    place: str
    is_running: bool
    message: str  # Why it failed, or else the last line of its log.

    @property
    def was_killed(self) -> bool:
        return self.message == _KILLED


class Progress:
    def __init__(self, plan: Plan) -> None:
        lacking = plan.missing(plan.wanted)
        attempts = [(job, attempt) for job in lacking if (attempt := read_attempt(log_of(job.marker)))]
        self.running = [(job, attempt) for job, attempt in attempts if attempt.is_running]
        self.failed = [(job, attempt) for job, attempt in attempts if not attempt.is_running]
        self._states = {job.marker: "running" if one.is_running else "failed" for job, one in attempts}
        for job in lacking:
            needed = (self._states.get(marker) for markers in job.inputs.values() for marker in markers)
            self._states.setdefault(
                job.marker, "blocked" if {"failed", "blocked"} & set(needed) else "waiting"
            )
        self.cells = [plan.jobs[marker] for marker in plan.wanted if plan.jobs[marker].rule == "train_cell"]
        ended = (cell for cell in self.cells if cell.marker not in self._states)
        self.diverged = [cell for cell in ended if read_record(cell.result)["status"] == DIVERGED]
        self._states |= {cell.marker: "diverged" for cell in self.diverged}

    def state(self, job: Job) -> str:
        return self._states.get(job.marker, "done")


def read_log(log: Path) -> str:
    try:
        return log.read_text(encoding="utf-8", errors="replace")
    except OSError:  # A job may be replacing it, on another node.
        return ""


def read_attempt(log: Path) -> Attempt | None:
    """None if the job has not started, or ended well and has lost its result since."""
    text = read_log(log)
    start, failures = _START.search(text), list(_FAILURE.finditer(text))
    if not (start or failures) or _END.search(text):
        return None
    pid, host, slurm_job = start.groups() if start else ("?", "", None)
    place = f"SLURM job {slurm_job} on {host}" if slurm_job else f"process {pid}"
    if failures and not failures[0][1]:
        return Attempt(place, False, text[failures[0].end() :].strip())
    last_line = text.strip().rpartition("\n")[2]
    if not failures and _is_alive(int(pid), host, slurm_job):
        return Attempt(place, True, last_line)
    return Attempt(place, False, last_line if failures else _KILLED)


def at_work() -> Iterator[str]:
    """Whoever may be writing results in this folder, for any study."""
    if any(_LOCKS.glob("*.lock")):
        yield "Snakemake (if it was killed, run it once with --unlock)"
    for log in (RESULTS / "logs").rglob("*.log"):
        if (attempt := read_attempt(log)) and attempt.is_running:
            yield attempt.place


def _is_alive(pid: int, host: str, slurm_job: str | None) -> bool:
    if host == socket.gethostname():
        try:
            # After a restart, the number may be another program's.
            return any("workflow_scripts" in word for word in psutil.Process(pid).cmdline())
        except psutil.Error:
            return False
    if slurm_job and (running := _running_slurm_jobs()) is not None:
        return slurm_job in running
    return any(_LOCKS.glob("*.lock"))


@cache
def _running_slurm_jobs() -> list[str] | None:
    """None where SLURM does not answer."""
    if not shutil.which("squeue"):
        return None
    command = ["squeue", "--noheader", "--states=RUNNING,SUSPENDED,COMPLETING", "--format=%A"]
    answer = subprocess.run(command, capture_output=True, text=True, check=False)
    return None if answer.returncode else answer.stdout.split()
