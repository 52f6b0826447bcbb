"""The windows of a file or an array. Nothing is opened or checked before the first is asked for."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from emolet.audio.channels import STRETCH, channel_weights, combine, one_channel
from emolet.audio.decoding import open_audio
from emolet.config.corpus import Channel
from emolet.errors import InputError
from emolet.inference.windows import spans

_VALUES_PER_READ = 1 << 22
_MOST_CHANNELS = 64
_RATES = (1_000, 768_000)


class Window(NamedTuple):
    """A mono `wave` that starts at the recording's sample `first`."""

    wave: np.ndarray
    rate: int
    first: int


def file_windows(
    path: Path, channel: Channel | None, window: float | None, step: float | None
) -> Iterator[Window]:
    """The file is read piece by piece, so that its length does not matter."""
    with open_audio(path) as ((rate, frames, channels), read):
        size = max(1, _VALUES_PER_READ // channels // STRETCH) * STRETCH
        pieces = (read(at, min(frames, at + size)) for at in range(0, frames, size))
        weights = channel_weights(pieces, channels, channel, path)
        piece, piece_first, piece_last = np.empty(0, np.float32), 0, 0
        for first, last in spans(frames, rate, window, step):
            if last > piece_last:
                piece_first, piece_last = first, min(frames, max(last, first + size))
                piece = combine(read(piece_first, piece_last), weights)
            yield Window(piece[first - piece_first : last - piece_first], rate, first)


def wave_windows(
    wave: Any, rate: int, channel: Channel | None, window: float | None, step: float | None
) -> Iterator[Window]:
    if not _RATES[0] <= rate <= _RATES[1]:
        raise InputError(f"rate must be from {_RATES[0]:,} to {_RATES[1]:,} Hz, not {rate}")
    mono = _mono(wave, channel)
    for first, last in spans(len(mono), rate, window, step):
        yield Window(mono[first:last], rate, first)


def _mono(wave: Any, channel: Channel | None) -> np.ndarray:
    samples = np.asarray(wave.detach().cpu() if isinstance(wave, torch.Tensor) else wave)
    if samples.dtype.kind not in "fiu" or samples.ndim not in (1, 2) or not samples.size:
        raise InputError(
            f"a waveform must be numbers in one or two dimensions, "
            f"not {samples.dtype} of {list(samples.shape)}"
        )
    if samples.ndim == 2 and min(samples.shape) > _MOST_CHANNELS:
        raise InputError(f"a waveform of shape {list(samples.shape)} is no recording; predict one at a time")
    if not np.isfinite(samples).all():
        raise InputError("the waveform holds samples that are not finite numbers")
    frames = samples.reshape(len(samples), -1).astype(np.float32, copy=False)
    if samples.dtype.kind != "f":
        # The level matters only for telling silence, which in integers is a few steps.
        frames = frames / np.float32(2**15)
    return one_channel(frames.T if frames.shape[0] < frames.shape[1] else frames, channel, "the waveform")
