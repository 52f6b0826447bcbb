"""Superlets: weighted geometric means of Morlet responses with o = 1 ... O times the base cycles."""

import math
from functools import partial
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from emolet.errors import InputError
from emolet.frontends.base import frequency_range
from emolet.frontends.engine import Evaluate, FilterBank, by_group, evaluate_frames, half_kernels
from emolet.frontends.geometric_mean import superlet_frames
from emolet.frontends.plan import Plan, make_plan
from emolet.frontends.wavelet import Norm, morlet_halves

# Kernels are cut this many σ from their centre: for frames, and for the exact transform at hop 1.
_FRAME_REACH = 3.3
_EXACT_REACH = 5.5
# What the worst band of a group may lose, relative to S, by evaluating only some of a frame's samples.
_SAMPLING_ERROR = 0.018


class SuperletBank(FilterBank):
    """What fixed and learnable superlets share. Subclasses give frequencies, base cycles and weights."""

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
        self.k_sd, self.norm, self.half_taps = k_sd, norm, kernel_size // 2 + 1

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

    def make_plan(self) -> Plan:
        # Parameters of a diverged run must give a loss that is not finite, and no crash here.
        _, widths, weights = (np.nan_to_num(part.cpu().numpy(), nan=1, posinf=1) for part in self._bands())
        reach = _EXACT_REACH if self.hop == 1 else _FRAME_REACH
        taps = np.where(weights > 0, np.minimum(reach * widths + 1.5, self.half_taps), 1)
        # S changes over the weighted harmonic mean τ of its widths. Fitted on white noise, a stride s
        # then costs a frame 0.03 (s / τ)^1.9 (s / hop)^0.5 of its value.
        scale = 1 / (weights / np.minimum(widths, self.half_taps / 2.5)).sum(1)
        strides = (_SAMPLING_ERROR / 0.03 * scale**1.9 * self.hop**0.5) ** (1 / 2.4)
        # Periodic sounds do not average out as noise does, and a kernel that is cut short is rougher.
        strides = np.minimum(strides, np.minimum(2.2 * scale, self.half_taps / 8))
        return make_plan(np.minimum(strides, self.hop / 2), taps, self.hop)

    def transform(self, wave: Tensor, lengths: Tensor | None) -> Tensor:
        plan = self.plan()
        groups: list[Evaluate] = []
        for group, angular, widths, weights in by_group(plan, *self._bands()):
            kernels = half_kernels(*morlet_halves(angular, widths.T, group.taps, self.norm), group)
            groups.append(
                partial(
                    superlet_frames, group=group, kernels=kernels, weights=weights, kappa=self.channels == 2
                )
            )
        return evaluate_frames(wave, lengths, self.hop, plan, groups)


def _orders(weights: Tensor) -> Tensor:
    return torch.arange(1, weights.shape[1] + 1, device=weights.device)


class Superlet(SuperletBank):
    """Fixed superlets on a logarithmic grid: equations 5 and 6 of the LFST paper.

    `integer` gives every band the order `orders`. `fractional` raises it in proportion to frequency,
    from `min_order` to `orders`, and `adaptive` rounds that schedule. With `kappa`, channel 1 is κ.
    """

    centres: Tensor
    weights: Tensor

    def __init__(
        self,
        sample_rate: int = 16000,
        bands: int = 96,
        orders: int = 8,
        f_min: float = 60.0,
        f_max: float | None = None,
        base_cycles: float = 1.5,
        hop: int = 160,
        *,
        schedule: Literal["integer", "adaptive", "fractional"] = "integer",
        min_order: float = 1.0,
        kappa: bool = True,
        k_sd: float = 5.0,
        norm: Norm = "l1",
        kernel_size: int = 1025,
    ) -> None:
        super().__init__(sample_rate, bands, hop, k_sd, norm, kernel_size)
        if not 1 <= min_order <= orders or base_cycles <= 0:
            raise InputError(
                f"superlets need 1 <= min_order <= orders and base_cycles > 0, not {min_order}, {orders} and {base_cycles}"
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
    """The Morlet scalogram's magnitude: a superlet of order 1."""

    def __init__(
        self,
        sample_rate: int = 16000,
        bands: int = 96,
        f_min: float = 60.0,
        f_max: float | None = None,
        cycles: float = 3.0,
        hop: int = 160,
        *,
        k_sd: float = 5.0,
        norm: Norm = "l1",
        kernel_size: int = 1025,
    ) -> None:
        super().__init__(
            sample_rate,
            bands,
            1,
            f_min,
            f_max,
            cycles,
            hop,
            kappa=False,
            k_sd=k_sd,
            norm=norm,
            kernel_size=kernel_size,
        )
