"""The Wigner-Ville distribution under a Gaussian, as a quadratic form in a few Fourier bins.

With u = f - μ, γ = r σt / σf, and X the spectrum of the signal around t,

    K(t) = ∬ X(f₁) X*(f₂) N((u₁ + u₂) / 2; σf) exp(-2π² σt² (1 - r²) (u₁ - u₂)²) exp(j(φ₁ - φ₂)) df₁ df₂

where φ = 2π (τ u + γ u² / 2). Any frame that holds the kernel turns the integrals into sums over its
bins. In the shortest such frame, the number of bins that matter does not depend on the kernel's
length, only on its `extent`. So every frame is transformed at a ladder of sizes, and each band picks
its size and its bins by index. No shape depends on a parameter, which suits CUDA graphs and exports.

Times are in samples and frequencies in cycles a sample. Further shapes: M bins of a band, R points.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from emolet.frontends.base import gaussian
from emolet.frontends.engine.constants import constant, upload

# Kernels end at least this many deviations from their centre, in time and in frequency, and are
# not followed further than the second.
_LEAST_REACH = 3.9
_MOST_REACH = 5.5


class Kernels(NamedTuple):
    """The paper's θ of each band, `[F]`. `offsets` lie within σt of zero."""

    centres: Tensor
    offsets: Tensor
    sigma_t: Tensor
    sigma_f: Tensor
    correlation: Tensor

    def slant(self) -> Tensor:
        """√(1 - r²): what is left of one spread where the other variable is fixed."""
        return (1 - self.correlation.square()).sqrt()

    def area(self) -> Tensor:
        """4π √det Σ, which is 1 at the Heisenberg limit."""
        return 4 * math.pi * self.sigma_t * self.sigma_f * self.slant()

    def extent(self) -> Tensor:
        """4π times duration times bandwidth of the signal that the kernel reads; at least 2."""
        return (self.area() + 1 / self.area()) / self.slant()

    def duration(self) -> Tensor:
        return self.sigma_t * (1 + self.area().square().reciprocal()).sqrt()


class Ladder(NamedTuple):
    """The `sizes` of the transforms, each twice the last, and the `bins` of every band."""

    sizes: tuple[int, ...]
    bins: int

    @classmethod
    def holding(cls, shortest: float, longest: float, extent: float) -> Ladder:
        """For kernels of at most `extent`, whose `duration` is at least `shortest`.

        `longest` bounds both parts of the duration, σt and σt / area, and so the offset too.
        """
        # The size that fits may be twice what is needed, and has to hold the offset too.
        bins = 8 * math.ceil(2 * _LEAST_REACH * (_LEAST_REACH + 1) * extent / math.pi / 8)
        first, last = (
            max(1, math.ceil(math.log2(2 * reach)))
            for reach in (_LEAST_REACH * shortest, (_LEAST_REACH * math.sqrt(2) + 1) * longest)
        )
        return cls(tuple(2**power for power in range(first, last + 1)), bins)


class Forms(NamedTuple):
    """K of band f is zᵀ `matrices[f]` z, where z are its 2M `rows` of the stacked spectra."""

    rows: Tensor
    matrices: Tensor


def quadratic_forms(kernels: Kernels, ladder: Ladder) -> Forms:
    sizes, starts = _rungs(ladder, kernels.centres.device)
    with torch.no_grad():
        rung = (_frame_needed(kernels, ladder.bins)[:, None] > sizes[:-1]).sum(1)
        size, start = sizes[rung, None], starts[rung, None]
        around = torch.arange(ladder.bins, device=size.device) + (1 - ladder.bins // 2)
        bins = (kernels.centres[:, None] * size).floor().long() + around
        # Bins past either end are conjugates of those within.
        wrapped = bins % size
        real = 2 * (start + torch.minimum(wrapped, size - wrapped))
        conjugated = torch.where(2 * wrapped > size, -1.0, 1.0)
        # The frame's origin is its middle.
        centring = (1 - 2 * (bins % 2)) / size.to(kernels.centres.dtype)

    u = bins.to(centring.dtype) / size - kernels.centres[:, None]
    slope = kernels.correlation * kernels.sigma_t / kernels.sigma_f
    phase = math.pi * u * (2 * kernels.offsets[:, None] + slope[:, None] * u)
    cos, sin = phase.cos(), phase.sin()
    # Row i is what a real or an imaginary part adds to X exp(jφ), as a vector in the plane.
    of_real, of_imaginary = torch.stack([cos, sin], -1), torch.stack([-sin, cos], -1) * conjugated[..., None]
    turns = torch.stack([of_real, of_imaginary], 1) * centring[:, None, :, None]

    coherence = 1 / (2 * math.pi * kernels.sigma_t * kernels.slant())
    of_sums = gaussian((u[:, :, None] + u[:, None]).flatten(1), 2 * kernels.sigma_f)
    of_differences = gaussian((u[:, :, None] - u[:, None]).flatten(1), coherence)
    weights = (of_sums * of_differences).unflatten(1, (1, ladder.bins, 1, ladder.bins))
    turns = turns.flatten(1, 2)
    products = (turns / (math.sqrt(2 * math.pi) * kernels.sigma_f)[:, None, None]) @ turns.mT
    matrices = products.view(-1, 2, ladder.bins, 2, ladder.bins) * weights
    return Forms(torch.cat([real, real + 1], 1).flatten(), matrices.flatten(3).flatten(1, 2))


def evaluate_forms(frames: Tensor, forms: Forms, ladder: Ladder) -> Tensor:
    """K `[F, R]` at the middle of `frames[R, size]`, which have the ladder's largest size."""
    middle = ladder.sizes[-1] // 2
    spectra = [
        torch.view_as_real(torch.fft.rfft(frames[:, middle - size // 2 : middle + size // 2])).flatten(1)
        for size in ladder.sizes
    ]
    # With the points on the last axis, picking bins copies whole rows.
    bins = torch.cat(spectra, 1).T.contiguous()
    chosen = bins.index_select(0, forms.rows).unflatten(0, forms.matrices.shape[:2])
    return (forms.matrices.bmm(chosen) * chosen).sum(1)


def _frame_needed(kernels: Kernels, bins: int) -> Tensor:
    """In samples. Bins that a kernel does not need in frequency buy it a longer reach in time."""
    reach = (math.pi * bins / (2 * kernels.extent()) + 0.25).sqrt() - 0.5
    return 2 * (reach.clamp(max=_MOST_REACH) * kernels.duration() + kernels.offsets.abs())


@constant
def _rungs(ladder: Ladder, device: torch.device) -> tuple[Tensor, Tensor]:
    """Each size, and its first bin among the stacked spectra."""
    starts = [sum(size // 2 + 1 for size in ladder.sizes[:rung]) for rung in range(len(ladder.sizes))]
    return upload(torch.tensor(ladder.sizes), device), upload(torch.tensor(starts), device)
