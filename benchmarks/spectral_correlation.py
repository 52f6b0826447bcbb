"""The K-transform by its paper's route (section 4.2), as the baseline of speed.

A Gabor transform is correlated along frequency, which gives the Wigner-Ville distribution under one
narrow Gaussian (Lemma 2). Each band then smooths that by what its own Gaussian has more (Theorem 2).
It is written to be quick: grids are as coarse and kernels as short as `fineness` allows, the correlation
uses its symmetry, and a band reads only the bins near it.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional

from emolet.frontends.ktransform.wigner import Kernels


def by_spectral_correlation(
    wave: Tensor, kernels: Kernels, hop: int, fineness: float, share: float
) -> Tensor:
    """K `[B, F, T]` in samples. The base has `share` of the variance that the narrowest kernels allow."""
    centres, offsets, sigma_t, sigma_f, correlation = kernels
    reach = 3.0 * fineness
    with torch.no_grad():
        room = (1 - correlation.abs()).sqrt()
        least_t, least_f = float((room * sigma_t).min()), float((room * sigma_f).min())
        base_f = math.sqrt(share) * least_f
        window_t = 1 / (4 * math.pi * base_f)
        base_t = min(math.sqrt(share) * least_t, 0.99 * window_t)
        # The product of base and band must be sampled finely enough in both directions.
        most_stride = 1.9 / fineness * base_t * math.sqrt(1 - (base_t / least_t) ** 2)
        stride = max(step for step in range(1, hop + 1) if hop % step == 0 and step <= max(1, most_stride))
        size = 2 * math.ceil(
            max(reach * math.sqrt(2) * window_t, fineness / (3.8 * base_f * math.sqrt(1 - share)))
        )
        size = 16 * math.ceil(size / 16)
    smoothed = _smoothed_wigner(wave, size, stride, window_t, base_t, reach)

    count, rows = -(-wave.shape[1] // hop), []
    variance_t, variance_f = sigma_t.square() - base_t**2, sigma_f.square() - base_f**2
    covariance = correlation * sigma_t * sigma_f
    determinant = variance_t * variance_f - covariance.square()
    spans = (
        (reach * variance_t.sqrt() + offsets.abs()) / stride,
        reach * variance_f.sqrt() * size,
        centres * size,
    )
    for band, (steps, bins, middle) in enumerate(
        zip(*(span.round().int().tolist() for span in spans), strict=True)
    ):
        near = torch.arange(middle - bins, middle + bins + 1, device=wave.device)
        f = near[:, None] / size - centres[band]
        t = stride * torch.arange(-steps, steps + 1, device=wave.device) - offsets[band]
        exponent = variance_f[band] * t**2 - 2 * covariance[band] * t * f + variance_t[band] * f**2
        gaussian = (-0.5 * exponent / determinant[band]).clamp(min=-30).exp() / determinant[band].sqrt()
        folded = torch.minimum(near % size, -near % size)
        patch = functional.pad(smoothed[:, folded], (steps, steps))
        row = functional.conv1d(patch, gaussian[None] * (stride / (2 * math.pi * size)), stride=hop // stride)
        rows.append(row[..., :count])
    return torch.cat(rows, 1)


@torch.no_grad()
def _smoothed_wigner(
    wave: Tensor, size: int, stride: int, window_t: float, base_t: float, reach: float
) -> Tensor:
    """`[B, bins, steps]`. The base has no parameter, so it needs no gradient."""
    times = torch.arange(size, device=wave.device) - size // 2
    window = (-0.25 * (times / window_t) ** 2).exp() / (2 * math.pi * window_t**2) ** 0.25
    frames = functional.pad(wave, (size // 2, size // 2)).unfold(1, size, stride)
    # Summing over the lags multiplies the window's square by a Gaussian in time, which leaves `base_t`.
    narrowing = (base_t**-2 - window_t**-2) ** -0.5
    lags = min(math.ceil(reach * size / (4 * math.pi * narrowing)), size // 4)
    around = torch.arange(-lags, size // 2 + lags + 1, device=wave.device) % size
    lag = torch.arange(lags + 1)
    weights = (-8 * (math.pi * narrowing * lag / size) ** 2).exp() * (2 - (lag == 0).float())
    weights = (weights * 2 * math.sqrt(2 * math.pi) * narrowing * window_t / (base_t * size)).tolist()
    parts = []
    for clip in frames:
        spectra = torch.view_as_real(torch.fft.fft(clip * window)[:, around].T.contiguous())
        total = torch.zeros_like(spectra[: size // 2 + 1])
        for step, weight in enumerate(weights):
            above, below = (spectra[lags + shift : lags + shift + len(total)] for shift in (step, -step))
            total.addcmul_(above, below, value=weight)
        parts.append(total.sum(-1))
    return torch.stack(parts)
