"""What the missing jobs of a study will take: probes, scaled to each corpus."""

import multiprocessing
import random
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import soundfile

from emolet.config.study import Study
from emolet.corpora.listing import list_recordings, local_root
from emolet.corpora.readers import LAYOUTS
from emolet.corpora.splits import VALIDATION_SHARE
from emolet.device import select_device
from emolet.errors import InputError
from emolet.pipeline.probe import Pace, Probe, peak_megabytes, probe
from emolet.pipeline.sizes import USUAL_RATE, Size, decoded_size, expected_size
from emolet.pipeline.stages import FINAL, Cell, Dataset, Job, Measure, Split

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
    def __init__(self, study: Study) -> None:
        # CUDA must not start in this process, or the forked ones could not use it.
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process:
            self.study, self.device = study, process.submit(select_device, study.device).result().type
        # By now this process has imported what a job imports, and so costs what the start of one does.
        self.start_seconds, self._start_megabytes = time.process_time(), peak_megabytes()
        self._sizes: dict[Path, Size] = {}
        self._probes: dict[tuple[object, ...], Probe] = {}
        self._counted: set[Path] = set()

    def size(self, dataset: Dataset) -> Size:
        if dataset.file not in self._sizes:
            self._sizes[dataset.file] = _measured_size(dataset)
        return self._sizes[dataset.file]

    def estimate(self, targets: list[Cell | Measure]) -> Estimate:
        """`targets` are the missing cells and measures of one system on one dataset."""
        cell = targets[0] if isinstance(targets[0], Cell) else targets[0].cell
        size = self.size(cell.split.dataset)
        found = self._probe(cell, [job for job in targets if isinstance(job, Measure)], size)
        inputs = found.features.megabytes_per_clip * size.clips + cell.system.reads_waves * size.megabytes
        memory = self._start_megabytes + found.added_megabytes + inputs
        total, seconds = (
            Estimate(memory_megabytes=memory, gpu_megabytes=found.gpu_megabytes),
            defaultdict(list),
        )
        for job, pace, clips in self._work(targets, found, size):
            if job.file not in self._counted and not job.file.exists():
                self._counted.add(job.file)
                seconds[type(job)].append(self.start_seconds + pace.seconds + pace.seconds_per_clip * clips)
                total.megabytes += pace.megabytes + pace.megabytes_per_clip * clips
        total.seconds = sum(map(sum, seconds.values()))
        total.seconds_per_cell = sum(seconds[Cell]) / max(1, len(seconds[Cell]))
        return total

    @staticmethod
    def _work(targets: list[Cell | Measure], found: Probe, size: Size) -> Iterator[tuple[Job, Pace, float]]:
        for job in targets:
            cell = job if isinstance(job, Cell) else job.cell
            tested = _test_share(cell.split) * size.clips
            training = (1 - VALIDATION_SHARE) * size.clips - tested
            if cell.features:
                yield cell.features, found.features, size.clips
            if isinstance(job, Measure):
                yield job, found.measures[job.name], tested + sum(expected_size(o).clips for o in job.others)
            elif job.generated:
                yield job.generated, found.generated, training
                yield job, found.cell, training * (1 + job.generated.settings.extra)
            else:
                yield job, found.cell, training

    def _probe(self, cell: Cell, measures: list[Measure], size: Size) -> Probe:
        kinds = {measure.name: measure for measure in measures}
        settings = cell.system.model_dump_json(exclude={"training": {"learning_rate"}})
        key = (settings, size, *kinds)
        if key not in self._probes:
            with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process:
                try:
                    arguments = self.study, cell, list(kinds.values()), size, self.device
                    self._probes[key] = process.submit(probe, *arguments).result()
                except (RuntimeError, InputError) as error:
                    raise InputError(f"the probe of {cell.title} failed, as its job may: {error}") from None
        return self._probes[key]


def _test_share(split: Split) -> float:
    return {FINAL: 0, "official": VALIDATION_SHARE}.get(split.protocol, 1 / split.folds)


def _measured_size(dataset: Dataset) -> Size:
    """Exact once the clips are prepared. Before that, a sample of a user's own files tells their length."""
    if dataset.file.exists():
        return decoded_size(dataset, len(pd.read_parquet(dataset.manifest, columns=["samples"])))
    corpus, expected = dataset.corpus, expected_size(dataset)
    root = local_root(corpus)
    if root is None or not (recordings := list_recordings(corpus, root).recordings):
        return expected
    if corpus.reader not in LAYOUTS:
        return Size(
            len(recordings), len(recordings) * expected.seconds / expected.clips, expected.sample_rate
        )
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
