"""Morlet wavelets and superlets: equations 1, 5 and 6 of the LFST paper.

A superlet is a weighted geometric mean of Morlet responses with o = 1 ... O times the base cycles.
"""

import math
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from emolet.config.builtin.filter_banks import MorletSettings, Norm, Schedule, SuperletSettings
from emolet.errors import InputError
from emolet.frontends.base import LEAST_EXPONENT, frequency_range, gaussian
from emolet.frontends.engine.decimation import PASSBAND
from emolet.frontends.engine.filter_bank import FilterBank, by_group
from emolet.frontends.engine.plan import Needs, Plan
from emolet.frontends.engine.responses import Evaluate, half_kernels, tap_grid
from emolet.frontends.superlets.geometric_mean import superlet_frames, superlet_samples

_SUPERLET = SuperletSettings.python_defaults()
_MORLET = MorletSettings.python_defaults()

# For frames, a wavelet ends this many σ from its centre in time, and this many of its spectrum's above ω.
_REACH = 3.3
_SPECTRUM_REACH = 2.5


def morlet_halves(
    angular: Tensor, widths: Tensor, times: Tensor, samples: Tensor, norm: Norm
) -> tuple[Tensor, Tensor]:
    """Real and imaginary parts `[O, F, H]` of g(t) (exp(jωt) - exp(-(ωσ)² / 2)), normalised.

    `angular[F]` is ω in radians a sample, and `widths[O, F]` is σ in samples. The value at each of the
    `times[H]`, from 0 on, is multiplied by the number of `samples[H]` that it stands for.
    """
    phase = angular[:, None] * times
    envelope = gaussian(times, widths)
    offset = (-0.5 * (angular * widths).square()).clamp(min=LEAST_EXPONENT).exp()
    real, imaginary = phase.cos() - offset[..., None], phase.sin()
    modulus = envelope * torch.addcmul(imaginary.square(), real, real).sqrt()
    scale = 0.5 / (modulus @ samples) if norm == "l1" else (2 * modulus.square() @ samples).rsqrt()
    envelope = envelope * (scale[..., None] * samples)
    return envelope * real, envelope * imaginary


class SuperletBank(FilterBank):
    """What fixed and learnable superlets share. Subclasses give frequencies, base cycles and weights."""

    gradient_points: int | None = None

    def __init__(
        self, sample_rate: int, bands: int, hop: int, k_sd: float, norm: Norm, kernel_size: int
    ) -> None:
        super().__init__(sample_rate, bands, hop)
        if norm not in ("l1", "l2"):
            raise InputError(f"norm must be 'l1' or 'l2', not {norm!r}")
        if k_sd <= 0 or kernel_size < 3:
            raise InputError(
                f"k_sd must be positive and kernel_size at least 3, not {k_sd} and {kernel_size}"
            )
        self.k_sd, self.norm, self.reach = k_sd, norm, kernel_size // 2

    def base_cycles(self) -> Tensor:
        """c₁ of each band."""
        raise NotImplementedError

    def order_weights(self) -> Tensor:
        """`[F, O]`; each row sums to 1."""
        raise NotImplementedError

    def effective_order(self) -> Tensor:
        weights = self.order_weights()
        return (weights * _orders(weights)).sum(-1)

    def describe(self) -> dict[str, Tensor]:
        weights = {f"weight_{order}": column for order, column in enumerate(self.order_weights().T, 1)}
        shape = {"base_cycles": self.base_cycles(), "effective_order": self.effective_order()}
        return super().describe() | shape | weights

    def _bands(self) -> tuple[Tensor, Tensor, Tensor]:
        """ω `[F]` in radians a sample, σ `[F, O]` in samples, and the weights."""
        per_sample, weights = self.frequencies() / self.sample_rate, self.order_weights()
        widths = (self.base_cycles() / (self.k_sd * per_sample))[:, None] * _orders(weights)
        return 2 * math.pi * per_sample, widths, weights

    def needs(self) -> Needs:
        # Parameters of a diverged run must give a loss that is not finite, and no crash here.
        angular, widths, weights = (
            np.nan_to_num(part.cpu().numpy(), nan=1, posinf=1) for part in self._bands()
        )
        reaches = np.minimum(_REACH * widths, self.reach) * (weights > 0)
        # S changes over the weighted harmonic mean of its widths. The power law is fitted so that noise
        # and speech stay within 2%: errors average out where a frame has many points. Clicks do not.
        scale = 1 / (weights / np.minimum(widths, self.reach / 2.5)).sum(1)
        strides = np.minimum(0.57 * scale**0.7 * self.hop**0.3, 1.6 * scale)
        # The shortest wavelet has the widest spectrum. Cutting a kernel short widens it further.
        steps = np.minimum(2 * np.pi * PASSBAND / (angular + _SPECTRUM_REACH / widths[:, 0]), self.reach / 64)
        return Needs(strides.clip(max=min(self.hop / 3, self.reach / 9)), steps, reaches)

    def make_groups(self, plan: Plan) -> list[Evaluate]:
        frame_means = partial(superlet_frames, kappa=self.channels == 2, gradient_points=self.gradient_points)
        groups: list[Evaluate] = []
        for group, angular, widths, weights in by_group(plan, *self._bands()):
            kernels = half_kernels(*self._wavelets(angular, widths, group.taps, group.step), group)
            groups.append(partial(frame_means, group=group, kernels=kernels, weights=weights))
        return groups

    def transform(self, wave: Tensor, lengths: Tensor | None) -> Tensor:
        if self.hop > 1:
            return self.evaluate(wave, lengths)
        angular, widths, weights = self._bands()
        kernels = torch.stack(self._wavelets(angular, widths, self.reach + 1, 1))
        return superlet_samples(wave, kernels, weights, self.channels == 2)

    def _wavelets(self, angular: Tensor, widths: Tensor, taps: int, step: int) -> tuple[Tensor, Tensor]:
        times, samples = tap_grid(taps, step, self.reach, widths.dtype, widths.device)
        return morlet_halves(angular, widths.T, times, samples, self.norm)


def _orders(weights: Tensor) -> Tensor:
    return torch.arange(1, weights.shape[1] + 1, device=weights.device)


class Superlet(SuperletBank):
    """Fixed superlets on a logarithmic grid: equations 5 and 6 of the LFST paper.

    `integer` gives every band the order `orders`. `fractional` raises it in proportion to frequency,
    from `min_order` to `orders`, and `adaptive` rounds that schedule. With `kappa`, channel 1 is κ.

    Args (beside those of `Frontend`):
        base_cycles: the cycles of the shortest wavelet.
        k_sd: the envelope's σ is `cycles / (k_sd * frequency)` seconds.
        norm: `l1` gives each wavelet a unit sum of moduli, and `l2` unit energy.
        kernel_size: the most taps of a wavelet; longer ones are cut.

    Example:
        >>> Superlet(schedule="fractional")(torch.randn(2, 16000)).values.shape
        torch.Size([2, 2, 96, 100])
    """

    centres: Tensor
    weights: Tensor

    def __init__(
        self,
        sample_rate: int = _SUPERLET.sample_rate,
        bands: int = _SUPERLET.bands,
        orders: int = _SUPERLET.orders,
        f_min: float = _SUPERLET.f_min,
        f_max: float | None = _SUPERLET.f_max,
        base_cycles: float = _SUPERLET.base_cycles,
        hop: int = _SUPERLET.hop,
        *,
        schedule: Schedule = _SUPERLET.schedule,
        min_order: float = _SUPERLET.min_order,
        kappa: bool = _SUPERLET.kappa,
        k_sd: float = _SUPERLET.k_sd,
        norm: Norm = _SUPERLET.norm,
        kernel_size: int = _SUPERLET.kernel_size,
    ) -> None:
        super().__init__(sample_rate, bands, hop, k_sd, norm, kernel_size)
        if not 1 <= min_order <= orders or base_cycles <= 0:
            raise InputError(
                f"superlets need 1 <= min_order <= orders and base_cycles > 0, "
                f"not {min_order}, {orders} and {base_cycles}"
            )
        f_min, f_max = frequency_range(sample_rate, f_min, f_max)
        centres = np.geomspace(f_min, f_max, bands)
        rising = min_order + (orders - min_order) * (centres - f_min) / (f_max - f_min)
        schedules = {"integer": np.full(bands, orders), "adaptive": rising.round(), "fractional": rising}
        if schedule not in schedules:
            raise InputError(f"schedule must be one of {', '.join(schedules)}, not {schedule!r}")
        order = schedules[schedule][:, None]
        weights = np.clip(order - np.arange(orders), 0, 1) / order
        self.channels, self.cycles = 1 + kappa, base_cycles
        self.register_buffer("centres", torch.tensor(centres, dtype=torch.float32))
        self.register_buffer("weights", torch.tensor(weights, dtype=torch.float32))

    def frequencies(self) -> Tensor:
        return self.centres

    def base_cycles(self) -> Tensor:
        return torch.full_like(self.centres, self.cycles)

    def order_weights(self) -> Tensor:
        return self.weights


class Morlet(Superlet):
    """The Morlet scalogram's magnitude: a superlet of order 1.

    `cycles` are those of each wavelet. The other arguments are those of `Superlet`.

    Example:
        >>> Morlet(cycles=6)(torch.randn(2, 16000)).values.shape
        torch.Size([2, 1, 96, 100])
    """

    def __init__(
        self,
        sample_rate: int = _MORLET.sample_rate,
        bands: int = _MORLET.bands,
        f_min: float = _MORLET.f_min,
        f_max: float | None = _MORLET.f_max,
        cycles: float = _MORLET.cycles,
        hop: int = _MORLET.hop,
        *,
        k_sd: float = _MORLET.k_sd,
        norm: Norm = _MORLET.norm,
        kernel_size: int = _MORLET.kernel_size,
    ) -> None:
        wavelet: dict[str, Any] = {"k_sd": k_sd, "norm": norm, "kernel_size": kernel_size}
        super().__init__(sample_rate, bands, 1, f_min, f_max, cycles, hop, kappa=False, **wavelet)
