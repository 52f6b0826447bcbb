"""The K-transform: the Wigner-Ville distribution under one learned Gaussian a band."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from emolet.config.builtin.ktransform import KTransformSettings
from emolet.errors import InputError
from emolet.frontends.base import LEAST_POWER, Frontend, frequency_range
from emolet.frontends.engine.responses import slices
from emolet.frontends.ktransform.power_spectrum import gaussian_gains
from emolet.frontends.ktransform.presets import preset_kernels
from emolet.frontends.ktransform.wigner import Kernels, Ladder, evaluate_forms, quadratic_forms

_DEFAULT = KTransformSettings.python_defaults()

PerBand = Sequence[float] | np.ndarray | Tensor

# How far learning may go: beyond the longest and the widest kernel at the start, and its largest extent.
_LONGER = 1.9
_WIDER = 4.0
_MORE_EXTENT = 1.2
# An extent of 2 is that of the Heisenberg limit itself. The strongest chirp leaves some room around it.
_LEAST_EXTENT = 2.2
_ROUNDING = 1e-3
_MOST_VALUES = 1 << 28
# Each chunk adds a gradient as large as all matrices, so chunks are larger than the engine's.
_ARRAYS_PER_CHUNK = 2


class KTransform(Frontend):
    """`values[:, 0, :, n]` is K at sample `n * hop`, in squared amplitude a hertz; it can be negative.

    A band has a centre in Hz, spreads `sigma_t` in seconds and `sigma_f` in Hz, a `correlation` of time
    and frequency in (-1, 1), and one of the `offsets` in seconds, within σt of 0. Its area is
    4π σt σf √(1 - r²): 1 at the Heisenberg limit, and less in super-resolution. Without chirp it can be
    learned from 1 / `max_area` to `max_area`, and with `interference_free` from 1 on.

    With several `points`, a frame is the mean of K at so many points spread over it.
    Unless `signed`, the values are the magnitudes √(|K| · sample_rate), which are 1 for unit white noise.

    Example:
        >>> KTransform(centres=[500, 2000], sigma_t=0.004, sigma_f=20)(torch.randn(2, 16000)).values.shape
        torch.Size([2, 1, 2, 100])
    """

    replayable = True
    reentrant = True

    def __init__(
        self,
        sample_rate: int = _DEFAULT.sample_rate,
        centres: PerBand = (),
        sigma_t: PerBand | float = (),
        sigma_f: PerBand | float = (),
        correlation: PerBand | float = 0.0,
        hop: int = _DEFAULT.hop,
        *,
        offsets: PerBand | float = 0.0,
        interference_free: bool = _DEFAULT.interference_free,
        max_area: float = _DEFAULT.max_area,
        learnable: bool = _DEFAULT.learnable,
        points: int = _DEFAULT.points,
        signed: bool = _DEFAULT.signed,
    ) -> None:
        start = _checked(sample_rate, centres, offsets, sigma_t, sigma_f, correlation)
        super().__init__(sample_rate, len(start.centres), hop)
        if not (1 <= points <= hop and max_area >= 2):
            raise InputError(
                f"points must be from 1 to the hop and max_area at least 2, not {points} and {max_area}"
            )
        if interference_free and start.area().min() < 1 - _ROUNDING:
            raise InputError(
                f"interference_free needs areas of at least 1, and band {start.area().argmin()} has "
                f"{start.area().min():.3g}; widen its sigma_t or sigma_f"
            )
        self.interference_free, self.points, self.signed = interference_free, points, signed

        longer, wider, least_extent = (_LONGER, _WIDER, max_area + 1 / max_area) if learnable else (1, 1, 0)
        self.most_extent = max(least_extent, _MORE_EXTENT * float(start.extent().max()))
        self.most_correlation = math.sqrt(1 - (_LEAST_EXTENT / self.most_extent) ** 2)
        # A kernel's duration has two parts, σt and the lag 1 / (4π σf √(1 - r²)). This bounds each.
        self.longest = longer * (1 + _ROUNDING) * float((start.sigma_t / start.area().clamp(max=1)).max())
        self.widest = wider * (1 + _ROUNDING) * float(start.sigma_f.max())
        self.ladder = Ladder.holding(1 / (4 * math.pi * self.widest), self.longest, self.most_extent)
        if max(self.bands * (2 * self.ladder.bins) ** 2, 64 * self.ladder.sizes[-1]) > _MOST_VALUES:
            raise InputError(
                f"kernels with areas from {start.area().min():.3g} to {start.area().max():.3g}, and a σt of "
                f"up to {start.sigma_t.max() / sample_rate:.3g} s, do not fit in memory; sigma_t is in "
                "seconds and sigma_f in Hz, and the area 4π·σt·σf is 1 for a spectrogram"
            )

        # Logarithms and shares, so that one learning rate moves all bands and quantities alike.
        self.log_centres = nn.Parameter(start.centres.log().float())
        self.log_sigma_t = nn.Parameter(start.sigma_t.log().float())
        self.log_sigma_f = nn.Parameter(start.sigma_f.log().float())
        self.chirps = nn.Parameter((start.correlation / self.most_correlation).atanh().float())
        self.shifts = nn.Parameter((start.offsets / start.sigma_t).atanh().float())
        self.requires_grad_(learnable)

    @classmethod
    def from_preset(
        cls,
        preset: str = _DEFAULT.preset,
        sample_rate: int = _DEFAULT.sample_rate,
        bands: int = _DEFAULT.bands,
        f_min: float = _DEFAULT.f_min,
        f_max: float | None = _DEFAULT.f_max,
        hop: int = _DEFAULT.hop,
        *,
        sigma_t_ms: float = _DEFAULT.sigma_t_ms,
        **options: Any,
    ) -> Self:
        """Start from one of `PRESETS`. `sigma_t_ms` is that of `spectrogram` and `mel`."""
        span = frequency_range(sample_rate, f_min, f_max)
        kernels = preset_kernels(preset, sample_rate, bands, *span, sigma_t_ms / 1000)
        return cls(sample_rate, *kernels, hop, **options)

    def kernels(self) -> Kernels:
        """In samples and cycles a sample. σt is bounded last, so that σf does not depend on it."""
        correlation = self.most_correlation * self.chirps.tanh()
        slant = (1 - correlation.square()).sqrt()
        sigma_f = torch.maximum(
            self.log_sigma_f.exp().clamp(max=self.widest), 1 / (4 * math.pi * self.longest * slant)
        )
        at_limit = 1 / (4 * math.pi * sigma_f * slant)
        # The solution v of v + 1 / v = most_extent * slant.
        half = self.most_extent / 2 * slant
        most_area = half + (half.square() - 1).sqrt()
        sigma_t = self.log_sigma_t.exp().clamp(
            at_limit if self.interference_free else at_limit / most_area,
            (at_limit * most_area).clamp(max=self.longest),
        )
        centres = self.log_centres.exp().clamp(max=0.5)
        return Kernels(centres, sigma_t * self.shifts.tanh(), sigma_t, sigma_f, correlation)

    def transform(self, wave: Tensor, lengths: Tensor | None) -> Tensor:
        forms = quadratic_forms(self.kernels(), self.ladder)
        size, clips = self.ladder.sizes[-1], wave.shape[0]
        stride = self.hop // self.points
        span = size + (self.points - 1) * stride
        lead = size // 2 - (0 if self.points == 1 else (self.hop - span + size) // 2)
        # The last frame may hold a single sample.
        frames = functional.pad(wave, (lead, span - 1 - lead)).unfold(1, span, self.hop).transpose(0, 1)
        floats = clips * self.points * max(size, len(forms.rows)) // _ARRAYS_PER_CHUNK
        parts = [
            evaluate_forms(frames[part].unfold(2, size, stride).reshape(-1, size), forms, self.ladder)
            for part in slices(frames.shape[0], floats, wave.device, multiple=1)
        ]
        power = torch.cat(parts, 1).unflatten(1, (-1, clips, self.points)).mean(-1).permute(2, 0, 1)[:, None]
        if self.interference_free:
            power = power.clamp(min=0)  # Only rounding can be negative.
        return power / self.sample_rate if self.signed else (power.abs() + LEAST_POWER).sqrt()

    def gains(self) -> Tensor:
        """`[F, bins]`: times a `PowerSpectrum`, the mean of K · sample_rate."""
        kernels = self.kernels()
        return gaussian_gains(kernels.centres, kernels.sigma_f)

    def frequencies(self) -> Tensor:
        return self.kernels().centres * self.sample_rate

    def describe(self) -> dict[str, Tensor]:
        kernels, milliseconds = self.kernels(), 1000 / self.sample_rate
        return super().describe() | {
            "offset_ms": kernels.offsets * milliseconds,
            "sigma_t_ms": kernels.sigma_t * milliseconds,
            "sigma_f_hz": kernels.sigma_f * self.sample_rate,
            "correlation": kernels.correlation,
            "area": kernels.area(),
        }


def _checked(sample_rate: int, *per_band: PerBand | float) -> Kernels:
    """The arguments as kernels in samples."""
    given = [torch.as_tensor(values, dtype=torch.float64).detach().cpu() for values in per_band]
    if given[0].ndim != 1 or not len(given[0]):
        raise InputError("centres must list one frequency a band; KTransform.from_preset() chooses them")
    for name, values in zip(Kernels._fields, given, strict=True):
        if values.ndim and values.shape != given[0].shape:
            raise InputError(
                f"{name} must have one value for each of {len(given[0])} bands, not {values.numel()}"
            )
    kernels = Kernels(*torch.broadcast_tensors(*given))
    centres, offsets, sigma_t, sigma_f, correlation = kernels
    nyquist = sample_rate / 2
    in_range = (centres > 0) & (centres <= nyquist)
    for name, rule, obeyed in (
        ("centres", f"above 0 and at most the Nyquist frequency, {nyquist:g} Hz", in_range),
        ("sigma_t", "positive and finite", (sigma_t > 0) & sigma_t.isfinite()),
        ("sigma_f", f"above 0 and at most {nyquist:g} Hz", (sigma_f > 0) & (sigma_f <= nyquist)),
        ("correlation", "between -1 and 1", correlation.abs() < 1),
        ("offsets", "nearer to 0 than sigma_t", offsets.abs() < sigma_t),
    ):
        if not obeyed.all():
            band = int(obeyed.int().argmin())
            raise InputError(f"{name} must be {rule}, and band {band} has {getattr(kernels, name)[band]:g}")
    offsets, sigma_t = offsets * sample_rate, sigma_t * sample_rate
    return Kernels(centres / sample_rate, offsets, sigma_t, sigma_f / sample_rate, correlation)
