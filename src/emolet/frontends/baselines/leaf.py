"""LEAF (Zeghidour et al., 2021): learned Gabor filters, Gaussian pooling and PCEN."""

import math
from functools import partial
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from emolet.config.builtin.filter_banks import LEAFSettings
from emolet.errors import InputError
from emolet.frontends.base import frequency_range, gaussian, mel_corners
from emolet.frontends.baselines.pcen import PCEN
from emolet.frontends.engine.filter_bank import FilterBank, by_group
from emolet.frontends.engine.plan import BandGroup, Needs, Plan, divisors
from emolet.frontends.engine.responses import Evaluate, Frames, fold, half_kernels, respond, tap_grid

_DEFAULT = LEAFSettings.python_defaults()

_HALF_MAXIMUM = math.sqrt(2 * math.log(2))
_LEAST_ENERGY = 1e-5
# PCEN raises the weakest bands to the level of the strongest, so kernels are cut later than superlets'.
_REACH = 4.2
_STRIDE_PER_WIDTH = 1.2
_UNEVEN_STRIDE = 0.7


class LEAF(FilterBank):
    """The filters start on the mel scale. The pooling window of a frame is centred on the frame.

    Filters and pooling windows last `window_ms`: by default 25 ms, or two hops if that is longer.
    Without `pcen`, the values are the pooled energies.

    The other arguments are those of `Frontend`.

    Example:
        >>> LEAF()(torch.randn(2, 16000)).values.shape
        torch.Size([2, 1, 40, 100])
    """

    def __init__(
        self,
        sample_rate: int = _DEFAULT.sample_rate,
        bands: int = _DEFAULT.bands,
        f_min: float = _DEFAULT.f_min,
        f_max: float | None = _DEFAULT.f_max,
        hop: int = _DEFAULT.hop,
        *,
        window_ms: float | None = _DEFAULT.window_ms,
        pcen: bool = _DEFAULT.pcen,
    ) -> None:
        super().__init__(sample_rate, bands, hop)
        usual = max(sample_rate // 80, hop)
        self.reach = usual if window_ms is None else round(window_ms * sample_rate / 2000)
        if self.reach < 2:
            raise InputError(f"window_ms must cover at least 5 samples, not {window_ms} ms")
        # The frames on each side that a pooling window reaches into.
        self.neighbours = math.ceil((self.reach + 1 - self.hop / 2) / self.hop)
        f_min, f_max = frequency_range(sample_rate, f_min, f_max)
        corners = torch.tensor(mel_corners(f_min, f_max, bands)).float() / sample_rate
        # The root of a triangular filter is above half of its peak over three quarters of its base.
        widths = _HALF_MAXIMUM / (math.pi * 0.75 * (corners[2:] - corners[:-2]))
        # Logarithms, so that one learning rate moves low and high bands alike.
        self.log_centres = nn.Parameter(corners[1:-1].log())
        self.log_widths = nn.Parameter(widths.clamp(*self._width_range()).log())
        self.log_pooling = nn.Parameter(torch.full((bands,), 0.4).log())
        self.pcen = PCEN(bands) if pcen else None
        self.compressed = pcen

    def _width_range(self) -> tuple[float, float]:
        return 4 * _HALF_MAXIMUM / math.pi, (2 * self.reach + 1) * _HALF_MAXIMUM / math.pi

    def frequencies(self) -> Tensor:
        return self.log_centres.exp().clamp(max=0.5) * self.sample_rate

    def widths(self) -> Tensor:
        """σ of each filter, in samples."""
        return self.log_widths.exp().clamp(*self._width_range())

    def pooling_widths(self) -> Tensor:
        """σ of each pooling window, in samples."""
        return self.log_pooling.exp().clamp(2 / (2 * self.reach + 1), 0.5) * self.reach

    def describe(self) -> dict[str, Tensor]:
        widths = {"width_ms": self.widths(), "pooling_ms": self.pooling_widths()}
        widths = {name: samples * (1000 / self.sample_rate) for name, samples in widths.items()}
        return super().describe() | widths | (self.pcen.describe() if self.pcen else {})

    def needs(self) -> Needs:
        widths, pooling = (
            np.nan_to_num(part.cpu().numpy(), nan=1) for part in (self.widths(), self.pooling_widths())
        )
        # Energy has the width σ / √2, and it is summed under the pooling window: both bound the stride.
        strides = _STRIDE_PER_WIDTH / np.sqrt(1 / widths**2 + 0.5 / pooling**2)
        # A filter that is cut short lets more through than its width says.
        strides = np.minimum(strides, np.where(_REACH * widths > self.reach, self.reach / 10, np.inf))
        reaches = np.minimum(_REACH * widths, self.reach)[:, None]
        # One grid through all frames is the most exact, but a hop such as 353 has no stride for it but 1.
        evenly = all(larger <= 2 * smaller for smaller, larger in pairwise(divisors(self.hop)))
        return Needs(strides if evenly else _UNEVEN_STRIDE * strides, np.ones(self.bands), reaches, evenly)

    def make_groups(self, plan: Plan) -> list[Evaluate]:
        angular = 2 * math.pi * self.frequencies() / self.sample_rate
        groups: list[Evaluate] = []
        for group, centres, widths, pooling in by_group(plan, angular, self.widths(), self.pooling_widths()):
            times, samples = tap_grid(group.taps, group.step, self.reach, widths.dtype, widths.device)
            envelope = (gaussian(times, widths) * samples / (math.sqrt(2 * math.pi) * widths[:, None]))[None]
            phase = centres[:, None] * times
            kernels = half_kernels(envelope * phase.cos(), envelope * phase.sin(), group)
            windows = self._pooling_windows(group, pooling)
            groups.append(
                partial(_energy_shares, group=group, hop=self.hop, kernels=kernels, windows=windows)
            )
        return groups

    def transform(self, wave: Tensor, lengths: Tensor | None) -> Tensor:
        shares = self.evaluate(wave, lengths)
        frames, shares = shares.shape[-1], functional.pad(shares, (self.neighbours, self.neighbours))
        shifted = [share.narrow(-1, lag, frames) for lag, share in enumerate(shares.unbind(1))]
        energy = torch.stack(shifted).sum(0).clamp(min=_LEAST_ENERGY)
        return (self.pcen(energy) if self.pcen else energy)[:, None]

    def _pooling_windows(self, group: BandGroup, widths: Tensor) -> Tensor:
        """`[bands, 2 * neighbours + 1, P]`: a frame's window at the points of the frames around it."""
        point = torch.arange(group.points, dtype=widths.dtype, device=widths.device)
        frame = torch.arange(-self.neighbours, self.neighbours + 1, device=widths.device)
        times = point * group.stride + group.first + frame[:, None] * self.hop - self.hop // 2
        samples = ((self.reach + 0.5 - times.abs()) + group.stride / 2).clamp(0.0, float(group.stride))
        # What the strides leave of a frame, or take beyond it, falls to its first and last point.
        outer = (point == 0).to(point.dtype) + (point == group.points - 1)
        samples = samples * (1 + outer * (self.hop / group.stride - group.points) / 2)
        return (gaussian(times.flatten(), widths) * samples.flatten()).unflatten(-1, times.shape)


def _energy_shares(frames: Frames, group: BandGroup, hop: int, kernels: Tensor, windows: Tensor) -> Tensor:
    """`[2 * neighbours + 1, bands, R]`: what each frame adds to the pooled energy of those around it."""
    point = torch.arange(group.points, device=kernels.device)[:, None]
    shares = []
    for _, chunk in frames.chunks(group.points * max(2 * group.bands, group.taps)):
        real, imaginary = respond(kernels, fold(chunk, group), group)
        energy = torch.addcmul(real.square(), imaginary, imaginary).unflatten(-1, (group.points, -1))
        in_clip = (chunk.cells.sum(0) / (hop / group.points) - point).clamp(0.0, 1.0)
        shares.append(windows @ (energy * in_clip))
    return torch.cat(shares, -1).transpose(0, 1)
