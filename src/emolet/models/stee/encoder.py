"""The spectro-temporal emotion encoder, with its FiLM gate and attention: Algorithm 3 of the LFST paper."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from emolet.config.builtin.stee import STEESettings
from emolet.frontends.base import Maps, frame_count
from emolet.models.stee.layers import Activation, AlongBands, AlongTime, Pointwise
from emolet.models.stee.packing import Packing

_LEAST_VARIANCE = 1e-5
_MASKED = -1e4


class Stem(nn.Module):
    """Step 1. The band embedding tells later layers, which are the same for all bands, where they are.

    Each `band_stride` neighbouring bands become the channels of one, so that later layers have less to do.
    """

    def __init__(self, settings: STEESettings, bands: int) -> None:
        super().__init__()
        separable, inputs = settings.stem == "separable", 2 * settings.band_stride
        self.bands_left = frame_count(bands, settings.band_stride)
        self.missing = -bands % settings.band_stride
        self.along_time = AlongTime(inputs, settings.time_kernel, None if separable else settings.channels)
        self.mix = Pointwise(inputs, settings.channels) if separable else nn.Identity()
        shape = self.bands_left, settings.channels
        self.bands = nn.Parameter(0.1 * torch.randn(shape)) if settings.band_embedding else None
        self.activation = Activation(settings.channels, settings.dropout)

    def forward(self, maps: Tensor, packing: Packing) -> Tensor:
        maps = functional.pad(maps, (0, 0, 0, self.missing)).flatten(1).unflatten(1, (self.bands_left, -1))
        maps = self.mix(packing.of_spaced.take(self.along_time(packing.of_spaced.put(maps))))
        # In the maps' precision, or all that follows would be lifted to float32.
        return self.activation(maps if self.bands is None else maps + self.bands.to(maps.dtype))


class SpectralBlock(nn.Module):
    """Step 2."""

    def __init__(self, settings: STEESettings) -> None:
        super().__init__()
        self.along_bands = AlongBands(settings.channels, settings.frequency_kernel)
        self.mix = Pointwise(settings.channels, settings.channels)
        self.activation = Activation(settings.channels, settings.dropout)
        self.mix_again = Pointwise(settings.channels, settings.channels)

    def forward(self, maps: Tensor) -> Tensor:
        return maps + self.mix_again(self.activation(self.mix(self.along_bands(maps))))


class HybridBlock(nn.Module):
    """Step 3."""

    def __init__(self, settings: STEESettings) -> None:
        super().__init__()
        self.along_bands = AlongBands(settings.channels, settings.frequency_kernel)
        self.along_time = AlongTime(settings.channels, settings.time_kernel)
        self.mix = Pointwise(settings.channels, settings.channels)
        self.activation = Activation(settings.channels, settings.dropout)

    def forward(self, maps: Tensor, packing: Packing, steps_only: bool = False) -> Tensor:
        """With `steps_only`, the frames that striding would drop next are never computed."""
        along_time = self.along_time(packing.of_spaced.put(maps))
        along_time = (packing.steps_of_spaced if steps_only else packing.of_spaced).take(along_time)
        maps = packing.steps_of_packed.take(maps) if steps_only else maps
        return self.activation(maps + self.mix(self.along_bands(maps) + along_time))


class STEE(nn.Module):
    """Logits `[B, classes]` from conditioned features `[B, 2, F, T]` and the bands' effective `order[F]`."""

    def __init__(self, settings: STEESettings, bands: int, classes: int) -> None:
        super().__init__()
        channels = settings.channels
        width = settings.width if settings.frequency_pooling == "project" else channels
        self.gap, self.stride = settings.time_kernel // 2, settings.time_stride
        self.stem = Stem(settings, bands)
        self.spectral = nn.ModuleList(SpectralBlock(settings) for _ in range(settings.spectral_blocks))
        self.hybrid = nn.ModuleList(HybridBlock(settings) for _ in range(settings.hybrid_blocks))
        squeezed = max(channels // 4, 1)
        self.excite = nn.Sequential(
            nn.Linear(channels, squeezed), nn.GELU(), nn.Linear(squeezed, channels), nn.Sigmoid()
        )
        self.film = FiLMGate(bands, channels) if settings.film else None
        projects = settings.frequency_pooling == "project"
        self.project = nn.Linear(self.stem.bands_left * channels, width) if projects else None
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
        values = inputs.values
        packing = Packing(inputs.lengths, values.shape[-1], self.gap, self.stride, values)
        frames = values.permute(0, 3, 2, 1).flatten(0, 1).contiguous()
        maps = self.stem(packing.of_padded.take(frames), packing)
        for block in self.spectral:
            maps = block(maps)
        maps = self._hybrid_steps(maps, packing)
        if self.film is not None:
            gate = self.film(values, packing.valid_frames, order)
            maps = maps * (packing.steps_of_packed.take(packing.membership) @ gate)[:, None]
        steps = maps.mean(1) if self.project is None else self.project(maps.flatten(1))
        if self.settle is not None:
            steps = self.settle(steps[:, None])[:, 0]
        steps = packing.of_padded_steps.put(steps).unflatten(0, (values.shape[0], -1))
        return self.head(self.pooling(self.attention(steps, packing.valid_steps), packing.valid_steps))

    def _hybrid_steps(self, maps: Tensor, packing: Packing) -> Tensor:
        """The hybrid blocks, with squeeze-excitation after the first, at every `stride`-th frame."""
        first, *others = self.hybrid
        maps = first(maps, packing)
        gate = self.excite((packing.membership / packing.membership.sum(0)).T @ maps.sum(1) / maps.shape[1])
        gate = (packing.membership @ gate)[:, None]
        if not others:
            return packing.steps_of_packed.take(maps) * packing.steps_of_packed.take(gate)
        maps = maps * gate
        for block in others:
            maps = block(maps, packing, steps_only=block is others[-1])
        return maps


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
        of_level, of_kappa = (mean[:, 0], log_deviation[:, 0]), (mean[:, 1], log_deviation[:, 1])
        features = [*of_level, *of_kappa, order.expand_as(mean[:, 0])]
        return self.gate(self.fuse(torch.stack(features, -1))[..., 0])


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
        windows = projected.reshape(-1, window, 3, self.heads, width // self.heads)
        query, key, value = windows.permute(2, 0, 3, 1, 4)
        bias = (1 - functional.pad(valid.to(query.dtype), (0, padding))).reshape(-1, 1, 1, window) * _MASKED
        attended = functional.scaled_dot_product_attention(query, key, value, bias)
        attended = attended.transpose(1, 2).reshape(clips, -1, width)
        return steps + self.project_out(attended.narrow(1, 0, length))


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
