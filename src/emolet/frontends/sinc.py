"""SincNet (Ravanelli and Bengio, 2018): band-pass filters whose two edges are learned."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from emolet.errors import InputError
from emolet.frontends.base import Frontend, frame_count, frequency_range, mel_corners
from emolet.frontends.constants import upload
from emolet.frontends.engine import slices
from emolet.frontends.power_spectrum import SIZE, one_sided

_LEAST_POWER = 1e-12


class SincNet(Frontend):
    """The root mean square over each frame of the responses, which are evaluated at every sample.

    The bands start side by side on the mel scale. A filter is a difference of two low-pass filters
    under a Hamming window of `kernel_size` taps, scaled so that its centre tap is 1.
    """

    replayable = True

    def __init__(
        self,
        sample_rate: int = 16000,
        bands: int = 80,
        f_min: float = 60.0,
        f_max: float | None = None,
        hop: int = 160,
        *,
        kernel_size: int = 251,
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
        """`[F, reach + 1]`, from the centre on. Folding counts the centre tap twice, so it is halved."""
        low, high = (edge[:, None] for edge in self.edges())
        times = torch.arange(1, self.reach + 1, dtype=low.dtype, device=low.device)
        window = 0.54 + 0.46 * (math.pi / self.reach * times).cos()
        # As a product, the difference of the two sines loses no digits in a narrow band.
        spread = math.pi * (high - low).clamp(min=1e-6) * times
        taps = window * spread.sin() / spread * (math.pi * (low + high) * times).cos()
        return torch.cat([torch.full_like(low, 0.5), taps], 1)

    def gains(self) -> Tensor:
        """`[F, bins]`: times a `PowerSpectrum`, the mean square response."""
        return one_sided(2 * (2 * torch.fft.rfft(self.half_filters(), SIZE).real).square())

    def transform(self, wave: Tensor, lengths: Tensor | None) -> Tensor:
        (clips, samples), hop, reach = wave.shape, self.hop, self.reach
        filters, count = self.half_filters(), frame_count(samples, hop)
        frames = functional.pad(wave, (reach, reach + hop - 1)).unfold(1, hop + 2 * reach, hop).flatten(0, 1)
        ends = (
            torch.full((clips,), samples, device=wave.device)
            if lengths is None
            else upload(lengths, wave.device)
        )
        starts = hop * torch.arange(count, device=wave.device)
        in_clip = (ends[:, None] - starts).clamp(1, hop).flatten()
        places = torch.arange(hop, device=wave.device)
        inside = (places[:, None] < in_clip).to(wave.dtype)
        earlier = (places + torch.arange(reach, -1, -1, device=wave.device)[:, None]).flatten()
        energies = []
        for part in slices(frames.shape[0], 2 * hop * max(self.bands, reach), wave.device):
            # With the frames on the last axis, every tap's samples are one contiguous run.
            around = frames[part].T.contiguous()
            later = around[reach:].unfold(0, hop, 1).mT
            # The filters are even, so both sides of a sample share one multiplication.
            folded = around.index_select(0, earlier).view(later.shape).add_(later).mul_(inside[:, part])
            energies.append(_Energy.apply((filters @ folded.flatten(1)).unflatten(1, (hop, -1))))
        power = torch.cat(energies, 1) / in_clip
        return (power + _LEAST_POWER).sqrt().unflatten(1, (clips, -1)).transpose(0, 1)[:, None]


class _Energy(torch.autograd.Function):
    """The sum of squares over axis 1. Its gradient takes one pass, where autograd's takes three."""

    @staticmethod
    def forward(context: Any, responses: Tensor) -> Tensor:
        context.save_for_backward(responses)
        return responses.square().sum(1)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        return context.saved_tensors[0] * (2 * gradient[:, None])
