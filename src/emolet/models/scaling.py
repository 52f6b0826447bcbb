"""Standardising and whitening features with the statistics of the training set."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from emolet.frontends.base import Maps

# Functionals such as kurtosis have wild outliers, and one of them must not outvote all other features.
_MOST_DEVIATIONS = 5.0
# Below this share of its mean, a feature's deviation is rounding.
_CONSTANT = 1e-6
_MOST_DIRECTIONS = 64
# Digital silence must not decide the noise level, hence the bound relative to the mean.
_NOISE_QUANTILE = 0.05
_LEAST_NOISE = 1e-3


def noise_level(magnitudes: Tensor) -> Tensor:
    """A low quantile of a training set's magnitudes."""
    levels = magnitudes.flatten().cpu()
    low = levels.kthvalue(1 + int(_NOISE_QUANTILE * (len(levels) - 1))).values
    return torch.maximum(low, _LEAST_NOISE * levels.mean())


class LogScaler(nn.Module):
    """Takes the logarithm of time-frequency features, and standardises each band.

    Augmentation comes between `compress` and `standardise`. Each paper has its own floor under the
    logarithm, so subclasses write `compress` and `fit_floor`. `shape` is that of one frame.
    """

    mean: Tensor
    spread: Tensor

    def __init__(self, *shape: int, standardises: bool) -> None:
        super().__init__()
        self.standardises = standardises
        self.register_buffer("mean", torch.zeros(*shape, 1))
        self.register_buffer("spread", torch.ones(*shape, 1))

    def compress(self, values: Tensor) -> Tensor:
        raise NotImplementedError

    def fit_floor(self, frames: Tensor) -> None:
        """From `frames[N, C, F, 1]` of the training set."""
        raise NotImplementedError

    def bounded(self, spread: Tensor) -> Tensor:
        """A band that is empty in training must not blow up whatever it holds later."""
        return spread.clamp(min=0.1)

    def standardise(self, values: Tensor) -> Tensor:
        return (values - self.mean) / self.spread

    @torch.no_grad()
    def fit(self, batches: Iterable[Maps]) -> None:
        """Take the floor and each band's statistics from features of the training set."""
        frames = torch.cat([maps.values.movedim(-1, 1)[maps.valid()] for maps in batches])[..., None]
        self.fit_floor(frames)
        if self.standardises:
            spread, mean = torch.std_mean(self.compress(frames), dim=0, correction=0)
            self.mean.copy_(mean.view_as(self.mean))
            self.spread.copy_(self.bounded(spread).view_as(self.spread))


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


class Whitening(nn.Module):
    """Scales a principal direction of variance v by 1 / sqrt(1 + strength * v), and the whole to variance 1.

    Dozens of descriptors follow the level or the tilt of the spectrum, and would otherwise outvote the rest.
    Nothing is rotated, so each feature stays in its row.
    """

    directions: Tensor
    damping: Tensor
    gain: Tensor

    def __init__(self, features: int, strength: float) -> None:
        super().__init__()
        self.strength, count = strength, min(features, _MOST_DIRECTIONS)
        self.register_buffer("directions", torch.zeros(features, count))
        self.register_buffer("damping", torch.zeros(count))
        self.register_buffer("gain", torch.ones(()))

    def forward(self, arrays: Tensor) -> Tensor:
        """`arrays[B, features, segments]` are standardised."""
        rows = arrays.transpose(1, 2)
        damped = rows - rows @ self.directions * self.damping @ self.directions.T
        return (self.gain * damped).transpose(1, 2)

    @torch.no_grad()
    def fit(self, arrays: Tensor) -> None:
        rows = arrays.transpose(1, 2).flatten(0, 1).cpu()
        _, lengths, directions = torch.svd_lowrank(rows, min(len(self.damping), len(rows)), niter=4)
        self.directions[:, : len(lengths)] = directions
        self.damping[: len(lengths)] = 1 - (1 + self.strength * lengths**2 / len(rows)).rsqrt()
        self.gain /= self(arrays).std().clamp(min=1e-3)
