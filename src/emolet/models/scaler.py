"""Standardising arrays with the statistics of the training part."""

import torch
from torch import Tensor, nn

# Functionals such as kurtosis have wild outliers, and one of them must not outvote all other features.
_MOST_DEVIATIONS = 5.0
# Below this share of its mean, a feature's deviation is rounding.
_CONSTANT = 1e-6


class Scaler(nn.Module):
    """Flattens `values[B, ...]`. A value that is not finite counts as the mean, and a constant as nothing."""

    mean: Tensor
    gain: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("gain", torch.ones(size))

    def forward(self, values: Tensor) -> Tensor:
        scaled = (values.flatten(1) - self.mean).mul_(self.gain).nan_to_num_(0, 0, 0)
        return scaled.clamp_(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)

    @torch.no_grad()
    def fit(self, values: Tensor) -> None:
        values = values.flatten(1).nan_to_num(torch.nan, torch.nan, torch.nan)
        self.mean.copy_(values.nanmean(0).nan_to_num(0))
        spread = values.sub_(self.mean).square_().nanmean(0).sqrt()
        self.gain.copy_(spread.reciprocal().where(spread > _CONSTANT * self.mean.abs(), 0))
