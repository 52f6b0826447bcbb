"""SincNet (Ravanelli and Bengio, 2018): band-pass filters whose two edges are learned."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from emolet.config.builtin.ktransform import SincSettings
from emolet.errors import InputError
from emolet.frontends.base import LEAST_POWER, Frontend, frame_count, frequency_range, mel_corners, within
from emolet.frontends.engine.responses import slices
from emolet.frontends.ktransform.power_spectrum import SIZE, one_sided

_DEFAULT = SincSettings.python_defaults()

_SIZE_PER_REACH = 16


class SincNet(Frontend):
    """The root mean square over each frame of the responses, which are evaluated at every sample.

    The bands start side by side on the mel scale. A filter is a difference of two low-pass filters
    under a Hamming window of `kernel_size` taps, scaled so that its centre tap is 1.

    The other arguments are those of `Frontend`.

    Example:
        >>> SincNet()(torch.randn(2, 16000)).values.shape
        torch.Size([2, 1, 80, 100])
    """

    replayable = True
    reentrant = True

    def __init__(
        self,
        sample_rate: int = _DEFAULT.sample_rate,
        bands: int = _DEFAULT.bands,
        f_min: float = _DEFAULT.f_min,
        f_max: float | None = _DEFAULT.f_max,
        hop: int = _DEFAULT.hop,
        *,
        kernel_size: int = _DEFAULT.kernel_size,
    ) -> None:
        super().__init__(sample_rate, bands, hop)
        if kernel_size % 2 == 0 or not 3 <= kernel_size < SIZE:
            raise InputError(f"kernel_size must be odd, and from 3 to {SIZE - 1}, not {kernel_size}")
        self.reach = kernel_size // 2
        edges = mel_corners(*frequency_range(sample_rate, f_min, f_max), bands - 1) / sample_rate
        # Logarithms, so that one learning rate moves low and high bands alike.
        self.log_lows = nn.Parameter(torch.tensor(edges[:-1]).log().float())
        self.log_widths = nn.Parameter(torch.tensor(np.diff(edges)).log().float())

    def edges(self) -> tuple[Tensor, Tensor]:
        """In cycles a sample."""
        low = self.log_lows.exp().clamp(max=0.5)
        return low, (low + self.log_widths.exp()).clamp(max=0.5)

    def frequencies(self) -> Tensor:
        low, high = self.edges()
        return (low + high) * (self.sample_rate / 2)

    def describe(self) -> dict[str, Tensor]:
        low, high = self.edges()
        return super().describe() | {"low_hz": low * self.sample_rate, "high_hz": high * self.sample_rate}

    def half_filters(self) -> Tensor:
        """`[F, reach + 1]`, from the centre on. Both halves share the centre tap, so it is halved."""
        low, high = (edge[:, None] for edge in self.edges())
        times = torch.arange(1, self.reach + 1, dtype=low.dtype, device=low.device)
        window = 0.54 + 0.46 * (math.pi / self.reach * times).cos()
        # As a product, the difference of the two sines loses no digits in a narrow band.
        spread = math.pi * (high - low).clamp(min=1e-6) * times
        taps = window * spread.sin() / spread * (math.pi * (low + high) * times).cos()
        return torch.cat([torch.full_like(low, 0.5), taps], 1)

    def spectra(self, size: int) -> Tensor:
        """`[F, size // 2 + 1]`. The filters are even, so these are real."""
        return 2 * torch.fft.rfft(self.half_filters(), size).real

    def gains(self) -> Tensor:
        """`[F, bins]`: times a `PowerSpectrum`, the mean square response."""
        return one_sided(2 * self.spectra(SIZE).square())

    def transform(self, wave: Tensor, lengths: Tensor | None) -> Tensor:
        if torch.compiler.is_exporting():
            return (self._mean_squares_of_one_clip(wave) + LEAST_POWER).sqrt()[:, None]
        (clips, samples), hop, reach = wave.shape, self.hop, self.reach
        # Overlap-save, in blocks of whole frames.
        size = 1 << (max(_SIZE_PER_REACH * reach, hop + 2 * reach) - 1).bit_length()
        block = (size - 2 * reach) // hop * hop
        count = frame_count(samples, block)
        pieces = functional.pad(wave, (reach, size - 1 - reach)).unfold(1, size, block).flatten(0, 1)
        lengths = torch.full((clips,), samples) if lengths is None else lengths
        inside = within(lengths, count * block, wave.device).view(clips * count, 1, -1, hop).to(wave.dtype)
        spectra, filters = torch.fft.rfft(pieces)[:, None], self.spectra(size)
        energies = [
            _FrameEnergies.apply(spectra[part], filters, inside[part], reach)
            for part in slices(len(pieces), 2 * self.bands * size, wave.device, multiple=1)
        ]
        power = torch.cat(energies) / inside.sum(-1).clamp(min=1)
        power = power.unflatten(0, (clips, count)).transpose(1, 2).flatten(2)
        return (power[..., : frame_count(samples, hop)] + LEAST_POWER).sqrt()[:, None]

    def _mean_squares_of_one_clip(self, wave: Tensor) -> Tensor:
        """As a plain convolution, since an exported graph has no complex numbers."""
        half = self.half_filters()
        filters = torch.cat([half[:, 1:].flip(1), 2 * half[:, :1], half[:, 1:]], 1)
        squares = functional.conv1d(wave[:, None], filters[:, None], padding=self.reach).square()
        sums, counts = (
            functional.avg_pool1d(functional.pad(values, (0, self.hop - 1)), self.hop)
            for values in (squares, torch.ones_like(wave)[:, None])
        )
        return sums / counts


class _FrameEnergies(torch.autograd.Function):
    """Sums of squares `[blocks, F, frames]` of the responses, where `inside[blocks, 1, frames, hop]` is 1.

    Autograd's own gradient takes several more passes over the responses.
    """

    @staticmethod
    def forward(context: Any, spectra: Tensor, filters: Tensor, inside: Tensor, reach: int) -> Tensor:
        frames, hop = inside.shape[2:]
        responses = torch.fft.irfft(spectra * filters)
        kept = responses[..., reach : reach + frames * hop].unflatten(-1, (frames, hop)).mul_(inside)
        context.save_for_backward(spectra, filters, kept)
        context.reach = reach
        return torch.linalg.vector_norm(kept, dim=-1).square()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor, None, None]:
        spectra, filters, kept = context.saved_tensors
        size, reach = 2 * (filters.shape[1] - 1), context.reach
        weighted = kept.new_zeros(*kept.shape[:2], size)
        place = weighted[..., reach : reach + kept.shape[2] * kept.shape[3]].view(kept.shape)
        torch.mul(kept, (4 / size) * gradient[..., None], out=place)
        # Every bin but the outer two stands for its mirror image too.
        back = torch.fft.rfft(weighted)
        back[..., :: size // 2] /= 2
        of_spectra = (back * filters).sum(1, keepdim=True) if context.needs_input_grad[0] else None
        return of_spectra, back.mul_(spectra.conj()).sum(0).real, None, None
