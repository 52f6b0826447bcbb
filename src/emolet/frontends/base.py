"""What every front-end takes and returns, and how one is built from its settings."""

from collections.abc import Hashable
from itertools import chain
from pkgutil import resolve_name
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from emolet.config.kinds import FrontendSettings
from emolet.errors import InputError
from emolet.frontends.engine.constants import upload

# The power of the smallest magnitude, 1e-6, which is also the floor of S.
LEAST_POWER = 1e-12
# Gaussians stop falling at 1e-13. Denormal numbers beyond would halve the speed of every product.
LEAST_EXPONENT = -30.0
# Reading parameters stalls a GPU, so training there keeps a plan for so many steps: they move slowly.
STEPS_PER_GPU_PLAN = 16


class Maps(NamedTuple):
    """Time-frequency features `values[B, C, F, T]`. Clip b has `lengths[b]` frames, and then zeros."""

    values: Tensor
    lengths: Tensor

    def valid(self) -> Tensor:
        """A mask `[B, T]` of the frames that are no padding."""
        return within(self.lengths, self.values.shape[-1], self.values.device)


class Frontend(nn.Module):
    """Turns waveforms `[B, N]` into `Maps` of time-frequency features, `[B, C, F, ceil(N / hop)]`.

    Subclasses write `transform` and `frequencies`; docs/guides/own-method.md has an example.
    Channel 0 is a magnitude, unless `compressed` says that it needs no logarithm. `replayable` promises
    that a training step has no state in Python and reads nothing back, so that a CUDA graph can repeat it.
    `reentrant` promises that threads may call it at once, and gain by that.

    Args:
        sample_rate: of the waveform, in Hz.
        bands: the number of frequency bands, F.
        hop: samples from one frame to the next.
        f_min, f_max: in subclasses, the range in Hz. `f_max=None` is 95% of the Nyquist frequency.
    """

    channels = 1
    compressed = False
    replayable = False
    reentrant = False

    def __init__(self, sample_rate: int, bands: int, hop: int) -> None:
        super().__init__()
        for name, value in (("sample_rate", sample_rate), ("bands", bands), ("hop", hop)):
            if value < 1 or value != int(value):
                raise InputError(f"{name} must be a whole number of at least 1, not {value}")
        self.sample_rate, self.bands, self.hop = int(sample_rate), int(bands), int(hop)

    def forward(self, wave: Tensor, lengths: Tensor | None = None) -> Maps:
        """Transform `wave[B, N]`. Keep `lengths[B]` on the CPU: a GPU then never waits.

        `lengths` count samples. Floats whose largest is 1 are shares of N, as SpeechBrain gives them.
        """
        if torch.compiler.is_dynamo_compiling():
            # Plans and chunks follow the parameters and lengths, so a graph would be compiled at every step.
            return torch.compiler.disable(Frontend.forward)(self, wave, lengths)
        lengths = self._checked_lengths(wave, lengths)
        clips, samples = wave.shape
        wave = wave.to(self._precision(wave))
        with torch.autocast(wave.device.type, enabled=False):
            if lengths is None:
                values = self.transform(wave, None)
                return Maps(values, torch.full((clips,), values.shape[-1]))
            frames = frame_count(lengths, self.hop)
            if lengths.min() == samples:
                return Maps(self.transform(wave, None), frames)
            values = self.transform(wave.where(within(lengths, samples, wave.device), 0), lengths)
            return Maps(values * within(frames, values.shape[-1], wave.device)[:, None, None], frames)

    def _precision(self, wave: Tensor) -> torch.dtype:
        """That of the module. One without any tensor follows the waveform, from float32 up."""
        own = next(chain(self.parameters(), self.buffers()), None)
        if own is None:
            return torch.promote_types(wave.dtype, torch.float32)
        if own.is_floating_point() and own.itemsize < 4:
            raise InputError(
                f"{type(self).__name__} cannot work in {own.dtype}, which rounds its filters; build it again "
                "and leave it in float32. It then takes half-precision waveforms, and works under autocast"
            )
        return own.dtype

    def _checked_lengths(self, wave: Tensor, lengths: Tensor | None) -> Tensor | None:
        """Check the arguments of `forward`, and return the lengths as whole samples on the CPU."""
        if wave.ndim != 2 or not wave.is_floating_point() or wave.numel() == 0:
            raise InputError(
                f"a waveform must be floats of shape [clips, samples], not {wave.dtype} of {list(wave.shape)}"
            )
        if lengths is None:
            return None
        clips, samples = wave.shape
        try:
            given = torch.as_tensor(lengths).cpu()
        except TypeError, ValueError, RuntimeError:
            raise InputError(f"lengths must be {clips} numbers, one for each clip, not {lengths!r}") from None
        if given.shape != (clips,) or given.dtype == torch.bool or given.is_complex():
            raise InputError(
                f"lengths must be {clips} numbers, one for each clip, "
                f"not {given.dtype} of shape {list(given.shape)}"
            )
        counts = self._float_lengths(given, samples) if given.is_floating_point() else given.long()
        if counts.min() < 1 or counts.max() > samples:
            raise InputError(f"lengths must be from 1 to {samples} samples, not {given.tolist()}")
        return counts

    def _float_lengths(self, lengths: Tensor, samples: int) -> Tensor:
        """Floats may be shares, samples or seconds, so they pass only if the largest shows their unit."""
        if lengths.max() == 1:
            return (lengths.double() * samples).round().long()
        too_long_for_seconds = lengths.max() > max(1, samples / self.sample_rate)
        if too_long_for_seconds and not lengths.frac().any():
            return lengths.long()
        raise InputError(
            f"lengths must be integers that count samples, or shares of the waveform whose largest is 1, not "
            f"{lengths.tolist()}; for other shares, pass (lengths * waveform.shape[1]).round().long()"
        )

    def transform(self, wave: Tensor, lengths: Tensor | None) -> Tensor:
        """`values[B, C, F, T]` of a waveform that is zero past `lengths`; with None, no clip is padded."""
        raise NotImplementedError

    def hold_plan(self) -> Hashable:
        """Fix how the next `STEPS_PER_GPU_PLAN` training steps compute. Equal answers mean equal ways."""
        return None

    def frequencies(self) -> Tensor:
        """The centre of each band in Hz."""
        raise NotImplementedError

    def effective_order(self) -> Tensor:
        """The mean order of each band; 1 where a band has a single kernel."""
        return torch.ones_like(self.frequencies())

    def describe(self) -> dict[str, Tensor]:
        """The parameters in their natural units, one value a band."""
        return {"frequency": self.frequencies()}


def frame_count[Count: (int, Tensor)](samples: Count, hop: int) -> Count:
    return (samples + hop - 1) // hop


def within(lengths: Tensor, size: int, device: torch.device) -> Tensor:
    """A mask `[B, size]` of the positions before each length."""
    return torch.arange(size, device=device) < upload(lengths, device)[:, None]


def frequency_range(sample_rate: int, f_min: float, f_max: float | None) -> tuple[float, float]:
    """Check the range in Hz. Without `f_max` it ends at 95% of the Nyquist frequency."""
    nyquist = sample_rate / 2
    f_max = 0.95 * nyquist if f_max is None else f_max
    if f_max > nyquist:
        raise InputError(
            f"f_max is {f_max:g} Hz, above the Nyquist frequency of audio at {sample_rate} Hz; "
            f"leave it out, or keep it at most {nyquist:g}"
        )
    if not 0 < f_min < f_max:
        raise InputError(f"f_min must lie between 0 and f_max ({f_max:g} Hz), not at {f_min:g}")
    return f_min, f_max


def gaussian(times: Tensor, widths: Tensor) -> Tensor:
    """exp(-t² / 2σ²), with the times on a new last axis."""
    return (times.square() * (-0.5 / widths.square())[..., None]).clamp(min=LEAST_EXPONENT).exp()


def mel_corners(f_min: float, f_max: float, bands: int) -> np.ndarray:
    """In Hz, `bands + 2` of them: triangular filter i rises from corner i to i + 1, and falls to i + 2."""
    return np.geomspace(700 + f_min, 700 + f_max, bands + 2) - 700


def build_frontend(settings: FrontendSettings, sample_rate: int) -> Frontend:
    # Loaded by name, so that a cell's fingerprint holds the code of its own front-end and no other's.
    return resolve_name(settings.implementation)(**settings.arguments(sample_rate))
