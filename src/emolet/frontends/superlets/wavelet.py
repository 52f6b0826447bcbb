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


def morlet_halves(
    angular: Tensor, widths: Tensor, times: Tensor, samples: Tensor, norm: Norm
) -> tuple[Tensor, Tensor]:
    """Real and imaginary parts `[O, F, H]` of g(t) (exp(jωt) - exp(-(ωσ)² / 2)), normalised.

    `angular[F]` is ω in radians a sample, and `widths[O, F]` is σ in samples. The value at each of the
    `times[H]`, from 0 on, is multiplied by the number of `samples[H]` that it stands for.
    """
    phase = angular[:, None] * times
    envelope = gaussian(times, widths)
    offset = (-0.5 * (angular * widths).square()).clamp(min=_LEAST_EXPONENT).exp()
    real, imaginary = phase.cos() - offset[..., None], phase.sin()
    modulus = envelope * torch.addcmul(imaginary.square(), real, real).sqrt()
    scale = 0.5 / (modulus @ samples) if norm == "l1" else (2 * modulus.square() @ samples).rsqrt()
    envelope = envelope * (scale[..., None] * samples)
    return envelope * real, envelope * imaginary
