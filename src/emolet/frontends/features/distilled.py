"""A front-end and an encoder that were pretrained together, summed up over time block by block."""

import hashlib
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load
from torch import Tensor, nn
from torch.nn.functional import conv1d, pad

from emolet.audio.preprocessing import SILENCE, SPEECH_LEVEL
from emolet.config.builtin.distilled import FRAME_SAMPLES, RATE, StudentSettings
from emolet.encoders.student import TimeEncoder, moments
from emolet.errors import InputError
from emolet.frontends.array import ArrayFrontend
from emolet.frontends.base import Maps, build_frontend

# 70 dB below the level of speech.
_FLOOR = 3e-5
_LEAST_SPREAD = 1e-3
# Of the resampling filter: on each side, its share of the Nyquist frequency, and its Kaiser window.
_ZERO_CROSSINGS, _ROLLOFF, _KAISER_BETA = 32, 0.95, 14.769656459379492


class Student(nn.Module):
    """From `wave[B, N]` at 16 kHz to each block's output and inner units, at 25 frames a second."""

    mean: Tensor
    spread: Tensor

    def __init__(self, settings: StudentSettings) -> None:
        super().__init__()
        self.frontend = build_frontend(settings.frontend, RATE)
        if 4 * self.frontend.hop != FRAME_SAMPLES:
            raise InputError(f"pretraining needs a hop of {FRAME_SAMPLES // 4}, not {self.frontend.hop}")
        channels, bands = self.frontend.channels, self.frontend.bands
        self.encoder = TimeEncoder(channels * bands, settings.width, settings.blocks)
        self.register_buffer("mean", torch.zeros(channels, bands, 1))
        self.register_buffer("spread", torch.ones(channels, 1, 1))

    def forward(
        self, wave: Tensor, augment: Callable[[Maps, Tensor], Maps] | None = None
    ) -> list[tuple[Tensor, Tensor]]:
        maps = self._compressed(wave)
        values = (augment(maps, self.spread[0].mean()) if augment else maps).values
        return self.encoder(((values - self.mean) / self.spread).flatten(1, 2))

    @torch.no_grad()
    def fit(self, wave: Tensor) -> None:
        """Take each band's mean, and each channel's typical deviation within a band."""
        spread, mean = torch.std_mean(self._compressed(wave).values, (0, 3), correction=0)
        self.mean.copy_(mean[..., None])
        self.spread.copy_(spread.mean(1).clamp(min=_LEAST_SPREAD)[:, None, None])

    def _compressed(self, wave: Tensor) -> Maps:
        values, lengths = self.frontend(wave)
        if not self.frontend.compressed:
            values = torch.cat([(values[:, :1] + _FLOOR).log(), values[:, 1:]], 1)
        return Maps(values, lengths)


def load_weights(student: Student, path: Path, digest: str | None) -> None:
    """`digest` is the file's SHA-256 when the run was planned, if it existed then."""
    try:
        content = path.read_bytes()
        if digest not in (None, hashlib.sha256(content).hexdigest()):
            raise InputError(f"{path} has changed since this run was planned; run again")
        student.load_state_dict(load(content))
    except (OSError, SafetensorError, RuntimeError) as error:
        raise InputError(f"the weights in {path} are missing or damaged ({error})") from None


class DistilledEncoder(ArrayFrontend):
    """The mean and deviation over time of the output and inner units of each block after the `skipped` ones.

    The weights are part of its state. They are read from `path` when they are first needed, unless a state
    has been loaded by then, so a model file does not depend on that file.
    """

    def __init__(
        self, sample_rate: int, student: StudentSettings, skipped: int, path: Path, digest: str | None
    ) -> None:
        super().__init__(sample_rate, 6 * student.width, student.blocks - skipped)
        self.student = Student(student).eval().requires_grad_(False)
        self.reentrant = self.student.frontend.reentrant
        self.resampling = nn.Identity() if sample_rate == RATE else _Resampling(sample_rate)
        self._path, self._digest, self._has_weights = path, digest, False

    def summarise(self, wave: Tensor) -> Tensor:
        return self.summarise_batch(wave[None])[0]

    def summarise_batch(self, wave: Tensor) -> Tensor:
        """`[B, features, blocks]` of equally long clips. Any level is brought to that of pretraining."""
        self._require_weights()
        level = wave.square().mean(1, keepdim=True).sqrt() / SPEECH_LEVEL
        layers = self.student(self.resampling(wave / level.clamp(min=SILENCE)))
        return torch.stack([moments(torch.cat(layer, -1)) for layer in layers[-self.segments :]], -1)

    def state_dict(self, *arguments: Any, **options: Any) -> Any:
        self._require_weights()
        return super().state_dict(*arguments, **options)

    def _load_from_state_dict(self, *arguments: Any, **options: Any) -> None:
        self._has_weights = True
        super()._load_from_state_dict(*arguments, **options)

    def _require_weights(self) -> None:
        if not self._has_weights:
            load_weights(self.student, self._path, self._digest)
            self._has_weights = True


class _Resampling(nn.Module):
    """A windowed sinc filter as one convolution, which can be exported for any length."""

    kernel: Tensor

    def __init__(self, rate: int) -> None:
        super().__init__()
        self.stride, phases = (one // math.gcd(rate, RATE) for one in (rate, RATE))
        cutoff = _ROLLOFF * min(self.stride, phases)
        self.reach = math.ceil(_ZERO_CROSSINGS * self.stride / cutoff)
        taps = torch.arange(-self.reach, self.reach + self.stride, dtype=torch.float64) / self.stride
        times = cutoff * (taps - torch.arange(phases)[:, None, None] / phases)
        times, beta = times.clamp(-_ZERO_CROSSINGS, _ZERO_CROSSINGS), torch.tensor(_KAISER_BETA)
        window = (beta * (1 - (times / _ZERO_CROSSINGS) ** 2).sqrt()).i0() / beta.i0()
        kernel = times.sinc() * window * cutoff / self.stride
        self.register_buffer("kernel", kernel.float(), persistent=False)

    def forward(self, wave: Tensor) -> Tensor:
        with torch.autocast(wave.device.type, enabled=False):
            padded = pad(wave, (self.reach, self.reach + self.stride - 1))[:, None]
            return conv1d(padded, self.kernel, stride=self.stride).mT.flatten(1)
