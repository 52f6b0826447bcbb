"""Timing a cell's real jobs on a few made-up clips that are as long as its corpus's."""

import io
import resource
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

import numpy as np
import soundfile
import torch

from emolet.config.corpus import CorpusSettings
from emolet.config.study import Study
from emolet.corpora.catalogue import resolve_corpus
from emolet.frontends.base import build_frontend
from emolet.pipeline import jobs
from emolet.pipeline.sizes import Size
from emolet.pipeline.stages import Cell, Dataset, Job, Measure, Split

_CLASSES = 4
_EPOCHS = 3
# A GPU needs more steps to show its pace.
_BATCHES = {"cpu": 2, "cuda": 12}
_GAN_STEPS = (8, 28)


@dataclass(frozen=True)
class Pace:
    """A job's seconds and megabytes on disk: so much for the job, and so much for each clip of its work."""

    seconds: float = 0
    seconds_per_clip: float = 0
    megabytes: float = 0
    megabytes_per_clip: float = 0


@dataclass
class Probe:
    cell: Pace = Pace()  # For each training clip, with all its epochs.
    features: Pace = Pace()  # For each clip of the corpus.
    generated: Pace = Pace()  # For each training clip.
    measures: dict[str, Pace] = field(default_factory=dict)  # For each test clip.
    added_megabytes: float = 0  # Of memory, at the peak of training.
    gpu_megabytes: float = 0


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def probe(study: Study, cell: Cell, measures: Sequence[Measure], size: Size, device: str) -> Probe:
    """Run it in a process of its own, whose peak of memory is then the cell's."""
    torch.set_num_threads(study.threads)
    with TemporaryDirectory() as folder:
        return _Rehearsal(study, Path(folder), device).run(cell, measures, size)


class _Rehearsal:
    def __init__(self, study: Study, folder: Path, device: str) -> None:
        self.study, self.folder, self.device = study, folder, device
        # Processor time does not count what other users of a login node take.
        alone = device == "cpu" and study.threads == 1
        self.clock = time.process_time if alone else time.perf_counter

    def run(self, cell: Cell, measures: Sequence[Measure], size: Size) -> Probe:
        before, found = peak_megabytes(), Probe()
        training = _CLASSES * -(-_BATCHES[self.device] * cell.system.training.batch_size // _CLASSES)
        held_out = max(_CLASSES, training // 8)
        split = self._split(size, {"train": training, "validation": held_out, "test": held_out})
        features = None
        if cell.features:
            features = replace(
                cell.features, file=self.folder / "features/features.parquet", dataset=split.dataset
            )
            found.features = self._features(features, size, training + 2 * held_out)
        if cell.generated and features:
            found.generated = self._generated(
                replace(cell.generated, split=split, features=features), training
            )
        small = replace(
            cell, file=self.folder / "cell/cell.json", split=split, features=features, generated=None
        )
        found.cell = self._cell(small, training)
        found.added_megabytes = peak_megabytes() - before
        if self.device == "cuda":
            found.gpu_megabytes = torch.cuda.max_memory_reserved() / 1e6
        for measure in measures:
            others = tuple(replace(split.dataset, name=other.name) for other in measure.others)
            job = replace(measure, file=small.file.with_name(measure.file.name), cell=small, others=others)
            first = self._time(jobs.measure_cell, job)
            # A measure of one cell alone is about the system, and the others are about the test clips.
            if measure.settings.cells == "first":
                found.measures[measure.name] = Pace(first, megabytes=_megabytes(job.file))
            else:
                again = self._time(jobs.measure_cell, job)
                found.measures[measure.name] = Pace(
                    max(0, first - again), again / held_out, _megabytes(job.file)
                )
        return found

    def _split(self, size: Size, counts: dict[str, int]) -> Split:
        random, rows = np.random.default_rng(0), ["file,label,speaker,split"]
        for part, count in counts.items():
            for number in range(count):
                samples = round(random.uniform(0.6, 1.4) * size.seconds / size.clips * size.sample_rate)
                buzz = np.arange(samples) * random.uniform(100, 300) / size.sample_rate % 1 - 0.5
                wave = 0.5 * buzz + 0.02 * random.standard_normal(samples)
                soundfile.write(self.folder / f"{part}{number}.wav", wave, size.sample_rate)
                rows.append(f"{part}{number}.wav,class{number % _CLASSES},{part},{part}")
        (self.folder / "labels.csv").write_text("\n".join(rows), encoding="utf-8")
        corpus = CorpusSettings(
            manifest=self.folder / "labels.csv", sample_rate=size.sample_rate, speech=False
        )
        dataset = Dataset(self.folder / "clips/clips.json", "probe", resolve_corpus("probe", corpus), None)
        split = Split(self.folder / "split.parquet", dataset, "official", 1, 0)
        self._time(jobs.prepare_clips, dataset)
        self._time(jobs.split_clips, split)
        return split

    def _features(self, job: Any, size: Size, clips: int) -> Pace:
        # A front-end may load weights, and its first building imports its libraries too.
        first, again = (self._timed(lambda: build_frontend(job.frontend, size.sample_rate)) for _ in range(2))
        seconds = max(0, self._time(jobs.cache_features, job) - again)
        return Pace(
            first, seconds / clips, megabytes_per_clip=sum(map(_megabytes, job.file.parent.iterdir())) / clips
        )

    def _generated(self, job: Any, clips: int) -> Pace:
        file = self.folder / "generated/generated.parquet"
        few, many = (
            replace(job, file=file, settings=job.settings.model_copy(update={"steps": steps}))
            for steps in _GAN_STEPS
        )
        first, short, long = (self._time(jobs.generate_examples, one) for one in (few, few, many))
        step = max(0, long - short) / (_GAN_STEPS[1] - _GAN_STEPS[0])
        return Pace(first + step * job.settings.steps, megabytes_per_clip=_megabytes(file) / clips)

    def _cell(self, cell: Cell, clips: int) -> Pace:
        training = cell.system.training
        brief = training.model_copy(update={"epochs": _EPOCHS, "patience": _EPOCHS})
        job = replace(cell, system=cell.system.model_copy(update={"training": brief}))
        output = _EpochEnds(self.clock)
        whole = self._time(jobs.train_cell, job, output)
        if len(output.times) > 1:
            epoch = float(np.diff(output.times).min())
            # Taking statistics and testing cost about one more epoch.
            once, repeated = whole - len(output.times) * epoch, (training.epochs + 1) * epoch
        else:  # The model is solved in one go.
            repeated = self._time(jobs.train_cell, job)
            once = whole - repeated
        return Pace(max(0, once), repeated / clips, sum(map(_megabytes, job.file.parent.iterdir())))

    def _time(self, script: Any, job: Job, output: io.StringIO | None = None) -> float:
        graph = SimpleNamespace(study=self.study, jobs={job.file: job})
        with redirect_stdout(output or io.StringIO()), redirect_stderr(io.StringIO()):
            return self._timed(lambda: script.__wrapped__(graph, job.file))

    def _timed(self, work: Callable[[], object]) -> float:
        started = self.clock()
        work()
        return self.clock() - started


class _EpochEnds(io.StringIO):
    """Takes a job's output, and notes when it reports an epoch."""

    def __init__(self, clock: Callable[[], float]) -> None:
        super().__init__()
        self.clock = clock
        self.times: list[float] = []

    def write(self, text: str) -> int:
        if ": epoch " in text:
            self.times.append(self.clock())
        return len(text)


def _megabytes(file: Path) -> float:
    return file.stat().st_size / 1e6
