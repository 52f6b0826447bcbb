"""Augmentation of compressed time-frequency features, so that cached and learned front-ends get the same.

The random numbers are drawn on the host, where no front-end or model can change their sequence.
"""

import math

import numpy as np
import torch
from torch import Tensor

from emolet.config.training import TrainingSettings
from emolet.frontends.base import Maps, within
from emolet.frontends.engine.constants import upload

_EQUALISER_TERMS = 4


def draw(clips: int, settings: TrainingSettings, random: np.random.Generator) -> Tensor:
    """`[clips, numbers]`: all that is random in the `Augmentation` of a batch."""
    mixup_share = (
        random.beta(settings.mixup, settings.mixup, (clips, 1)) if settings.mixup else np.zeros((clips, 1))
    )
    columns = [
        np.minimum(mixup_share, 1 - mixup_share),
        random.uniform(-1, 1, (clips, 2)),
        random.standard_normal((clips, _EQUALISER_TERMS)),
        random.random((clips, 4 * settings.masks)),
    ]
    return torch.from_numpy(np.concatenate(columns, 1, dtype=np.float32))


class Augmentation:
    """Band shift, time stretch, equalisation, mixup and SpecAugment's masks, for one batch."""

    def __init__(self, settings: TrainingSettings, drawn: Tensor) -> None:
        self.settings = settings
        self._mixup_share, self._shift, self._stretch, self._gains, self._masks = drawn.split(
            [1, 1, 1, _EQUALISER_TERMS, 4 * settings.masks], 1
        )
        # Once mixed, each clip's share of the clip before it in the batch.
        self.mixed: Tensor | None = None

    def __call__(self, maps: Maps, spread: Tensor | float) -> Maps:
        """`spread` is the typical deviation of channel 0 within a band."""
        with torch.autocast(maps.values.device.type, enabled=False):
            return Maps(self._changed(*maps, spread), maps.lengths)

    def _changed(self, values: Tensor, lengths: Tensor, spread: Tensor | float) -> Tensor:
        settings, device, (_, channels, bands, frames) = self.settings, values.device, values.shape
        band, frame = (torch.arange(size, device=device) for size in (bands, frames))
        ends, valid = upload(lengths, device)[:, None], within(lengths, frames, device)[:, None, None]
        if settings.band_shift:
            sources = (band + self._shift * (settings.band_shift * bands)).clamp(0, bands - 1)
            values = _interpolation(sources, band) @ values
        if settings.stretch:
            # A clip that is sped up starts again where it runs out.
            sources = (frame * (1 + settings.stretch) ** self._stretch).remainder(ends).minimum(ends - 1)
            values = values @ _interpolation(sources, frame).mT
        if settings.equalisation:
            terms = torch.arange(_EQUALISER_TERMS, device=device)[:, None]
            gains = self._gains @ (terms * band * (math.pi / (bands - 1))).cos() * settings.equalisation
            is_level = torch.arange(channels, device=device)[:, None, None] == 0
            values = values + (spread * gains)[:, None, :, None] * is_level
        if settings.mixup:
            self.mixed = self._mixup_share[:, 0]
            values = values.lerp(values.roll(1, 0), self._mixup_share[..., None, None] * valid.roll(1, 0))
        if settings.masks:
            for_bands, for_frames = self._masks.unflatten(1, (2, 2, -1)).unbind(1)
            masked = (
                self._masked(for_bands, band, bands)[:, :, None]
                | self._masked(for_frames, frame, ends)[:, None]
            )
            mean = (values * valid).sum(-1, keepdim=True) / ends[..., None, None]
            values = mean.where(masked[:, None], values)
        return values

    def _masked(self, drawn: Tensor, positions: Tensor, extents: Tensor | int) -> Tensor:
        """`[B, positions]`, true in `masks` SpecAugment masks of up to `mask_share` of each extent."""
        widths = drawn[:, 0] * self.settings.mask_share * extents
        into = positions + 0.5 - (drawn[:, 1] * (extents - widths))[..., None]
        return ((into >= 0) & (into < widths[..., None])).any(1)


def _interpolation(sources: Tensor, positions: Tensor) -> Tensor:
    """`[B, 1, N, N]`: matrices of linear interpolation, so that a source need not be a whole position."""
    return (1 - (sources[..., None] - positions).abs()).clamp(min=0)[:, None]
