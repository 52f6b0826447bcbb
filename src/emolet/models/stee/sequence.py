"""The end of STEE: local self-attention along time, and attentive statistics pooling."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_MASKED = -1e4
_LEAST_VARIANCE = 1e-5


class WindowedAttention(nn.Module):
    """Residual multi-head self-attention within consecutive windows of steps, so linear in length."""

    def __init__(self, width: int, heads: int, window: int) -> None:
        super().__init__()
        self.heads, self.window = heads, window
        self.norm = nn.LayerNorm(width)
        self.project_in = nn.Linear(width, 3 * width)
        self.project_out = nn.Linear(width, width)

    def forward(self, steps: Tensor, valid: Tensor) -> Tensor:
        """`steps[B, T, width]`, of which `valid[B, T]` are no padding."""
        clips, length, width = steps.shape
        window = self.window if torch.compiler.is_exporting() else min(self.window, length)
        padding = (length + window - 1) // window * window - length
        projected = functional.pad(self.project_in(self.norm(steps)), (0, 0, 0, padding))
        query, key, value = projected.reshape(-1, window, 3, self.heads, width // self.heads).permute(
            2, 0, 3, 1, 4
        )
        bias = (1 - functional.pad(valid.to(query.dtype), (0, padding))).reshape(-1, 1, 1, window) * _MASKED
        attended = functional.scaled_dot_product_attention(query, key, value, bias)
        return steps + self.project_out(
            attended.transpose(1, 2).reshape(clips, -1, width).narrow(1, 0, length)
        )


class AttentiveStatistics(nn.Module):
    """The mean and deviation over time under learned weights, `[B, 2 * width]`."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.score = nn.Linear(width, 1, bias=False)

    def forward(self, steps: Tensor, valid: Tensor) -> Tensor:
        weights = self.score(steps).float().masked_fill(~valid[..., None], _MASKED).softmax(1)
        mean = (weights * steps).sum(1)
        variance = (weights * (steps - mean[:, None]).square()).sum(1)
        return torch.cat([mean, (variance + _LEAST_VARIANCE).sqrt()], -1)
