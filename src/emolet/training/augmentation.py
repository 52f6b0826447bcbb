"""Random changes to compressed maps. They act on maps, so that cached and learned front-ends get the same."""

import numpy as np
import torch
from torch import Tensor

from emolet.config.training import TrainingSettings
from emolet.frontends.base import Maps, within

_EQUALISER_TERMS = 4


def augment(
    maps: Maps, spread: Tensor | float, settings: TrainingSettings, random: np.random.Generator
) -> Maps:
    """Shift the bands, equalise and mask. `spread` is the typical deviation of channel 0 within a band."""
    values, lengths = maps
    clips, _, bands, frames = values.shape

    def on_device(array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(values.device, non_blocking=True)

    if settings.band_shift:
        # A matrix of linear interpolation, so that a shift need not be a whole number of bands.
        shifts = random.uniform(-1, 1, (clips, 1)) * settings.band_shift * bands
        band = torch.arange(bands, device=values.device)
        sources = (band + on_device(shifts.astype(np.float32))).clamp(0, bands - 1)
        with torch.autocast(values.device.type, enabled=False):
            values = (1 - (sources[..., None] - band).abs()).clamp(min=0)[:, None] @ values
    if settings.equalisation:
        cosines = np.cos(np.arange(_EQUALISER_TERMS)[:, None] * np.linspace(0, np.pi, bands))
        gains = np.zeros((clips, 2, bands, 1), np.float32)
        gains[:, 0, :, 0] = random.normal(0, settings.equalisation, (clips, _EQUALISER_TERMS)) @ cosines
        values = values + spread * on_device(gains)
    if settings.masks:
        hidden_bands = _stripes(np.full(clips, bands), bands, settings, random)
        hidden_frames = _stripes(lengths.numpy(), frames, settings, random)
        valid = within(lengths, frames, values.device)[:, None, None]
        mean = (values * valid).sum(-1, keepdim=True) / valid.sum(-1, keepdim=True)
        values = mean.where(
            on_device(hidden_bands)[:, None, :, None] | on_device(hidden_frames)[:, None, None], values
        )
    return Maps(values, lengths)


def _stripes(
    extents: np.ndarray, size: int, settings: TrainingSettings, random: np.random.Generator
) -> np.ndarray:
    """`[B, size]`, true in `masks` random stripes of up to `mask_share` of each extent."""
    shape = (settings.masks, len(extents), 1)
    widths = random.random(shape) * settings.mask_share * extents[:, None]
    starts = random.random(shape) * (extents[:, None] - widths)
    positions = np.arange(size) + 0.5
    return ((starts <= positions) & (positions < starts + widths)).any(0)
