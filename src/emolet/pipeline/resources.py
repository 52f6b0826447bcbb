"""What a job asks of SLURM."""

import math
from pathlib import Path
from typing import Any

from emolet.config.study import Study
from emolet.pipeline.demands import Demand, demand
from emolet.pipeline.sizes import Size, decoded_size, expected_size
from emolet.pipeline.stages import Cell, Dataset, Download, Generated, Group, Job

# A cell is short, and may be grouped, if its rule of thumb stays under this.
SHORT_MINUTES = 30
_TIME_MARGIN = 3
_SPARE_MINUTES = 10
_TIME_GROWTH = 2.0
_MEMORY_GROWTH = 1.5
# Before the time limit, to the job's step alone, which then has time to save whatever the site's KillWait.
_EARLY_WARNING = "--signal=TERM@70"


def placement(study: Study, kind: type[Job]) -> dict[str, Any]:
    """The resources that all jobs of a kind share."""
    cluster, trains = study.cluster, kind in (Cell, Generated, Group)
    partition = cluster.download_partition if kind is Download else cluster.cpu_partition
    wanted: dict[str, Any] = {"slurm_partition": partition, "slurm_account": cluster.account}
    if trains:
        wanted["slurm_extra"] = _EARLY_WARNING
    if trains and study.device != "cpu":
        wanted["slurm_partition"] = cluster.gpu_partition
        if cluster.gpu_option == "gres":
            wanted["gres"] = ":".join(filter(None, ["gpu", cluster.gpu_model, "1"]))
        else:
            wanted |= {"gpu": 1, "gpu_model": cluster.gpu_model}
    return {name: value for name, value in wanted.items() if value is not None}


class Requests:
    """The time and memory of a job. Attempts count from 1, and each asks for more, up to a limit."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self._expected: dict[Path, Size] = {}
        self._decoded: dict[Path, Size] = {}

    def minutes(self, job: Job, attempt: int = 1) -> int:
        cluster = self.study.cluster
        first = cluster.time_factor * _TIME_MARGIN * self._demand(job).seconds / 60 + _SPARE_MINUTES
        return min(cluster.max_minutes, math.ceil(first * _TIME_GROWTH ** (attempt - 1)))

    def megabytes(self, job: Job, attempt: int = 1) -> int:
        cluster = self.study.cluster
        wanted = cluster.memory_factor * self._demand(job).megabytes * _MEMORY_GROWTH ** (attempt - 1)
        return min(math.ceil(1000 * cluster.max_memory_gb), 100 * math.ceil(wanted / 100))

    def is_short(self, cell: Cell) -> bool:
        return self.study.cluster.time_factor * self._demand(cell).seconds < 60 * SHORT_MINUTES

    def size(self, dataset: Dataset) -> Size:
        """Snakemake asks again when a job's inputs exist, and then gets the true length of the audio."""
        file = dataset.file
        if file not in self._expected:
            self._expected[file] = expected_size(dataset)
        if file not in self._decoded and file.exists():
            self._decoded[file] = decoded_size(dataset, self._expected[file].clips)
        return self._decoded.get(file, self._expected[file])

    def _demand(self, job: Job) -> Demand:
        if isinstance(job, Group):
            each = self._demand(job.cells[0])
            return Demand(each.seconds * max(1, len(job.unfinished)), each.megabytes)
        dataset = next((one for one in (job, *job.needs) if isinstance(one, Dataset)), None)
        on_gpu = isinstance(job, Cell | Generated) and self.study.device != "cpu"
        return demand(job, self.size(dataset) if dataset else Size(1, 1, 1), on_gpu)
