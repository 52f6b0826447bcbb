"""The windows of a file or an array. Nothing is opened or checked before the first is asked for."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from emolet.audio.bandwidth import resample
from emolet.audio.channels import STRETCH, channel_weights, combine
from emolet.audio.decoding import Audio, AudioInfo, open_audio, span_samples
from emolet.audio.preprocessing import is_silent
from emolet.config.corpus import Channel
from emolet.corpora.recording import Recording
from emolet.errors import InputError
from emolet.inference.stretches import find_stretches
from emolet.inference.windows import LONGEST_WHOLE_SECONDS, WINDOW_SECONDS, Channels, Cutting, spans

_VALUES_PER_READ = 1 << 22
_MOST_CHANNELS = 64
_RATES = (1_000, 768_000)


class Window(NamedTuple):
    """A mono `wave` that starts at the recording's sample `first`.

    In a timeline, the model hears the `stretch` instead, which has a margin and is at the model's rate.
    It gets no row if that holds no speech after all.
    """

    wave: np.ndarray
    rate: int
    first: int
    channel: Channel = 0
    stretch: np.ndarray | None = None


class Cutter(NamedTuple):
    """Cuts recordings for one model. `speech_rate` is its sample rate, or None if it hears other sounds."""

    cutting: Cutting
    channel: Channels | None
    speech_rate: int | None

    def file(self, path: Path) -> Iterator[Window]:
        """The file is read piece by piece, so that its length does not matter."""
        with open_audio(path) as audio:
            yield from self._whole(audio, str(path))

    def wave(self, wave: Any, rate: int) -> Iterator[Window]:
        if not _RATES[0] <= rate <= _RATES[1]:
            raise InputError(f"rate must be from {_RATES[0]:,} to {_RATES[1]:,} Hz, not {rate}")
        frames = _frames(wave)
        audio = Audio(AudioInfo(rate, *frames.shape), lambda first, last: frames[first:last])
        yield from self._whole(audio, "the waveform")

    def span(self, row: Recording) -> Iterator[Window]:
        """A row of a table, whose own channel wins. A span stays whole if a window could be as long."""
        channel = self.channel if row.channel is None else row.channel
        longest = LONGEST_WHOLE_SECONDS if row.end is None else WINDOW_SECONDS[1]
        with open_audio(row.file, keep=True) as audio:
            first, last = span_samples(audio.info, row.start, row.end, row.file)
            for track in _tracks(_Track(audio, first, last - first), channel, str(row.file)):
                yield from self._windows(track, longest)

    def _whole(self, audio: Audio, name: str) -> Iterator[Window]:
        tracks = _tracks(_Track(audio, 0, audio.info.frames), self.channel, name)
        if all(is_silent(piece) for track in tracks for piece in track.pieces()):
            raise InputError(f"{name} is silent")
        for track in tracks:
            yield from self._windows(track, LONGEST_WHOLE_SECONDS)

    def _windows(self, track: _Track, longest: float) -> Iterator[Window]:
        """Unless the user says otherwise, a track of up to `longest` seconds stays whole."""
        cutting, rate, start = self.cutting, track.audio.info.rate, track.start
        if not (cutting.has_windows or cutting.timeline or track.samples > longest * rate):
            yield Window(track.read(0, track.samples), rate, start, track.channel)
        elif cutting.has_windows or self.speech_rate is None:
            for first, last in spans(track.samples, rate, cutting.window, cutting.step):
                yield Window(track.read(first, last), rate, start + first, track.channel)
        else:
            samples = max(1, round(track.samples * self.speech_rate / rate))
            read = partial(track.resampled, self.speech_rate)
            for stretch in find_stretches(read, samples, self.speech_rate):
                first, last = (min(track.samples, round(time * rate)) for time in stretch[:2])
                yield Window(track.read(first, last), rate, start + first, track.channel, stretch.wave)


class _Track(NamedTuple):
    """So many `samples` of the audio from `start` on: one channel or a mix, or without `weights` all."""

    audio: Audio
    start: int
    samples: int
    channel: Channel = 0
    weights: np.ndarray | None = None

    def read(self, first: int, last: int) -> np.ndarray:
        frames = self.audio.read(self.start + first, self.start + last)
        return frames if self.weights is None else combine(frames, self.weights)

    def resampled(self, new_rate: int, first: int, last: int) -> np.ndarray:
        """Samples at `new_rate` as resampling the whole track would give them, since a graph gets those."""
        rate = self.audio.info.rate
        # Every tick falls on a sample at both rates. The filter reaches less than 0.2 s.
        ticks = math.gcd(rate, new_rate)
        early = max(0, math.floor((first / new_rate - 0.2) * ticks))
        late = min(self.samples, math.ceil((last / new_rate + 0.2) * rate))
        wave = resample(self.read(early * rate // ticks, late), rate, new_rate)
        return wave[first - early * new_rate // ticks :][: last - first]

    def pieces(self) -> Iterator[np.ndarray]:
        size = max(1, _VALUES_PER_READ // self.audio.info.channels // STRETCH) * STRETCH
        return (self.read(at, min(self.samples, at + size)) for at in range(0, self.samples, size))


def _tracks(whole: _Track, channel: Channels | None, name: str) -> list[_Track]:
    count = whole.audio.info.channels
    return [
        whole._replace(channel=one or 0, weights=channel_weights(whole.pieces(), count, one, name))
        for one in (range(count) if channel == "each" else [channel])
    ]


def _frames(wave: Any) -> np.ndarray:
    """float32 `[samples, channels]`."""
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
    return frames.T if frames.shape[0] < frames.shape[1] else frames
