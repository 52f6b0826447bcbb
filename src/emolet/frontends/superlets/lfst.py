"""The learnable fractional superlet transform: equations 7 to 11 of the LFST paper."""

import math
from collections.abc import Collection

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, softplus

from emolet.config.builtin.filter_banks import Freezable, LFSTSettings, Norm
from emolet.errors import InputError
from emolet.frontends.base import frequency_range
from emolet.frontends.superlets.superlet import SuperletBank

_DEFAULT = LFSTSettings.python_defaults()


# A start on the bound of a parameter's range lies this far inside it, since the bound is at infinity.
_INSIDE = 1e-6


class LFST(SuperletBank):
    """Superlets whose endpoints, grid, base cycles and order weights are learned, except the `frozen`.

    `values[:, 0]` is S = exp(Σ w log |W|), before thresholding and compression, and `values[:, 1]` is
    κ = |Σ w W / |W||. Frame n is the mean over the samples [n * hop, (n + 1) * hop) that the clip has,
    to within 2%. With `hop=1` this is the paper's transform, exactly.

    With `gradient_points`, the backward pass estimates each frame's gradient from at least so many of
    its points, and fewer than twice as many. The values stay the same.

    Args (beside those of `Frontend`):
        orders: the number O of wavelets in a band; wavelet o has o times the base cycles.
        base_cycles: the cycles of the shortest wavelet at the start, at least 1.
        k_sd, norm, kernel_size: as in `Superlet`.
        frozen: which of `endpoints`, `grid`, `cycles` and `orders` are not learned.

    Example:
        >>> LFST()(torch.randn(2, 16000)).values.shape
        torch.Size([2, 2, 96, 100])
    """

    channels = 2

    def __init__(
        self,
        sample_rate: int = _DEFAULT.sample_rate,
        bands: int = _DEFAULT.bands,
        orders: int = _DEFAULT.orders,
        f_min: float = _DEFAULT.f_min,
        f_max: float | None = _DEFAULT.f_max,
        base_cycles: float = _DEFAULT.base_cycles,
        hop: int = _DEFAULT.hop,
        *,
        k_sd: float = _DEFAULT.k_sd,
        norm: Norm = _DEFAULT.norm,
        kernel_size: int = _DEFAULT.kernel_size,
        frozen: Collection[Freezable] = _DEFAULT.frozen,
        gradient_points: int | None = _DEFAULT.gradient_points,
    ) -> None:
        super().__init__(sample_rate, bands, hop, k_sd, norm, kernel_size)
        if bands < 2 or orders < 1 or base_cycles < 1:
            raise InputError(
                f"LFST needs bands >= 2, orders >= 1 and base_cycles >= 1, "
                f"not {bands}, {orders} and {base_cycles}"
            )
        if gradient_points is not None and gradient_points < 1:
            raise InputError(f"gradient_points must be at least 1, or None, not {gradient_points}")
        self.gradient_points = gradient_points
        f_min, f_max = frequency_range(sample_rate, f_min, f_max)
        # f_max as a share of the Nyquist frequency and f_min as a share of f_max, so they cannot cross.
        shares = torch.tensor([f_min / f_max, 2 * f_max / sample_rate], dtype=torch.float64)
        self.endpoints = nn.Parameter(shares.logit(_INSIDE).float())
        self.grid = nn.Parameter(torch.zeros(bands - 1))
        above_one = max(base_cycles - 1, _INSIDE)
        self.cycles = nn.Parameter(torch.full((bands,), above_one + math.log(-math.expm1(-above_one))))
        self.orders = nn.Parameter(torch.zeros(bands, orders))
        for part in frozen:
            if part not in self._parameters:
                raise InputError(f"frozen may name {', '.join(self._parameters)}, not {part!r}")
            self.get_parameter(part).requires_grad_(False)

    def frequencies(self) -> Tensor:
        # In double precision: a rounding error in a frequency grows along the kernel's 512 taps.
        low_share, high_share = self.endpoints.double().sigmoid()
        steps = softplus(self.grid.double())
        # A triangular product, since a cumulative sum on CUDA is not reproducible.
        above = pad((steps * steps.new_ones(self.bands - 1, self.bands - 1).triu()).sum(1), (0, 1))
        return (self.sample_rate / 2 * high_share * low_share ** (above / above[0])).to(self.grid.dtype)

    def base_cycles(self) -> Tensor:
        return 1 + softplus(self.cycles)

    def order_weights(self) -> Tensor:
        return self.orders.softmax(-1)
