"""The logarithm under the scattering heads: the paper's log(P + 0.1), or a form that is safe for any P."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from emolet.config.builtin.ktransform import ScatteringSettings
from emolet.frontends.base import Maps, within

_PAPERS_FLOOR = 0.1
# A band that is empty in training must not blow up whatever it holds later.
_LEAST_SHARE = 1e-6
_LEAST_SPREAD = 0.1


class LogPower(nn.Module):
    """log(|P| + floor), with each band's floor `floor_db` below its mean power in training.

    Without `floor_db` it is log(P + 0.1), which has no value where super-resolution takes K below -0.1.
    """

    floor: Tensor
    mean: Tensor
    spread: Tensor

    def __init__(self, settings: ScatteringSettings, bands: int, compressed: bool) -> None:
        super().__init__()
        self.settings, self.compressed = settings, compressed
        self.register_buffer("floor", torch.full((bands, 1), _PAPERS_FLOOR))
        self.register_buffer("mean", torch.zeros(bands, 1))
        self.register_buffer("spread", torch.ones(bands, 1))

    def forward(self, power: Tensor) -> Tensor:
        if self.compressed:
            return power
        return ((power if self.settings.floor_db is None else power.abs()) + self.floor).log()

    def standardise(self, values: Tensor) -> Tensor:
        return (values - self.mean) / self.spread

    @torch.no_grad()
    def fit(self, batches: Sequence[Maps]) -> None:
        """Take each band's floor and statistics from powers of the training part."""
        frames = torch.cat(
            [values[:, 0].mT[within(lengths, values.shape[-1], values.device)] for values, lengths in batches]
        )[..., None]
        if self.settings.floor_db is not None:
            level = frames.abs().mean(0)
            self.floor.copy_(
                torch.maximum(level, _LEAST_SHARE * level.mean()) * 10 ** (-self.settings.floor_db / 10)
            )
        if self.settings.standardise:
            spread, mean = torch.std_mean(self(frames), dim=0, correction=0)
            self.mean.copy_(mean)
            self.spread.copy_(spread.clamp(min=_LEAST_SPREAD))
