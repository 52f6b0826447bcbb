"""STEE's adaptive FiLM gate."""

import torch
from torch import Tensor, nn

_LEAST_VARIANCE = 1e-5


class FiLMGate(nn.Module):
    """A gate `[B, channels]` in (0, 1) from each band's mean and log deviation of S and κ, and its order."""

    def __init__(self, bands: int, channels: int) -> None:
        super().__init__()
        self.fuse = nn.Linear(5, 1)
        self.gate = nn.Sequential(
            nn.Linear(bands, channels), nn.GELU(), nn.Linear(channels, channels), nn.Sigmoid()
        )

    def forward(self, values: Tensor, valid: Tensor, order: Tensor) -> Tensor:
        """`values[B, 2, F, T]`, `valid[B, T]` and the effective `order[F]`."""
        mask = valid[:, None, None].to(values.dtype)
        frames = mask.sum(-1)
        mean = (values * mask).sum(-1) / frames
        variance = ((values - mean[..., None]).square() * mask).sum(-1) / (frames - 1).clamp(min=1)
        log_deviation = 0.5 * (variance + _LEAST_VARIANCE).log()
        features = [
            mean[:, 0],
            log_deviation[:, 0],
            mean[:, 1],
            log_deviation[:, 1],
            order.expand_as(mean[:, 0]),
        ]
        return self.gate(self.fuse(torch.stack(features, -1))[..., 0])
