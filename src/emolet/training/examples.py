"""The inputs of a cell, waveforms or cached maps, and how they are cut into batches."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from emolet.corpora.pool import JoinedAudio
from emolet.frontends.base import Maps, within
from emolet.models.classifier import Inputs
from emolet.training.degradation import Views

_EVALUATION_FRAMES = {"cpu": 1000, "cuda": 20000}
_BATCHES_PER_BUCKET = 8
_SHARE_OF_GPU_MEMORY = 0.25


@dataclass(frozen=True)
class Batch:
    """Frames `starts` to `starts + frames` of the clips `rows`; with `looping`, a clip repeats.

    `views` says in which view each clip is heard. Without them, all are clean.
    """

    rows: np.ndarray
    starts: np.ndarray
    frames: np.ndarray
    looping: bool = False
    views: np.ndarray | None = None


@dataclass(frozen=True)
class Store:
    """Clips end to end in `data`, which may be mapped from a file larger than memory.

    `data` is `[samples]`, of which `per_frame` make a frame, or `[frames, C, F]` with `per_frame` 1.
    `offsets[clips, views]` past its end point into `added`: further datasets' audio, or generated clips.
    """

    data: Tensor
    offsets: np.ndarray
    sizes: np.ndarray
    per_frame: int = 1
    added: tuple[Tensor, ...] = ()

    @classmethod
    def of(
        cls, data: np.ndarray | JoinedAudio, sizes: np.ndarray, device: torch.device, per_frame: int = 1
    ) -> Store:
        parts = data.parts if isinstance(data, JoinedAudio) else [data]
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The given NumPy array is not writable")
            tensors = [torch.from_numpy(part) for part in parts]
        size = sum(part.nbytes for part in parts)
        if device.type == "cuda" and size < _SHARE_OF_GPU_MEMORY * torch.cuda.mem_get_info(device)[0]:
            tensors = [tensor.to(device) for tensor in tensors]
        return cls(tensors[0], (np.cumsum(sizes) - sizes)[:, None], sizes, per_frame, tuple(tensors[1:]))

    def select(self, rows: np.ndarray) -> Store:
        return replace(self, offsets=self.offsets[rows], sizes=self.sizes[rows])

    def followed_by(self, other: Store) -> Store:
        """The clips of `other` are the same in every view."""
        offsets = np.repeat(other.offsets + len(self.data), self.offsets.shape[1], axis=1)
        return replace(
            self,
            offsets=np.concatenate([self.offsets, offsets]),
            sizes=np.concatenate([self.sizes, other.sizes]),
            added=(other.data.to(self.data.device),),
        )

    def cut(self, batch: Batch, whole: bool = False) -> tuple[Tensor, Tensor]:
        """The frames that `batch` names, or its `whole` clips, padded with zeros; and their sizes."""
        rows = batch.rows
        periods = self.sizes[rows]
        skipped, sizes = np.zeros_like(periods), periods
        if not whole:
            skipped, sizes = batch.starts * self.per_frame, batch.frames * self.per_frame
            sizes = sizes if batch.looping else np.minimum(sizes, periods - skipped)
        device, lengths = self.data.device, torch.from_numpy(sizes)
        views = 0 if batch.views is None else batch.views
        table = torch.from_numpy(np.stack([self.offsets[rows, views], skipped, periods])[..., None])
        offsets, starts, ends = table.to(device, non_blocking=True)
        values = self._take(((starts + torch.arange(sizes.max(), device=device)) % ends + offsets).flatten())
        if sizes.min() < sizes.max():
            values = _where(within(lengths, sizes.max(), device).flatten(), values, 0)
        return values.unflatten(0, (len(rows), -1)), lengths

    def _take(self, places: Tensor) -> Tensor:
        if not self.added:
            return self.data.index_select(0, places)
        values = self.data.index_select(0, places.clamp(max=len(self.data) - 1))
        beyond = places - len(self.data)
        for part in self.added:
            values = _where(beyond < 0, values, part.index_select(0, beyond.clamp(0, len(part) - 1)))
            beyond = beyond - len(part)
        return values


def _where(rows: Tensor, values: Tensor, others: Tensor | float) -> Tensor:
    return torch.where(rows.view(-1, *[1] * (values.ndim - 1)), values, others)


@dataclass(frozen=True)
class Examples:
    """What a system reads of some clips. With `whole_cache`, the cache holds arrays, which are never cut.

    The cache holds its degraded views, while those of the waveforms are made by `views` when they are needed.
    A system that centres speakers has `speakers`, with the `speaker` and the `seconds` of each clip.
    """

    device: torch.device
    waveforms: Store | None = None
    cached: Store | None = None
    whole_cache: bool = False
    views: Views | None = None
    speakers: pd.DataFrame | None = None

    def __len__(self) -> int:
        return len(self.frames)

    @property
    def frames(self) -> np.ndarray:
        store = self.waveforms or self.cached
        assert store is not None
        return -(-store.sizes // store.per_frame)

    @property
    def framed(self) -> bool:
        """Whether clips have frames in time, and so can be cropped."""
        return self.waveforms is not None or not self.whole_cache

    def select(self, rows: np.ndarray) -> Examples:
        return replace(
            self,
            waveforms=self.waveforms and self.waveforms.select(rows),
            cached=self.cached and self.cached.select(rows),
            views=self.views and self.views.select(rows),
            speakers=None if self.speakers is None else self.speakers.iloc[rows],
        )

    def inputs(self, batch: Batch) -> Inputs:
        wave = lengths = cached = None
        if self.waveforms is not None:
            wave, lengths = self._cut_waveforms(self.waveforms, batch)
            wave = wave.to(self.device, non_blocking=True)
        if self.cached is not None:
            values, frames = self.cached.cut(batch, whole=self.whole_cache)
            cached = Maps(values.to(self.device, non_blocking=True).movedim(1, -1), frames)
        return Inputs(wave, lengths, cached)

    def _cut_waveforms(self, waveforms: Store, batch: Batch) -> tuple[Tensor, Tensor]:
        if self.views is None or batch.views is None:
            return waveforms.cut(batch)
        heard = np.concatenate(list(map(self.views.wave, batch.rows, batch.views, strict=True)))
        store = Store.of(heard, waveforms.sizes[batch.rows], torch.device("cpu"), waveforms.per_frame)
        return store.cut(replace(batch, rows=np.arange(len(batch.rows)), views=None))


def training_batches(
    frames: np.ndarray, size: int, crop: int | None, random: np.random.Generator, looping: bool = False
) -> list[Batch]:
    """One epoch in random order, with at most `crop` frames from a random place of each clip.

    With `looping`, shorter clips are repeated to that length, so that all batches have the same frames.
    """
    looping = looping and crop is not None
    kept = frames if crop is None else np.minimum(np.full_like(frames, crop) if looping else frames, crop)
    starts = random.integers(0, np.maximum(frames - kept, 0) + 1)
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
        Batch(rows, starts[rows], kept[rows], looping)
        for rows in (batches[i] for i in random.permutation(len(batches)))
    ]


def whole_batches(frames: np.ndarray, device_type: str = "cpu") -> Iterator[Batch]:
    """Every clip whole, longest first, in batches of bounded size."""
    waiting = np.argsort(-frames, kind="stable")
    while len(waiting):
        rows, waiting = np.split(waiting, [max(1, _EVALUATION_FRAMES[device_type] // frames[waiting[0]])])
        yield Batch(rows, np.zeros_like(rows), frames[rows])
