"""Damping the directions in which features vary together."""

import torch
from torch import Tensor, nn

_MOST_DIRECTIONS = 64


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
        return (self.gain * (rows - rows @ self.directions * self.damping @ self.directions.T)).transpose(
            1, 2
        )

    @torch.no_grad()
    def fit(self, arrays: Tensor) -> None:
        rows = arrays.transpose(1, 2).flatten(0, 1).cpu()
        _, lengths, directions = torch.svd_lowrank(rows, min(len(self.damping), len(rows)), niter=4)
        self.directions[:, : len(lengths)] = directions
        self.damping[: len(lengths)] = 1 - (1 + self.strength * lengths**2 / len(rows)).rsqrt()
        self.gain /= self(arrays).std().clamp(min=1e-3)
