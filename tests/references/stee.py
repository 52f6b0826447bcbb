"""STEE in plain eager PyTorch, on padded batches with masks: Algorithm 3 as one would first write it.

It has the parameters of `emolet.models.stee.encoder.STEE`, under the same names.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from emolet.config.builtin.stee import STEESettings
from emolet.frontends.base import Maps, frame_count, within
from emolet.models.stee.encoder import AttentiveStatistics, FiLMGate, WindowedAttention


class Activation(nn.BatchNorm2d):
    """Batch norm over the frames that are no padding, GELU and dropout."""

    def __init__(self, channels: int, dropout: float) -> None:
        super().__init__(channels)
        self.dropout = dropout

    def forward(self, maps: Tensor, mask: Tensor) -> Tensor:
        mean, variance = self.running_mean, self.running_var
        if self.training:
            count = mask.sum() * maps.shape[2]
            mean = (maps * mask).sum((0, 2, 3)) / count
            variance = ((maps - mean[:, None, None]).square() * mask).sum((0, 2, 3)) / count
            with torch.no_grad():
                self.running_mean.lerp_(mean, self.momentum)
                self.running_var.lerp_(variance * count / (count - 1), self.momentum)
        scale = self.weight * (variance + self.eps).rsqrt()
        normalised = maps * scale[:, None, None] + (self.bias - mean * scale)[:, None, None]
        return functional.dropout(functional.gelu(normalised), self.dropout, self.training) * mask


def depthwise(channels: int, bands: int, frames: int) -> nn.Conv2d:
    return nn.Conv2d(channels, channels, (bands, frames), padding="same", groups=channels, bias=False)


class Stem(nn.Module):
    def __init__(self, settings: STEESettings, bands: int) -> None:
        super().__init__()
        self.stride, inputs = settings.band_stride, 2 * settings.band_stride
        self.along_time = depthwise(inputs, 1, settings.time_kernel)
        self.mix = nn.Conv2d(inputs, settings.channels, 1, bias=False)
        if settings.stem == "full":
            self.along_time = nn.Conv2d(
                inputs, settings.channels, (1, settings.time_kernel), padding="same", bias=False
            )
            self.mix = nn.Identity()
        self.bands = (
            nn.Parameter(0.1 * torch.randn(bands, settings.channels)) if settings.band_embedding else None
        )
        self.activation = Activation(settings.channels, settings.dropout)

    def forward(self, maps: Tensor, mask: Tensor) -> Tensor:
        maps = functional.pad(maps, (0, 0, 0, -maps.shape[2] % self.stride))
        maps = torch.cat([maps[:, :, first :: self.stride] for first in range(self.stride)], 1)
        maps = self.mix(self.along_time(maps * mask))
        return self.activation(maps if self.bands is None else maps + self.bands.T[..., None], mask)


class SpectralBlock(nn.Module):
    def __init__(self, settings: STEESettings) -> None:
        super().__init__()
        self.along_bands = depthwise(settings.channels, settings.frequency_kernel, 1)
        self.mix = nn.Conv2d(settings.channels, settings.channels, 1, bias=False)
        self.activation = Activation(settings.channels, settings.dropout)
        self.mix_again = nn.Conv2d(settings.channels, settings.channels, 1, bias=False)

    def forward(self, maps: Tensor, mask: Tensor) -> Tensor:
        return maps + self.mix_again(self.activation(self.mix(self.along_bands(maps)), mask))


class HybridBlock(nn.Module):
    def __init__(self, settings: STEESettings) -> None:
        super().__init__()
        self.along_bands = depthwise(settings.channels, settings.frequency_kernel, 1)
        self.along_time = depthwise(settings.channels, 1, settings.time_kernel)
        self.mix = nn.Conv2d(settings.channels, settings.channels, 1, bias=False)
        self.activation = Activation(settings.channels, settings.dropout)

    def forward(self, maps: Tensor, mask: Tensor) -> Tensor:
        return self.activation(maps + self.mix(self.along_bands(maps) + self.along_time(maps)), mask)


class PlainSTEE(nn.Module):
    def __init__(self, settings: STEESettings, bands: int, classes: int) -> None:
        super().__init__()
        channels = settings.channels
        width = settings.width if settings.frequency_pooling == "project" else channels
        self.stride = settings.time_stride
        kept = math.ceil(bands / settings.band_stride)
        self.stem = Stem(settings, kept)
        self.spectral = nn.ModuleList(SpectralBlock(settings) for _ in range(settings.spectral_blocks))
        self.hybrid = nn.ModuleList(HybridBlock(settings) for _ in range(settings.hybrid_blocks))
        squeezed = max(channels // 4, 1)
        self.excite = nn.Sequential(
            nn.Linear(channels, squeezed), nn.GELU(), nn.Linear(squeezed, channels), nn.Sigmoid()
        )
        self.film = FiLMGate(bands, channels) if settings.film else None
        self.project = nn.Linear(kept * channels, width) if settings.frequency_pooling == "project" else None
        self.settle = Activation(width, settings.dropout) if settings.activated_projection else None
        self.attention = WindowedAttention(width, settings.heads, settings.attention_window)
        self.pooling = AttentiveStatistics(width)
        self.head = nn.Sequential(
            nn.Linear(2 * width, settings.width),
            nn.LayerNorm(settings.width),
            nn.GELU(),
            nn.Dropout(settings.dropout),
            nn.Linear(settings.width, classes),
        )

    def forward(self, inputs: Maps, order: Tensor) -> Tensor:
        valid = within(inputs.lengths, inputs.values.shape[-1], inputs.values.device)
        mask = valid[:, None, None].to(inputs.values.dtype)
        maps = self.stem(inputs.values, mask)
        for block in (*self.spectral, self.hybrid[0]):
            maps = block(maps, mask)
        maps = maps * self.excite(maps.mean(2).sum(-1) / mask.sum(-1)[:, 0])[..., None, None]
        for block in self.hybrid[1:]:
            maps = block(maps, mask)
        if self.film is not None:
            maps = maps * self.film(inputs.values, valid, order)[..., None, None]
        steps = maps[..., :: self.stride].permute(0, 3, 2, 1)
        steps = steps.mean(2) if self.project is None else self.project(steps.flatten(2))
        valid = within(frame_count(inputs.lengths, self.stride), steps.shape[1], steps.device)
        if self.settle is not None:
            steps = self.settle(steps.mT[:, :, None], valid[:, None, None].to(steps.dtype))[:, :, 0].mT
        return self.head(self.pooling(self.attention(steps, valid), valid))

    def copy_weights(self, stee: nn.Module) -> None:
        shapes = {name: tensor.shape for name, tensor in self.state_dict().items()}
        self.load_state_dict(
            {name: tensor.reshape(shapes[name]) for name, tensor in stee.state_dict().items()}
        )
