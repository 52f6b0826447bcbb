"""The DC-corrected Morlet wavelet: equation 1 of the LFST paper."""

from typing import Literal

import torch
from torch import Tensor

Norm = Literal["l1", "l2"]

# Gaussians stop falling at 1e-13. Denormal numbers beyond would halve the speed of every product.
_LEAST_EXPONENT = -30.0


def gaussian(times: Tensor, widths: Tensor) -> Tensor:
    """exp(-t² / 2σ²), with the times on a new last axis."""
    return (times.square() * (-0.5 / widths.square())[..., None]).clamp(min=_LEAST_EXPONENT).exp()


def morlet_halves(angular: Tensor, widths: Tensor, taps: int, norm: Norm) -> tuple[Tensor, Tensor]:
    """Real and imaginary parts `[O, F, taps]` at t >= 0 of g(t) (exp(jωt) - exp(-(ωσ)² / 2)), normalised.

    `angular[F]` is ω in radians a sample, and `widths[O, F]` is σ in samples.
    """
    times = torch.arange(taps, dtype=widths.dtype, device=widths.device)
    phase = angular[:, None] * times
    envelope = gaussian(times, widths)
    offset = (-0.5 * (angular * widths).square()).clamp(min=_LEAST_EXPONENT).exp()
    real, imaginary = phase.cos() - offset[..., None], phase.sin()
    modulus = envelope * torch.addcmul(imaginary.square(), real, real).sqrt()
    powers = modulus if norm == "l1" else modulus.square()
    both_halves = 2 * powers.sum(-1, keepdim=True) - powers[..., :1]
    envelope = envelope * (both_halves.reciprocal() if norm == "l1" else both_halves.rsqrt())
    return envelope * real, envelope * imaginary
