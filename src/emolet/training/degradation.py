"""Noise and narrow channels for the waves of a training batch, so that a model outlasts the studio."""

import numpy as np
import torch
from torch import Tensor

from emolet.config.training import TrainingSettings
from emolet.frontends.base import within

_SNR_DB = (5, 40)
# The noise's power falls as this power of the frequency: 0 is white, 1 pink and 2 brown. It is flat
# below the knee, or brown noise would spend itself under the lowest band.
_SLOPE = (0, 2)
_KNEE_HZ = 100
_LOW_EDGE_HZ = (150, 400)
_HIGH_EDGE_HZ = (3000, 4200)
_BUTTERWORTH_ORDER = (4, 12)


def degraded(
    wave: Tensor, lengths: Tensor, sample_rate: int, settings: TrainingSettings, random: np.random.Generator
) -> Tensor:
    """`wave[B, N]`, with coloured noise in some clips and a band-pass on some. Each clip keeps its peak."""
    (clips, samples), device = wave.shape, wave.device
    ranges = np.array([(0, 1), (0, 1), _SNR_DB, _SLOPE, _LOW_EDGE_HZ, _HIGH_EDGE_HZ, _BUTTERWORTH_ORDER])
    drawn = torch.from_numpy(random.uniform(ranges[:, 0], ranges[:, 1], (clips, len(ranges)))).float()
    noisy, narrow, snr_db, slope, low, high, order = drawn.to(device, non_blocking=True).T[..., None]
    noisy, narrow = noisy < settings.noise, narrow < settings.narrowing
    hertz = torch.fft.rfftfreq(samples, 1 / sample_rate, device=device)
    valid = within(lengths, samples, device)

    colour = hertz.clamp(min=_KNEE_HZ) ** (-slope / 2)
    power = wave.square().sum(1, keepdim=True) / valid.sum(1, keepdim=True) * 10 ** (-snr_db / 10)
    colour = colour * (noisy * power / colour.square().mean(1, keepdim=True)).sqrt()
    above, below = (
        (1 + ratio ** (2 * order)).rsqrt().where(narrow, 1) for ratio in (low / hertz, hertz / high)
    )
    # As on a telephone line, noise fills the lost low bands again, but not the high ones.
    spectrum = torch.fft.rfft(wave, norm="ortho") * above
    spectrum += colour * torch.randn_like(spectrum)
    changed = torch.fft.irfft(spectrum * below, samples, norm="ortho") * valid

    old_peak, new_peak = (waves.abs().amax(1, keepdim=True) for waves in (wave, changed))
    return (changed * (old_peak / new_peak)).where((noisy | narrow) & (new_peak > 0), wave)
