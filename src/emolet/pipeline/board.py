"""The state of a run's jobs while Snakemake works, from its events and from the jobs' logs."""

import re
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from emolet.pipeline.paths import ROOT, SNAKEFILE
from emolet.pipeline.progress import read_log
from emolet.pipeline.resources import Requests
from emolet.pipeline.time_left import Kind, Running, TimeLeft
from emolet.pipeline.usage import START_SECONDS
from emolet.pipeline.workflow import GPU_SLOTS, StudyWorkflow

# A bar of tqdm's, or a line such as `epoch 3/12  loss 0.5`.
_BAR = re.compile(r"(?:(?P<what>[^:|]+):)? *(?P<percent>\d+)%\|.*\| *(?P<count>\S+/\S+) .*")
_COUNT = re.compile(r"(?P<what>epoch|step|batch) (?P<done>\d+)/(?P<all>\d+)\b.*")
_ROUTINE = re.compile(r"process \d+ on .*|on GPU \S+|finished|used \S+ processor seconds .*|\s*")
_UNSAID_WILDCARDS = ("fingerprint", "root")
_SMALL_JOB_SECONDS = 1.0


@dataclass
class Entry:
    """One job. It is `sent` when Snakemake hands it over; on a cluster it has `started` some time later."""

    title: str
    kind: Kind
    log: Path | None = None
    is_emolets: bool = False
    is_local: bool = True
    sent: float = 0
    started: float = 0
    old_log: int | None = None  # The time of the log that an earlier attempt left.
    doing: str = ""
    shares: list[tuple[float, float]] = field(default_factory=list)  # Each share of its work, and its time.

    def lines(self) -> list[str]:
        """Of this attempt's log, without those that every job writes."""
        is_new = self.is_emolets and _changed(self.log) not in (None, self.old_log)
        lines = read_log(self.log).splitlines() if self.log and is_new else []
        self.started = self.started or (time.monotonic() if lines else 0)
        return [line for line in lines if not _ROUTINE.fullmatch(line)]

    def messages(self) -> list[str]:
        """What it has said besides its progress."""
        return [line for line in self.lines() if not self._progress(line)]

    def look(self) -> None:
        for line in self.lines()[-1:]:
            self.doing, share = self._progress(line) or (self._untitled(line), None)
            if share is not None and self.shares and share < self.shares[-1][0]:
                self.shares.clear()  # Another bar has begun.
            if share is not None and not (self.shares and share == self.shares[-1][0]):
                self.shares.append((share, time.monotonic()))

    def rest(self) -> float | None:
        """Seconds, at the pace since its first sign of progress: starting up and resuming say nothing."""
        if len(self.shares) < 2:
            return None
        (first, since), (last, until) = self.shares[0], self.shares[-1]
        return max(0, (1 - last) * (until - since) / (last - first) - (time.monotonic() - until))

    def _progress(self, line: str) -> tuple[str, float] | None:
        if bar := _BAR.fullmatch(line):
            return f"{(bar['what'] or '').lower()} {bar['count']}".strip(), int(bar["percent"]) / 100
        if count := _COUNT.fullmatch(self._untitled(line)):
            return f"{count['what']} {count['done']}/{count['all']}", int(count["done"]) / int(count["all"])
        return None

    def _untitled(self, line: str) -> str:
        return line.removeprefix(f"{self.title}: ")


class Board:
    """`entries` holds all jobs by Snakemake's numbers, and `sent` those that are running or in a queue."""

    def __init__(self, study: StudyWorkflow, jobs: list[Any]) -> None:
        workflow, self.begun = study.workflow, time.monotonic()
        gpus = workflow.scheduler.global_resources.get(GPU_SLOTS)
        if workflow.local_exec:
            self.slots = max(1, min(workflow.cores // study.threads, gpus or workflow.cores))
        else:
            self.slots = workflow.nodes or 1
        on_gpu = bool(gpus) if workflow.local_exec else None
        requests = Requests(study.config, study.plan, on_gpu) if study.has_jobs else None
        self.entries = {job.jobid: _entry(study, requests, job) for job in jobs}
        self.sent: dict[int, Entry] = {}
        self.failed: set[int] = set()
        self.totals = Counter(entry.kind.rule for entry in self.entries.values())
        self.done: Counter[str] = Counter()
        self._time_left = TimeLeft(entry.kind for entry in self.entries.values())

    @property
    def running(self) -> list[Entry]:
        return [entry for entry in self.sent.values() if entry.started]

    def send(self, number: int, rule: str) -> Entry:
        if number not in self.entries:  # A user's checkpoint has added it.
            self.entries[number] = Entry(rule, Kind(rule, "", _SMALL_JOB_SECONDS))
            self.totals[rule] += 1
        elif number not in self.failed:
            self._time_left.waiting[self.entries[number].kind] -= 1
        self.failed.discard(number)
        entry = self.sent[number] = self.entries[number]
        entry.sent, entry.old_log, entry.doing, entry.shares = time.monotonic(), _changed(entry.log), "", []
        entry.started = entry.sent if entry.is_local or not entry.is_emolets else 0
        return entry

    def end(self, number: int, succeeded: bool) -> float:
        """Returns the seconds that the job took."""
        entry = self.sent.pop(number)
        seconds = time.monotonic() - (entry.started or entry.sent)
        if succeeded:
            self.done[entry.kind.rule] += 1
            self._time_left.taken[entry.kind].append(seconds)
        else:
            self.failed.add(number)
        return seconds

    def look(self) -> None:
        for entry in self.sent.values():
            entry.look()

    def seconds_left(self) -> float:
        now = time.monotonic()
        jobs = [Running(one.kind, now - (one.started or now), one.rest()) for one in self.sent.values()]
        # A cluster that lets jobs wait has no more room than those take that it runs.
        is_full = 0 < len(self.running) < len(self.sent)
        return self._time_left.seconds(jobs, len(self.running) if is_full else self.slots)


def _entry(study: StudyWorkflow, requests: Requests | None, job: Any) -> Entry:
    names = {name: value for name, value in job.wildcards.items() if name not in _UNSAID_WILDCARDS}
    title, kind = " ".join([job.rule.name, *names.values()]), Kind(job.rule.name, "", _SMALL_JOB_SECONDS)
    if requests and (planned := study.planned(job)):
        title = planned.title
        if not study.is_finished(planned.marker):
            guess = _SMALL_JOB_SECONDS + requests.usage(planned).seconds - START_SECONDS
            alike = (value for name, value in names.items() if name not in ("seed", "cell"))
            kind = Kind(job.rule.name, " ".join(alike), guess)
    file = Path(str(job.rule.snakefile)).resolve()
    is_emolets = file == SNAKEFILE.resolve() or (file.parent == (ROOT / "rules").resolve())
    is_local = study.workflow.local_exec or job.is_local
    return Entry(title, kind, Path(job.log[0]) if job.log else None, is_emolets, is_local)


def _changed(log: Path | None) -> int | None:
    try:
        return log.stat().st_mtime_ns if log else None
    except OSError:
        return None
