"""What the missing jobs of a study will take: a rehearsal of each system, scaled to its corpus."""

import multiprocessing
import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from typing import Any

import soundfile

from emolet.config.study import Study
from emolet.config.system import System
from emolet.corpora.compatibility import shared_classes
from emolet.corpora.listing import list_recordings, local_root
from emolet.corpora.readers import LAYOUTS
from emolet.corpora.splits import VALIDATION_SHARE
from emolet.device import select_device
from emolet.errors import InputError
from emolet.pipeline.datasets import Dataset
from emolet.pipeline.finished import is_finished
from emolet.pipeline.plan import FINAL, Job, Plan
from emolet.pipeline.rehearsal import Pace, Paces, peak_megabytes, rehearse
from emolet.pipeline.resources import USUAL_RATE, Requests, expected_size, joined_size
from emolet.pipeline.usage import Size

_SAMPLED_FILES = 50


@dataclass
class Estimate:
    """Of one system on one dataset. A cache or a GAN counts for the first system that needs it."""

    seconds_per_cell: float = 0
    seconds: float = 0
    megabytes: float = 0
    memory_megabytes: float = 0
    gpu_megabytes: float = 0


class Estimator:
    def __init__(self, study: Study, plan: Plan) -> None:
        self.study, self.plan, self.device = study, plan, _in_a_fork(select_device, study.device).type
        # By now this process has imported what a job imports, and so costs what the start of one does.
        self.start_seconds, self._start_megabytes = time.process_time(), peak_megabytes()
        self._requests = Requests(study, plan)
        self._sizes: dict[str, Size] = {}
        self._paces: dict[tuple[object, ...], Paces] = {}
        self._counted: set[str] = set()

    def size(self, job: Job) -> Size:
        """Exact once the audio is decoded. Before that, a sample of a user's own files tells their length."""
        return joined_size([self._dataset_size(name) for name in self.plan.read_by(job)])

    def _dataset_size(self, name: str) -> Size:
        if name not in self._sizes:
            dataset, size = self.plan.datasets[name], self._requests.dataset_size(name)
            is_guess = dataset.corpus.reader in LAYOUTS and size == expected_size(dataset)
            self._sizes[name] = _sampled_size(dataset) if is_guess else size
        return self._sizes[name]

    def estimate(self, jobs: list[Job]) -> Estimate:
        """`jobs` are the missing cells and measures of one system on one dataset."""
        cell = self.plan.jobs[jobs[0].inputs["cell"][0]] if "cell" in jobs[0].inputs else jobs[0]
        system, size = System.model_validate_json(cell.params["settings"]), self.size(cell)
        names = dict.fromkeys(job.wildcards["measure"] for job in jobs if job.rule == "measure_cell")
        key = system.model_dump_json(exclude={"training": {"learning_rate"}}), size, *names
        if key not in self._paces:
            measures = {name: self.study.measure(name) for name in names}
            try:
                self._paces[key] = _in_a_fork(
                    rehearse, system, measures, size, self.device, self.study.threads
                )
            except (RuntimeError, InputError) as error:
                raise InputError(f"the probe of {cell.title} failed, as its job may: {error}") from None
        paces, seconds = self._paces[key], defaultdict(list)
        inputs = paces.features.megabytes_per_clip * size.clips + system.reads_waveforms * size.megabytes
        memory = self._start_megabytes + paces.added_megabytes + inputs
        total = Estimate(memory_megabytes=memory, gpu_megabytes=paces.gpu_megabytes)
        for marker, pace, clips in (work for job in jobs for work in self._work(job, system, paces)):
            if marker not in self._counted and not is_finished(marker):
                self._counted.add(marker)
                job_seconds = self.start_seconds + pace.seconds + pace.seconds_per_clip * clips
                seconds[self.plan.jobs[marker].rule].append(job_seconds)
                total.megabytes += pace.megabytes + pace.megabytes_per_clip * clips
        total.seconds = sum(map(sum, seconds.values()))
        total.seconds_per_cell = sum(seconds["train_cell"]) / max(1, len(seconds["train_cell"]))
        return total

    def _work(self, job: Job, system: System, paces: Paces) -> Iterator[tuple[str, Pace, float]]:
        """The job and those that it needs, each with its pace and its number of clips."""
        training, tested = self._clips(job)
        for marker in job.inputs["features"]:
            yield marker, paces.features, self.size(self.plan.jobs[marker]).clips
        if job.rule == "measure_cell":
            others = (self.size(self.plan.jobs[marker]).clips for marker in job.inputs["clips"][1:])
            yield job.marker, paces.measures[job.wildcards["measure"]], tested + sum(others)
        elif job.inputs["generated"]:
            yield job.inputs["generated"][0], paces.generated, training
            yield job.marker, paces.cell, training * (1 + system.gan.extra)
        else:
            yield job.marker, paces.cell, training

    def _clips(self, job: Job) -> tuple[float, float]:
        """About how many clips the job's training set and test set have."""
        dataset, protocol = job.wildcards["dataset"], job.wildcards["protocol"]
        if len(self.plan.read_by(job)) == 1:
            folds, clips = int(self.plan.jobs[job.inputs["split"][0]].params["folds"]), self.size(job).clips
            tested = clips * {FINAL: 0, "official": VALIDATION_SHARE}.get(protocol, 1 / folds)
            return (1 - VALIDATION_SHARE) * clips - tested, tested
        known = {name: own for name in self.plan.pool if (own := self.plan.datasets[name].classes())}
        shared = len(shared_classes(known, self.study.cross_corpus.classes)) if known else 1
        pooled = {
            name: self._dataset_size(name).clips * (shared / len(known[name]) if name in known else 1)
            for name in self.plan.pool
        }
        heard = sum(pooled[name] for name in self.plan.trained_on(dataset, protocol))
        return (1 - VALIDATION_SHARE) * heard, sum(pooled.values()) - heard


def _in_a_fork(function: Callable[..., Any], *arguments: Any) -> Any:
    """CUDA must not start in this process, or later forks could not use it."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process:
        return process.submit(function, *arguments).result()


def _sampled_size(dataset: Dataset) -> Size:
    corpus, expected = dataset.corpus, expected_size(dataset)
    recordings = list_recordings(corpus, root).recordings if (root := local_root(corpus)) else []
    lengths, rates = [], []
    for clip in random.Random(0).sample(recordings, min(_SAMPLED_FILES, len(recordings))):
        try:
            header = soundfile.info(clip.file)
        except soundfile.SoundFileError:  # A format that takes decoding, or a fault that the check will name.
            continue
        lengths.append((clip.end or header.duration) - (clip.start or 0))
        rates.append(header.samplerate)
    if not lengths:
        return expected
    rate = corpus.sample_rate or min(USUAL_RATE, min(rates))
    return Size(len(recordings), len(recordings) * sum(lengths) / len(lengths), rate)
