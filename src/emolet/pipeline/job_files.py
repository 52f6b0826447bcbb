"""Putting a job's log and benchmark right, where Snakemake's own would mislead."""

import csv
import logging
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from snakemake_interface_logger_plugins.common import LogEvent

from emolet.atomic import atomic_path
from emolet.pipeline.finished import is_finished
from emolet.pipeline.progress import read_log
from emolet.pipeline.workflow import StudyWorkflow

_USED = re.compile(r"^used (\S+) processor seconds and (\S+) MB$", re.MULTILINE)
_UNKNOWN = dict.fromkeys(("max_vms", "max_uss", "max_pss", "io_in", "io_out", "cpu_usage"), "NA")


class JobFiles(logging.Handler):
    """Acts when Snakemake reports that a job has finished.

    A job that finds its work done gets back the log and benchmark of that work, which Snakemake deletes.
    The benchmark of a forked job gets its processor time and memory, since Snakemake sees only the client.
    """

    def __init__(self, study: StudyWorkflow, jobs: list[Any]) -> None:
        super().__init__()
        self.files: dict[int, tuple[Path, Path]] = {}
        self.earlier: dict[Path, bytes] = {}
        for job in (job for job in jobs if study.script_of(job) and job.benchmark):
            files = self.files[job.jobid] = Path(job.log[0]).absolute(), Path(job.benchmark).absolute()
            if (planned := study.planned(job)) and is_finished(planned.marker):
                self.earlier |= {file: file.read_bytes() for file in files if file.exists()}

    def emit(self, record: Any) -> None:
        if getattr(record, "event", None) == LogEvent.JOB_FINISHED and record.job_id in self.files:
            self._mend(*self.files.pop(record.job_id))

    def close(self) -> None:
        """For jobs that were cut short, and for `--quiet`, under which Snakemake reports none."""
        while self.files:
            self._mend(*self.files.popitem()[1])
        super().close()

    def _mend(self, log: Path, benchmark: Path) -> None:
        with suppress(OSError):  # The result stands without them.
            text = read_log(log)
            if log in self.earlier and (not text or " is there already\n" in text):
                for file in self.earlier.keys() & {log, benchmark}:
                    with atomic_path(file) as partial:
                        partial.write_bytes(self.earlier.pop(file))
            elif used := _USED.search(text):
                _correct(benchmark, float(used[1]), float(used[2]))


def _correct(benchmark: Path, seconds: float, megabytes: float) -> None:
    with benchmark.open(newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    load = round(100 * seconds / max(float(rows[-1][0]), 0.01), 2)
    known = _UNKNOWN | {"max_rss": megabytes, "cpu_time": seconds, "mean_load": load}
    rows[-1] = [str(known.get(name, value)) for name, value in zip(rows[0], rows[-1], strict=True)]
    with atomic_path(benchmark) as partial:
        partial.write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")
