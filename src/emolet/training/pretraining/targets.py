"""What the student must predict: the principal components of a teacher's layers, frame by frame."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool1d

from emolet.atomic import atomic_path
from emolet.config.builtin.distilled import RATE
from emolet.config.pretraining import TeacherSettings
from emolet.device import training_dtype
from emolet.encoders.networks import load_network
from emolet.encoders.source import encoder_digest, encoder_folder, read_sizes
from emolet.errors import InputError
from emolet.training.checkpoint import CHECKPOINT_FILE, read_checkpoint
from emolet.training.examples import Batch, Store
from emolet.training.interruption import Interrupted, asked_to_leave
from emolet.training.pretraining.pieces import MOST_FRAMES, Pieces

_TARGETS_FILE, _UNFINISHED_FILE = "targets.npy", ".unfinished.npy"
_BATCH_FRAMES = {"cpu": 600, "cuda": 24_000}
_FITTED_PIECES = 1500
# A few units of a transformer reach hundreds of deviations.
_MOST_DEVIATIONS = 6
_SECONDS_BETWEEN_CHECKPOINTS = 60


class Teacher:
    """From equally long pieces to the outputs of its layers, side by side, at the student's frame rate."""

    def __init__(self, settings: TeacherSettings, pieces: Pieces, device: torch.device) -> None:
        folder = encoder_folder(settings.encoder, settings.revision)
        depth, width, _ = read_sizes(folder)
        if max(settings.layers) > depth:
            raise InputError(f"teacher.layers: {settings.encoder} has only {depth} layers")
        if settings.components > (units := width * len(settings.layers)):
            raise InputError(f"teacher.components: these layers of {settings.encoder} have {units} units")
        self.network = load_network(folder, encoder_digest(folder, settings.encoder), device)
        if self.network.sample_rate != RATE:
            raise InputError(f"the teacher {settings.encoder} must hear audio at {RATE} Hz")
        self.layers, self.device, self.audio = settings.layers, device, pieces.store(torch.device("cpu"))

    def batches(self, rows: np.ndarray) -> Iterator[Batch]:
        frames = self.audio.sizes
        for length in np.unique(frames[rows]):
            alike = rows[frames[rows] == length]
            for part in np.array_split(alike, -(-len(alike) * length // _BATCH_FRAMES[self.device.type])):
                yield Batch(part, np.zeros_like(part), frames[part])

    def __call__(self, batch: Batch) -> Tensor:
        """`[B, frames, units]`"""
        waveforms = self.audio.cut(batch)[0].flatten(1).float().numpy()
        dtype = training_dtype(self.device, mixed_precision=True)
        with torch.autocast(self.device.type, dtype, enabled=dtype == torch.bfloat16):
            outputs = self.network.batch_outputs(waveforms, max(self.layers))
        states = torch.cat([outputs[layer - 1] for layer in self.layers], -1).float()
        return adaptive_avg_pool1d(states.mT, int(batch.frames[0])).mT


class Projection(NamedTuple):
    """The mean at each position goes first, and with it the position code, which no sound can tell."""

    means: Tensor
    spread: Tensor
    directions: Tensor

    @classmethod
    def fit(cls, batches: list[Tensor], components: int) -> Projection:
        sums = batches[0].new_zeros(MOST_FRAMES, batches[0].shape[-1])
        counts = sums.new_zeros(MOST_FRAMES, 1)
        for states in batches:
            sums[: states.shape[1]] += states.sum(0)
            counts[: states.shape[1]] += len(states)
        means = torch.where(counts > 0, sums / counts, sums.sum(0) / counts.sum())
        frames = torch.cat([(states - means[: states.shape[1]]).flatten(0, 1) for states in batches])
        spread = frames.std(0, correction=0).clamp(min=1e-6)
        frames = frames.div_(spread).clamp_(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)
        variances, directions = torch.linalg.eigh((frames.T @ frames / len(frames)).double().cpu())
        # Halfway to white, so that the many weak components count without drowning the strong ones.
        deviations = variances[-components:].clamp(min=1e-6).sqrt()
        directions = directions[:, -components:] / (deviations * deviations.mean()).sqrt()
        return cls(means, spread, directions.flip(1).to(frames))

    def __call__(self, states: Tensor) -> Tensor:
        scaled = (states - self.means[: states.shape[1]]) / self.spread
        return scaled.clamp_(-_MOST_DEVIATIONS, _MOST_DEVIATIONS) @ self.directions


@torch.no_grad()
def write_targets(
    settings: TeacherSettings,
    pieces: Pieces,
    device: torch.device,
    folder: Path,
    report: Callable[[str], None],
) -> None:
    """Write `[frames, components]` for the clean view of all pieces. It resumes from a checkpoint."""
    teacher, rows = Teacher(settings, pieces, device), np.arange(len(pieces.frames))
    checkpoint, unfinished = folder / CHECKPOINT_FILE, folder / _UNFINISHED_FILE
    if unfinished.exists() and (state := read_checkpoint(checkpoint)):
        projection, done = Projection(*(part.to(device) for part in state["projection"])), state["done"]
        targets = np.lib.format.open_memmap(unfinished, "r+")
        report(f"resuming after batch {done}")
    else:
        fitted = teacher.batches(np.random.default_rng(0).permutation(rows)[:_FITTED_PIECES])
        projection, done = Projection.fit(list(map(teacher, fitted)), settings.components), 0
        folder.mkdir(parents=True, exist_ok=True)
        checkpoint.unlink(missing_ok=True)
        shape = int(pieces.frames.sum()), settings.components
        targets = np.lib.format.open_memmap(unfinished, "w+", np.float16, shape)

    batches, saved = list(teacher.batches(rows)), time.monotonic()
    starts = np.cumsum(pieces.frames) - pieces.frames
    for number, batch in enumerate(batches[done:], done):
        if (leaving := asked_to_leave()) or time.monotonic() - saved > _SECONDS_BETWEEN_CHECKPOINTS:
            targets.flush()
            with atomic_path(checkpoint) as partial:
                torch.save({"projection": tuple(projection), "done": number}, partial)
            if leaving:
                raise Interrupted(f"saved after batch {number}")
            report(f"batch {number}/{len(batches)}")
            saved = time.monotonic()
        places = starts[batch.rows, None] + np.arange(batch.frames[0])
        targets[places] = projection(teacher(batch)).half().cpu().numpy()
    targets.flush()
    unfinished.replace(folder / _TARGETS_FILE)
    checkpoint.unlink(missing_ok=True)


def read_targets(folder: Path, pieces: Pieces, device: torch.device) -> Store:
    return Store.of(np.load(folder / _TARGETS_FILE, mmap_mode="r"), pieces.frames, device)
