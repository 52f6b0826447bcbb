"""The short-time Fourier transform, pooled into logarithmic, linear or mel bands."""

import math
from typing import Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from emolet.config.builtin.filter_banks import STFTSettings
from emolet.errors import InputError
from emolet.frontends.base import LEAST_POWER, Frontend, frequency_range, mel_corners

_DEFAULT = STFTSettings.python_defaults()


class STFT(Frontend):
    """The root mean square of a Hann window's spectrum over each of `bands` bands.

    With the `spacing` `log` they have the wavelets' centres, so that only the resolution differs.
    The window is centred on its frame. By default it lasts 25 ms, or two hops if that is longer, so
    that every sample counts.

    Args (beside those of `Frontend`):
        window_ms: the window's length in milliseconds, at least one hop.
        spacing: of the bands' centres.

    Example:
        >>> STFT(window_ms=32)(torch.randn(2, 16000)).values.shape
        torch.Size([2, 1, 96, 100])
    """

    reentrant = True

    window: Tensor
    pooling: Tensor
    centres: Tensor

    def __init__(
        self,
        sample_rate: int = _DEFAULT.sample_rate,
        bands: int = _DEFAULT.bands,
        f_min: float = _DEFAULT.f_min,
        f_max: float | None = _DEFAULT.f_max,
        hop: int = _DEFAULT.hop,
        *,
        window_ms: float | None = _DEFAULT.window_ms,
        spacing: Literal["log", "linear", "mel"] = _DEFAULT.spacing,
    ) -> None:
        super().__init__(sample_rate, bands, hop)
        size = max(sample_rate // 40, 2 * hop) if window_ms is None else round(window_ms * sample_rate / 1000)
        if size < max(hop, 2):
            raise InputError(
                f"window_ms must cover the hop of {1000 * hop / sample_rate:g} ms, not {window_ms}"
            )
        f_min, f_max = frequency_range(sample_rate, f_min, f_max)
        if spacing not in ("log", "linear", "mel") or bands < 2:
            raise InputError(
                f"spacing must be log, linear or mel, and bands at least 2, not {spacing!r} and {bands}"
            )
        # Zeros after the window make bins fine enough for the narrowest band.
        least = 2 * size
        if spacing == "mel":
            least = max(size, math.ceil(sample_rate / np.diff(mel_corners(f_min, f_max, bands))[0]))
        self.transform_size, self.lead = 1 << (least - 1).bit_length(), (size - hop) // 2
        bins = torch.fft.rfftfreq(self.transform_size, 1 / sample_rate)
        if spacing == "mel":
            centres = mel_corners(f_min, f_max, bands)[1:-1]
            pooling = mel_filters(len(bins), f_min, f_max, bands, sample_rate)
        else:
            spaced = np.geomspace if spacing == "log" else np.linspace
            centres = spaced(f_min, f_max, bands)
            edges = torch.tensor([f_min, *(centres[1:] + centres[:-1]) / 2, f_max], dtype=torch.float32)
            pooling = ((edges[:, None] - bins) / bins[1]).clamp(-0.5, 0.5).diff(dim=0)
        window = torch.hann_window(size)
        self.register_buffer("window", functional.pad(window / window.sum(), (0, self.transform_size - size)))
        self.register_buffer("pooling", pooling / pooling.sum(1, keepdim=True))
        self.register_buffer("centres", torch.tensor(centres, dtype=torch.float32))

    def frequencies(self) -> Tensor:
        return self.centres

    def transform(self, wave: Tensor, lengths: Tensor | None) -> Tensor:
        size = self.transform_size
        padded = functional.pad(wave, (self.lead, size - 1 - self.lead))
        # Piece by piece, since a long recording's whole spectrum would be many times its features.
        pieces = [padded]
        if not torch.compiler.is_exporting():
            step = self.hop * max(1, (1 << 21) // (size * len(wave)))
            pieces = [padded[:, start : start + step + size - 1] for start in range(0, wave.shape[1], step)]
        spectra = (
            torch.stft(piece, size, self.hop, window=self.window, center=False, return_complex=True)
            for piece in pieces
        )
        powers = [self.pooling @ spectrum.abs().pow(2.0) for spectrum in spectra]
        return (torch.cat(powers, -1) + LEAST_POWER).sqrt()[:, None]


class LogMel(STFT):
    """The natural logarithm of the root mean square spectrum under triangular mel filters.

    The arguments are those of `STFT`.

    Example:
        >>> LogMel(bands=80)(torch.randn(2, 16000)).values.shape
        torch.Size([2, 1, 80, 100])
    """

    compressed = True

    def __init__(
        self,
        sample_rate: int = _DEFAULT.sample_rate,
        bands: int = _DEFAULT.bands,
        f_min: float = _DEFAULT.f_min,
        f_max: float | None = _DEFAULT.f_max,
        hop: int = _DEFAULT.hop,
        *,
        window_ms: float | None = _DEFAULT.window_ms,
    ) -> None:
        super().__init__(sample_rate, bands, f_min, f_max, hop, window_ms=window_ms, spacing="mel")

    def transform(self, wave: Tensor, lengths: Tensor | None) -> Tensor:
        return super().transform(wave, lengths).log()


def mel_filters(bins: int, f_min: float, f_max: float, bands: int, sample_rate: int) -> Tensor:
    """Triangles `[bands, bins]` of height 1, evenly spaced on HTK's mel scale."""
    low, high = (2595 * math.log10(1 + hertz / 700) for hertz in (f_min, f_max))
    # Not `mel_corners`, whose float64 would change the last bits of every stored model's features.
    corners = 700 * (10 ** (torch.linspace(low, high, bands + 2)[:, None] / 2595) - 1)
    distances, widths = torch.linspace(0, sample_rate // 2, bins) - corners, corners.diff(dim=0)
    return torch.minimum(distances[:-2] / widths[:-1], -distances[2:] / widths[1:]).clamp(min=0)
