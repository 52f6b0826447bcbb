"""What a job asks of SLURM."""

import json
import math
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

from emolet.config.pretraining import PretrainingSettings
from emolet.config.study import Study
from emolet.config.system import System
from emolet.corpora import AUDIO_FILE, CLIPS_FILE, catalogue
from emolet.corpora.builtin import CORPORA
from emolet.pipeline import usage
from emolet.pipeline.datasets import Dataset
from emolet.pipeline.finished import is_finished
from emolet.pipeline.paths import result_of
from emolet.pipeline.plan import Job, Plan
from emolet.pipeline.usage import Size, Usage

TRAINING_RULES = ("train_cell", "generate_examples", "cache_targets", "pretrain")
USUAL_RATE = 16_000
_DEMO_RATE = 8000
_GUESSED_CLIPS = 10_000
_GUESSED_SECONDS = 8
# A cell is short, and may be grouped, if its rule of thumb stays under this.
_SHORT_MINUTES = 30
_TIME_MARGIN = 3
_SPARE_MINUTES = 10
_TIME_GROWTH = 2.0
_MEMORY_GROWTH = 1.5
# Before the time limit, to the job's step alone, which then has time to save whatever the site's KillWait.
_EARLY_WARNING = "--signal=TERM@70"


def placement(study: Study, rule: str) -> dict[str, Any]:
    """The resources that all jobs of a rule share."""
    cluster, trains = study.cluster, rule in TRAINING_RULES
    partition = cluster.download_partition if rule == "download_corpus" else cluster.cpu_partition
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

    def __init__(self, study: Study, plan: Plan, on_gpu: bool | None = None) -> None:
        self.cluster, self.plan = study.cluster, plan
        self.on_gpu = study.device != "cpu" if on_gpu is None else on_gpu
        self._expected = {name: expected_size(dataset) for name, dataset in plan.datasets.items()}
        self._decoded: dict[str, Size] = {}
        decoding = (job for job in plan.jobs.values() if job.rule == "decode_audio")
        self._audio = {job.wildcards["dataset"]: job.marker for job in decoding}
        # Features and GANs are sized by the system of a cell that reads them.
        cells = (job for job in plan.jobs.values() if job.rule == "train_cell")
        self._cell = {
            marker: job for job in cells for marker in job.inputs["features"] + job.inputs["generated"]
        }

    def minutes(self, job: Job, attempt: int = 1) -> int:
        cluster = self.cluster
        first = cluster.time_factor * _TIME_MARGIN * self.usage(job).seconds / 60 + _SPARE_MINUTES
        # The times of a group add up.
        most = cluster.max_minutes // cluster.cells_per_job if self.is_grouped(job) else cluster.max_minutes
        return min(max(1, most), math.ceil(first * _TIME_GROWTH ** (attempt - 1)))

    def megabytes(self, job: Job, attempt: int = 1) -> int:
        wanted = self.cluster.memory_factor * self.usage(job).megabytes * _MEMORY_GROWTH ** (attempt - 1)
        return min(math.ceil(1000 * self.cluster.max_memory_gb), 100 * math.ceil(wanted / 100))

    def is_grouped(self, job: Job) -> bool:
        """By the expected size, since the answer must not change during a run."""
        if job.rule != "train_cell" or self.cluster.cells_per_job == 1:
            return False
        size = joined_size([self._expected[name] for name in self.plan.read_by(job)])
        return self.cluster.time_factor * self.usage(job, size).seconds < 60 * _SHORT_MINUTES

    def size(self, job: Job) -> Size:
        """Snakemake asks again when a job's inputs exist, and then gets the true length of the audio."""
        return joined_size([self.dataset_size(name) for name in self.plan.read_by(job)])

    def dataset_size(self, name: str) -> Size:
        if name in self._decoded:
            return self._decoded[name]
        expected, audio = self._expected[name], self._audio.get(name)
        if not (audio and Path(audio).exists() and is_finished(audio)):
            return expected
        folder = result_of(audio)
        rate = json.loads((folder / CLIPS_FILE).read_bytes())["preprocessing"]["sample_rate"]
        seconds = (folder / AUDIO_FILE).stat().st_size / usage.BYTES_PER_SAMPLE / rate
        return self._decoded.setdefault(name, Size(expected.clips, seconds, rate))

    def usage(self, job: Job, size: Size | None = None) -> Usage:
        if job.rule == "download_corpus":
            return Usage(3600, 0).with_start(on_gpu=False)
        if job.rule in ("split_clips", "list_attributes"):
            return Usage(0, 0).with_start(on_gpu=False)
        if job.rule in ("cut_pieces", "cache_targets", "pretrain"):
            return self._pretraining(job).with_start(self.on_gpu and job.rule in TRAINING_RULES)
        size = size or self.size(job)
        if job.rule in ("decode_audio", "prepare_clips", "pool_clips"):
            return usage.decoding(size).with_start(on_gpu=False)
        cell = (
            self.plan.jobs[job.inputs["cell"][0]] if "cell" in job.inputs else self._cell.get(job.marker, job)
        )
        folds = int(self.plan.jobs[cell.inputs["split"][0]].params["folds"])
        return _system_usage(job.rule, cell.params["settings"], size, folds, self.on_gpu)

    def _pretraining(self, job: Job) -> Usage:
        """Pieces and targets are sized by the settings of a job that reads them."""
        runs = map(self.plan.jobs.__getitem__, self.plan.weights.values())
        run = next(one for one in runs if job.marker in (one.marker, *chain(*one.inputs.values())))
        settings = PretrainingSettings.model_validate_json(run.params["settings"])
        sizes = {name: self.dataset_size(name).seconds for name in settings.datasets}
        seconds = sum(sizes[name] / speed for name, one in settings.datasets.items() for speed in one.speeds)
        if job.rule == "cut_pieces":
            return usage.cutting(settings, seconds)
        work = usage.teaching if job.rule == "cache_targets" else usage.pretraining
        return work(settings, seconds, self.on_gpu)


@cache
def _system_usage(rule: str, settings: str, size: Size, folds: int, on_gpu: bool) -> Usage:
    system = System.model_validate_json(settings)
    if rule == "train_cell":
        return usage.training(system, size, on_gpu).with_start(on_gpu)
    if rule == "generate_examples":
        return usage.generating(system, size, on_gpu).with_start(on_gpu)
    if rule == "measure_cell":
        return usage.measuring(system, size, folds).with_start(on_gpu=False)
    frontend = system.cached or system.frontend
    return usage.caching(frontend, system.training.degradation, size).with_start(on_gpu=False)


def joined_size(sizes: list[Size]) -> Size:
    """Of a pool, with the clips of the classes that it will leave out."""
    clips, seconds = sum(size.clips for size in sizes), sum(size.seconds for size in sizes)
    return Size(clips, seconds, max(size.sample_rate for size in sizes))


def expected_size(dataset: Dataset) -> Size:
    """Without opening any audio: from what is published, or else from the sizes of its files."""
    corpus, contents = dataset.corpus, dataset.contents
    rate = corpus.sample_rate or (_DEMO_RATE if catalogue.is_synthetic(corpus) else USUAL_RATE)
    facts = CORPORA.get(str(corpus.reader))
    if facts and facts.clips and facts.seconds:
        clips = contents.clips if contents else min(facts.clips, corpus.max_clips or facts.clips)
        return Size(max(1, clips), max(1, clips) * facts.seconds / facts.clips, rate)
    if contents:
        return Size(max(1, contents.clips), max(1.0, contents.seconds), rate)
    clips = corpus.max_clips or _GUESSED_CLIPS  # A mirror of a corpus whose size is not published.
    return Size(clips, clips * _GUESSED_SECONDS, rate)
