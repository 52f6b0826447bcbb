"""The inputs of a cell, waves or cached maps, and how they are cut into batches."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from emolet.frontends.base import Frontend, Maps

_EVALUATION_FRAMES = 3000
_BATCHES_PER_BUCKET = 8
_SHARE_OF_GPU_MEMORY = 0.25


@dataclass(frozen=True)
class Batch:
    """Frames `starts` to `starts + frames` of the clips `rows`."""

    rows: np.ndarray
    starts: np.ndarray
    frames: np.ndarray


@dataclass(frozen=True)
class Examples:
    """Clips end to end in `data`, which may be mapped from a file larger than memory.

    `data` is `[samples]`, of which `per_frame` make a frame, or `[frames, C, F]` with `per_frame` 1.
    """

    data: Tensor
    offsets: np.ndarray
    sizes: np.ndarray
    per_frame: int
    device: torch.device

    @classmethod
    def of(cls, data: np.ndarray, sizes: np.ndarray, per_frame: int, device: torch.device) -> "Examples":
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The given NumPy array is not writable")
            tensor = torch.from_numpy(data)
        if device.type == "cuda" and data.nbytes < _SHARE_OF_GPU_MEMORY * torch.cuda.mem_get_info(device)[0]:
            tensor = tensor.to(device)
        return cls(tensor, np.cumsum(sizes) - sizes, sizes, per_frame, device)

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def frames(self) -> np.ndarray:
        return -(-self.sizes // self.per_frame)

    def select(self, rows: np.ndarray) -> "Examples":
        return replace(self, offsets=self.offsets[rows], sizes=self.sizes[rows])

    def maps(self, batch: Batch, frontend: Frontend) -> Maps:
        starts = batch.starts * self.per_frame
        sizes = np.minimum(batch.frames * self.per_frame, self.sizes[batch.rows] - starts)
        pieces = [
            self.data[start : start + size]
            for start, size in zip(self.offsets[batch.rows] + starts, sizes, strict=True)
        ]
        padded = pad_sequence(pieces, batch_first=True).to(self.device, non_blocking=True)
        lengths = torch.from_numpy(sizes)
        return frontend(padded, lengths) if padded.ndim == 2 else Maps(padded.movedim(1, -1), lengths)


def training_batches(
    frames: np.ndarray, size: int, crop: int | None, random: np.random.Generator
) -> list[Batch]:
    """One epoch in random order, with at most `crop` frames from a random place of each clip."""
    kept = frames if crop is None else np.minimum(frames, crop)
    starts = random.integers(0, frames - kept + 1)
    order = random.permutation(len(frames))
    batches = np.array_split(order, -(-len(order) // size))
    if crop is None:
        # Whole clips go with others of like length, drawn from a few batches so that they still vary.
        for first in range(0, len(batches), _BATCHES_PER_BUCKET):
            bucket = batches[first : first + _BATCHES_PER_BUCKET]
            rows = np.concatenate(bucket)
            batches[first : first + len(bucket)] = np.array_split(
                rows[kept[rows].argsort(kind="stable")], len(bucket)
            )
    return [
        Batch(rows, starts[rows], kept[rows])
        for rows in (batches[i] for i in random.permutation(len(batches)))
    ]


def whole_batches(frames: np.ndarray) -> Iterator[Batch]:
    """Every clip whole, longest first, in batches of bounded size."""
    waiting = np.argsort(-frames, kind="stable")
    while len(waiting):
        rows, waiting = np.split(waiting, [max(1, _EVALUATION_FRAMES // frames[waiting[0]])])
        yield Batch(rows, np.zeros_like(rows), frames[rows])
