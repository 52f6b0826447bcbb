"""A clip's power spectrum, from which the time average of any bank of bands follows.

The mean power of a band is ∫ P(f) G(f) df, where G is its gain. So a model that only averages over
time needs one cached P a clip, however its bands move.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional

from emolet.config.kinds import SAMPLE_RATE
from emolet.frontends.array import ArrayFrontend
from emolet.frontends.base import gaussian
from emolet.frontends.engine.constants import constant

SIZE = 4096
BINS = SIZE // 2 + 1
# The window is a Gaussian, so it blurs P by a Gaussian, which a Gaussian band can allow for exactly.
_WINDOW_WIDTH = SIZE / 8
_HOP = SIZE // 8
_BLUR = 1 / (2 * math.sqrt(2) * math.pi * _WINDOW_WIDTH)
# A gain that is narrower than this would fall between the bins.
_LEAST_GAIN_WIDTH = 0.7 / SIZE


class PowerSpectrum(ArrayFrontend):
    """The mean square of the clip in each of `BINS` bins from 0 Hz to the Nyquist frequency.

    Every bin but the outer two holds half of it; the other half lies at negative frequencies.
    """

    def __init__(self, sample_rate: int = SAMPLE_RATE) -> None:
        super().__init__(sample_rate, BINS)

    def summarise(self, wave: Tensor) -> Tensor:
        window = gaussian(torch.arange(SIZE, device=wave.device) - SIZE / 2, wave.new_full((), _WINDOW_WIDTH))
        frames = functional.pad(wave, (SIZE - _HOP, SIZE)).unfold(0, SIZE, _HOP)
        power = torch.view_as_real(torch.fft.rfft(frames * window)).square().sum(0).sum(-1, keepdim=True)
        return power * (_HOP / (SIZE * window.square().sum())) / wave.shape[0]

    def frequencies(self) -> Tensor:
        return torch.fft.rfftfreq(SIZE, 1 / self.sample_rate)


def gaussian_gains(centres: Tensor, spreads: Tensor) -> Tensor:
    """`[F, BINS]`: the gains N(f; centre, spread), with both in cycles a sample."""
    bins = torch.arange(BINS, dtype=centres.dtype, device=centres.device) / SIZE
    widths = (spreads.square() - _BLUR**2).clamp(min=_LEAST_GAIN_WIDTH**2).sqrt()
    # A band near either end reaches past it, into the mirror image of the spectrum.
    both = torch.stack([centres, (2 * centres).round() - centres])
    scale = math.sqrt(2 * math.pi) * widths[:, None]
    return one_sided(gaussian(bins - both[..., None], widths).sum(0) / scale)


def one_sided(gains: Tensor) -> Tensor:
    """From G(f) + G(-f): the outer bins are their own mirror images, and count once."""
    return gains * _shares(gains.device)


@constant
def _shares(device: torch.device) -> Tensor:
    return functional.pad(torch.ones(BINS - 2, device=device), (1, 1), value=0.5)
