"""Layers on packed maps, `[frames, F, channels]`: the layout in which CPU and GPU kernels are fastest."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_DROPOUT_LEVELS = 256


class AlongTime(nn.Conv2d):
    """Each channel's own filter along T of `[B, T, F, channels]`, or else `outputs` filters of all."""

    def __init__(self, channels: int, size: int, outputs: int | None = None) -> None:
        super().__init__(
            channels, outputs or channels, (size, 1), groups=1 if outputs else channels, bias=False
        )

    def forward(self, maps: Tensor) -> Tensor:
        return self._filter(maps, self.weight)

    def _filter(self, maps: Tensor, weight: Tensor) -> Tensor:
        groups, padding = self.groups, [size // 2 for size in weight.shape[2:]]
        if groups > 1 and _on_tensor_cores(maps):
            # They run a full convolution with diagonal weights many times as fast as a depthwise one.
            weight, groups = weight * torch.eye(groups, device=weight.device)[..., None, None], 1
        filtered = functional.conv2d(maps.permute(0, 3, 1, 2), weight, padding=padding, groups=groups)
        return filtered.permute(0, 2, 3, 1)


class AlongBands(AlongTime):
    """The same along the bands of packed maps."""

    def forward(self, maps: Tensor) -> Tensor:
        if _on_tensor_cores(maps):
            return self._filter(maps[None], self.weight.mT).squeeze(0)
        # On a CPU, the weights' gradient is quick only along a convolution's height.
        return self._filter(maps[:, :, None], self.weight).squeeze(2)


def _on_tensor_cores(maps: Tensor) -> bool:
    return maps.is_cuda and torch.is_autocast_enabled("cuda")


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
        words = torch.empty((like.numel() + 7) // 8, dtype=torch.int64, device=like.device)
        levels = words.random_(-(2**63), None).view(torch.uint8)
        kept = levels.clamp_(self.dropped_levels - 1, self.dropped_levels).sub_(self.dropped_levels - 1)
        scale = _DROPOUT_LEVELS / (_DROPOUT_LEVELS - self.dropped_levels)
        return kept[: like.numel()].view(like.shape).to(like.dtype).mul_(scale)
