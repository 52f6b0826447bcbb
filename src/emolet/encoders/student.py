"""The encoder that pretraining teaches: convolutions and attention over time, with the bands as channels."""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, pad, scaled_dot_product_attention

HEAD_WIDTH = 64
_TAPS = 9
_LEAST_VARIANCE = 1e-6


class Block(nn.Module):
    """Attention if it `attends`, then a depthwise convolution and a feed-forward layer, on `[B, T, width]`.

    There is no position code, so a clip may have any length.
    """

    def __init__(self, width: int, attends: bool) -> None:
        super().__init__()
        self.attends = attends
        if attends:
            self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
            self.merge = nn.Linear(width, width)
        self.depthwise = nn.Conv2d(width, width, (1, _TAPS), padding=(0, _TAPS // 2), groups=width)
        self.up = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.GELU())
        self.down = nn.Linear(2 * width, width)

    def forward(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """The output, and the units inside the feed-forward layer."""
        if self.attends:
            query, key, value = self.project(states).unflatten(-1, (3, -1, HEAD_WIDTH)).permute(2, 0, 3, 1, 4)
            attended = scaled_dot_product_attention(query, key, value)
            states = states + self.merge(torch.cat(attended.unbind(1), -1))
        inner = self.up(states + _over_time(self.depthwise, states))
        return states + self.down(inner), inner


class TimeEncoder(nn.Module):
    """From `[B, features, T]` to each block's output and inner units, at `ceil(T / 4)` frames."""

    def __init__(self, features: int, width: int, blocks: int) -> None:
        super().__init__()
        self.stem = nn.ModuleList(nn.Conv2d(n, width, (1, 4), (1, 2), (0, 1)) for n in (features, width))
        self.norm = nn.LayerNorm(width)
        self.blocks = nn.ModuleList(Block(width, attends=number % 2 == 1) for number in range(blocks))

    def forward(self, values: Tensor) -> list[tuple[Tensor, Tensor]]:
        states, layers = pad(values, (0, 3)).mT.contiguous(), []
        for convolution in self.stem:
            states = gelu(_over_time(convolution, states))
        states = self.norm(states)
        for block in self.blocks:
            states, inner = block(states)
            layers.append((states, inner))
        return layers


def moments(states: Tensor) -> Tensor:
    """The mean and then the deviation over time of `[B, T, width]`, as `[B, 2 * width]` in float32."""
    mean = states.float().mean(1, keepdim=True)
    return torch.cat([mean[:, 0], ((states - mean).square().mean(1) + _LEAST_VARIANCE).sqrt()], 1)


def _over_time(convolution: nn.Module, states: Tensor) -> Tensor:
    """As an image of one row with its channels last, `[B, T, C]` needs no copy and gets the fast kernels."""
    return convolution(states[:, None].permute(0, 3, 1, 2)).permute(0, 2, 3, 1)[:, 0]
