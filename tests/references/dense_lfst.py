"""Algorithm 1 of the LFST paper as written: for each order, dense convolutions at every sample."""

import math

import torch
from torch.nn import functional


def dense_lfst(lfst, wave):
    """`[B, 2, F, T]` under the parameters of `lfst`, differentiable in them."""
    time = torch.arange(-lfst.reach, lfst.reach + 1, dtype=wave.dtype, device=wave.device) / lfst.sample_rate
    frequency, cycles, weights = (
        lfst.frequencies()[:, None],
        lfst.base_cycles()[:, None],
        lfst.order_weights(),
    )
    phase = 2 * math.pi * frequency * time
    log_magnitude = resultant = 0
    for order, weight in enumerate(weights.T[..., None], 1):
        sigma = order * cycles / (lfst.k_sd * frequency)
        # The bounds keep out denormal numbers, which would slow the convolutions down.
        envelope = (-(time**2) / (2 * sigma**2)).clamp(min=-30).exp()
        offset = (-0.5 * (2 * math.pi * frequency * sigma) ** 2).clamp(min=-30).exp()
        wavelet = envelope * torch.stack([phase.cos() - offset, -phase.sin()])
        wavelet = wavelet / wavelet.square().sum(0).sqrt().sum(-1, keepdim=True)
        response = functional.conv1d(wave[:, None], wavelet.flatten(0, 1)[:, None], padding=lfst.reach)
        response = response.unflatten(1, (2, -1))
        modulus = (response.square().sum(1, keepdim=True) + 1e-12).sqrt()
        log_magnitude = log_magnitude + weight * modulus.log()
        resultant = resultant + response * (weight / modulus)
    kappa = (resultant.square().sum(1, keepdim=True) + 1e-12).sqrt().clamp(max=1)
    values = torch.cat([log_magnitude.clamp(max=20).exp(), kappa], 1)
    return functional.avg_pool2d(values, (1, lfst.hop), ceil_mode=True)
