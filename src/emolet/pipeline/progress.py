"""How far a study has come, read from its files alone."""

from emolet.pipeline.attempts import last_attempt
from emolet.pipeline.graph import Graph, missing
from emolet.pipeline.stages import Cell
from emolet.store.cells import DIVERGED, read_record

# A cell is blocked when a job that it needs has failed. One that waits may or may not be in a queue.
CELL_STATES = ("done", "diverged", "running", "failed", "blocked", "waiting")


class Progress:
    def __init__(self, graph: Graph) -> None:
        targets = graph.targets()
        lacking = missing(targets)
        attempts = [(job, attempt) for job in lacking if (attempt := last_attempt(job.file))]
        self.running = [(job, attempt) for job, attempt in attempts if attempt.cause is None]
        self.failed = [(job, attempt) for job, attempt in attempts if attempt.cause is not None]
        self._states = {job.file: "running" for job, _ in self.running}
        self._states |= {job.file: "failed" for job, _ in self.failed}
        for job in lacking:
            blocked = any(self._states.get(need.file) in ("failed", "blocked") for need in job.needs)
            self._states.setdefault(job.file, "blocked" if blocked else "waiting")
        written = [job for job in targets if isinstance(job, Cell) and job.file not in self._states]
        self.diverged = [cell for cell in written if read_record(cell.file.parent)["status"] == DIVERGED]
        self._states |= {cell.file: "diverged" for cell in self.diverged}

    def state(self, cell: Cell) -> str:
        return self._states.get(cell.file, "done")
