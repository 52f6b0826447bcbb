"""Layers on packed maps, `[frames, F, channels]`: the layout in which CPU and GPU kernels are fastest."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_DROPOUT_LEVELS = 256


class AlongTime(nn.Conv2d):
    """Each channel's own filter along the first axis."""

    def __init__(self, channels: int, size: int) -> None:
        super().__init__(channels, channels, (size, 1), padding=(size // 2, 0), groups=channels, bias=False)

    def forward(self, maps: Tensor) -> Tensor:
        return super().forward(maps[None].permute(0, 3, 1, 2)).permute(0, 2, 3, 1).squeeze(0)


class AlongBands(AlongTime):
    """The same along the second axis. It is moved first, since only there is the weights' gradient quick."""

    def forward(self, maps: Tensor) -> Tensor:
        return super().forward(maps.transpose(0, 1).contiguous()).transpose(0, 1).contiguous()


class Pointwise(nn.Linear):
    """A 1x1 convolution."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, bias=False)

    def forward(self, maps: Tensor) -> Tensor:
        # With few channels, the gradients are several times as fast from this copy as from a transposed view.
        return maps @ self.weight.T.contiguous()


class Activation(nn.BatchNorm1d):
    """Batch norm, GELU and dropout, whose rate is rounded to a multiple of 1/256."""

    def __init__(self, channels: int, dropout: float) -> None:
        super().__init__(channels)
        self.dropped_levels = round(dropout * _DROPOUT_LEVELS)

    def forward(self, maps: Tensor) -> Tensor:
        rows = functional.gelu(super().forward(maps.flatten(0, 1)))
        if self.training and self.dropped_levels:
            rows.mul_(self._dropout_mask(rows))
        return rows.view(maps.shape)

    def _dropout_mask(self, like: Tensor) -> Tensor:
        # One random word decides eight values. Drawing for each, as torch does, costs more than the layers.
        words = torch.empty((like.numel() + 7) // 8, dtype=torch.int64, device=like.device).random_(
            -(2**63), None
        )
        kept = (
            words.view(torch.uint8)
            .clamp_(self.dropped_levels - 1, self.dropped_levels)
            .sub_(self.dropped_levels - 1)
        )
        scale = _DROPOUT_LEVELS / (_DROPOUT_LEVELS - self.dropped_levels)
        return kept[: like.numel()].view(like.shape).to(like.dtype).mul_(scale)
