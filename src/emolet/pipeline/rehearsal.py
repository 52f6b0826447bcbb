"""Timing a system's real work on a few made-up clips that are as long as its corpus's."""

import io
import resource
import sys
import time
from collections.abc import Callable
from contextlib import redirect_stderr
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
import torch

from emolet.config.corpus import CorpusSettings
from emolet.config.kinds import FrontendSettings
from emolet.config.measures import MeasureSettings
from emolet.config.system import System
from emolet.corpora.catalogue import resolve_corpus
from emolet.corpora.clips import Clips, decode_audio, label_clips
from emolet.corpora.splits import make_split
from emolet.device import make_reproducible, select_device
from emolet.frontends.base import build_frontend
from emolet.measures.trained_cell import write_measure
from emolet.pipeline.usage import Size
from emolet.training.cell import train_cell
from emolet.training.features import write_features
from emolet.training.gan.generation import write_generated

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
class Paces:
    cell: Pace = Pace()  # For each training clip, with all its epochs.
    features: Pace = Pace()  # For each clip of the corpus.
    generated: Pace = Pace()  # For each training clip.
    measures: dict[str, Pace] = field(default_factory=dict)  # For each test clip.
    added_megabytes: float = 0  # Of memory, at the peak of training.
    gpu_megabytes: float = 0


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def rehearse(
    system: System, measures: dict[str, MeasureSettings], size: Size, device: str, threads: int
) -> Paces:
    """Run it in a process of its own, whose peak of memory is then the cell's."""
    torch.set_num_threads(threads)
    with TemporaryDirectory() as folder, redirect_stderr(io.StringIO()):
        return _Rehearsal(system, size, Path(folder), device).run(measures)


class _Rehearsal:
    def __init__(self, system: System, size: Size, folder: Path, device: str) -> None:
        self.system, self.folder, self.memory = system, folder, peak_megabytes()
        self.device = make_reproducible(select_device(device))
        # Processor time does not count what other users of a login node take.
        alone = device == "cpu" and torch.get_num_threads() == 1
        self.clock = time.process_time if alone else time.perf_counter
        self.training = _CLASSES * -(-_BATCHES[device] * system.training.batch_size // _CLASSES)
        self.held_out = max(_CLASSES, self.training // 8)
        counts = {"train": self.training, "validation": self.held_out, "test": self.held_out}
        self.clips = _made_up_clips(size, counts, folder)
        self.split = make_split(self.clips.manifest, "official", 1, 0)
        self.features = folder / "features/features.parquet" if system.cached else None

    def run(self, measures: dict[str, MeasureSettings]) -> Paces:
        paces = Paces()
        if self.system.cached and self.features:
            paces.features = self._cache(self.system.cached, self.features)
            if self.system.gan.method != "none":
                paces.generated = self._generate(self.system.cached, self.features)
        paces.cell = self._train()
        paces.added_megabytes = peak_megabytes() - self.memory
        if self.device.type == "cuda":
            paces.gpu_megabytes = torch.cuda.max_memory_reserved() / 1e6
        paces.measures = {name: self._measure(settings) for name, settings in measures.items()}
        return paces

    def _cache(self, frontend: FrontendSettings, path: Path) -> Pace:
        # A front-end may load weights, and its first building imports its libraries too.
        first, again = (self._time(build_frontend, frontend, self.clips.sample_rate) for _ in range(2))
        seconds = self._time(write_features, frontend, self.clips, path, self.system.training.degradation)
        clips = len(self.clips.manifest)
        return Pace(
            first, max(0, seconds - again) / clips, megabytes_per_clip=_megabytes(path.parent) / clips
        )

    def _generate(self, frontend: FrontendSettings, features: Path) -> Pace:
        gan, folder = self.system.gan, self.folder / "generated"
        inputs = frontend, 0, self.clips.manifest, self.split, features, self.device
        outputs = folder / "generated.parquet", folder / "statistics.parquet", lambda _: None
        first, short, long = (
            self._time(
                write_generated,
                gan.model_copy(update={"steps": steps}),
                *inputs,
                *outputs,
                self.system.training.degradation,
            )
            for steps in (_GAN_STEPS[0], *_GAN_STEPS)
        )
        step = max(0, long - short) / (_GAN_STEPS[1] - _GAN_STEPS[0])
        return Pace(first + step * gan.steps, megabytes_per_clip=_megabytes(folder) / self.training)

    def _train(self) -> Pace:
        settings, folder, epoch_ends = self.system.training, self.folder / "cell", []
        brief = settings.model_copy(update={"epochs": _EPOCHS, "patience": _EPOCHS})
        system = self.system.model_copy(update={"training": brief})
        train = partial(
            train_cell,
            system,
            0,
            self.clips,
            self.split,
            self.features,
            None,
            self.device,
            folder,
            {"seed": 0},
        )
        whole = self._time(train, lambda _: epoch_ends.append(self.clock()))
        if len(epoch_ends) > 1:
            epoch = float(np.diff(epoch_ends).min())
            # Taking statistics and testing cost about one more epoch.
            once, repeated = whole - len(epoch_ends) * epoch, (settings.epochs + 1) * epoch
        else:  # The model is solved in one go.
            repeated = self._time(train, lambda _: None)
            once = whole - repeated
        return Pace(max(0, once), repeated / self.training, _megabytes(folder))

    def _measure(self, settings: MeasureSettings) -> Pace:
        path, others = (
            self.folder / "measure/table.parquet",
            dict.fromkeys(settings.other_datasets(), self.clips),
        )
        inputs = self.folder / "cell", self.clips, self.split, self.features, others
        measure = partial(write_measure, settings, *inputs, self.system.import_paths, self.device.type, path)
        first = self._time(measure)
        # A measure of one cell alone is about the system, and the others are about the test clips.
        again = 0 if settings.cells == "first" else self._time(measure)
        return Pace(max(0, first - again), again / self.held_out, _megabytes(path.parent))

    def _time(self, work: Callable[..., object], *arguments: object) -> float:
        started = self.clock()
        work(*arguments)
        return self.clock() - started


def _made_up_clips(size: Size, counts: dict[str, int], folder: Path) -> Clips:
    random, rows = np.random.default_rng(0), ["file,label,speaker,split"]
    for part, count in counts.items():
        for number in range(count):
            samples = round(random.uniform(0.6, 1.4) * size.seconds / size.clips * size.sample_rate)
            buzz = np.arange(samples) * random.uniform(100, 300) / size.sample_rate % 1 - 0.5
            wave = 0.5 * buzz + 0.02 * random.standard_normal(samples)
            soundfile.write(folder / f"{part}{number}.wav", wave, size.sample_rate)
            rows.append(f"{part}{number}.wav,class{number % _CLASSES},{part},{part}")
    (folder / "labels.csv").write_text("\n".join(rows), encoding="utf-8")
    given = CorpusSettings(manifest=folder / "labels.csv", sample_rate=size.sample_rate, speech=False)
    corpus, store = resolve_corpus("rehearsal", given), folder / "clips"
    decode_audio(corpus, None, store)
    label_clips(corpus, None, store, store)
    return Clips(store, store)


def _megabytes(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.iterdir()) / 1e6
