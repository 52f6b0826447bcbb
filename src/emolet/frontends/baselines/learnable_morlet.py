"""Morlet wavelets whose centres and widths are learned apart (Khan and Yener, 2018)."""

import math

import torch
from torch import Tensor, nn

from emolet.config.builtin.ktransform import LearnableMorletSettings
from emolet.errors import InputError
from emolet.frontends.base import frequency_range
from emolet.frontends.ktransform.power_spectrum import gaussian_gains
from emolet.frontends.ktransform.presets import LEAST_WAVELET_SPREAD, wavelet_bands
from emolet.frontends.superlets.superlet import SuperletBank

_DEFAULT = LearnableMorletSettings.python_defaults()

# The envelope's σ in samples, times σf in cycles a sample.
_WIDTH_BY_SPREAD = 1 / (2 * math.sqrt(2) * math.pi)
_MOST_WIDTH = 1.5 * _WIDTH_BY_SPREAD / LEAST_WAVELET_SPREAD
# With this σω or more, the wavelet's DC correction is too small to change its Gaussian gain.
_LEAST_RADIANS = 2.8


class LearnableMorlet(SuperletBank):
    """Mean magnitudes under wavelets of unit energy, which start as the K-transform's `scalogram`.

    Unless `learnable`, it is the K-transform paper's fixed Morlet bank.

    The other arguments are those of `Frontend`.

    Example:
        >>> LearnableMorlet()(torch.randn(2, 16000)).values.shape
        torch.Size([2, 1, 96, 100])
    """

    def __init__(
        self,
        sample_rate: int = _DEFAULT.sample_rate,
        bands: int = _DEFAULT.bands,
        f_min: float = _DEFAULT.f_min,
        f_max: float | None = _DEFAULT.f_max,
        hop: int = _DEFAULT.hop,
        *,
        learnable: bool = _DEFAULT.learnable,
    ) -> None:
        super().__init__(sample_rate, bands, hop, k_sd=1.0, norm="l2", kernel_size=round(7 * _MOST_WIDTH))
        if bands < 2:
            raise InputError(f"bands must be at least 2, not {bands}")
        centres, spreads = (
            torch.tensor(hertz / sample_rate, dtype=torch.float32)
            for hertz in wavelet_bands(sample_rate, bands, *frequency_range(sample_rate, f_min, f_max))
        )
        self.log_centres = nn.Parameter(centres.log())
        self.log_widths = nn.Parameter((_WIDTH_BY_SPREAD / spreads).log())
        self.requires_grad_(learnable)

    def frequencies(self) -> Tensor:
        return self.log_centres.exp().clamp(max=0.5) * self.sample_rate

    def widths(self) -> Tensor:
        """σ of each envelope, in samples."""
        least = _LEAST_RADIANS * self.sample_rate / (2 * math.pi * self.frequencies())
        return torch.maximum(self.log_widths.exp(), least).clamp(max=_MOST_WIDTH)

    def base_cycles(self) -> Tensor:
        return self.widths() * self.frequencies() / self.sample_rate

    def order_weights(self) -> Tensor:
        return self.log_widths.new_ones(self.bands, 1)

    def gains(self) -> Tensor:
        """`[F, bins]`: times a `PowerSpectrum`, the mean square response."""
        return gaussian_gains(self.frequencies() / self.sample_rate, _WIDTH_BY_SPREAD / self.widths())

    def describe(self) -> dict[str, Tensor]:
        return {
            "frequency": self.frequencies(),
            "sigma_t_ms": self.widths() * (1000 / math.sqrt(2) / self.sample_rate),
            "sigma_f_hz": _WIDTH_BY_SPREAD * self.sample_rate / self.widths(),
        }
