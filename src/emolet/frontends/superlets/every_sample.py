"""Superlets at every sample, exactly. With no sample to skip, overlap-save convolution is the fastest way."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from emolet.frontends.engine.responses import slices
from emolet.frontends.superlets.geometric_mean import superlet_points

_LEAST_TRANSFORM_PER_KERNEL = 3


def superlet_samples(wave: Tensor, kernels: Tensor, weights: Tensor, kappa: bool) -> Tensor:
    """`[B, C, F, N]` from the half kernels `[2, O, F, H]`, whose centre tap is halved."""
    clips, samples = wave.shape
    reach = kernels.shape[-1] - 1
    size = 1 << (2 * reach + min(samples, 2 * reach * (_LEAST_TRANSFORM_PER_KERNEL - 1)) - 1).bit_length()
    step = size - 2 * reach
    blocks = functional.pad(wave, (reach, -samples % step + reach)).unfold(1, size, step).flatten(0, 1)
    spectra = torch.fft.rfft(blocks, norm="forward")

    def evaluate(spectra: Tensor, filters: Tensor, weights: Tensor) -> Tensor:
        responses = torch.fft.irfft(filters[..., None, :] * spectra, size, norm="forward")
        values, _ = superlet_points(responses.flatten(-2), weights, kappa)
        return values.unflatten(-1, (-1, size))[..., reach:-reach]

    run: Callable[..., Tensor] = evaluate
    if torch.is_grad_enabled() and (kernels.requires_grad or weights.requires_grad or wave.requires_grad):
        run = partial(checkpoint, evaluate, use_reentrant=False)
    bands = []
    per_block = 2 * weights.shape[1] * size
    for band in slices(len(weights), per_block * len(blocks), wave.device, multiple=1):
        # Mirroring makes the even half's spectrum real, and the odd half's imaginary.
        even, odd = 2 * torch.fft.rfft(kernels[:, :, band], size)
        filters = torch.stack([even.real.to(even.dtype), -1j * odd.imag])
        parts = slices(len(blocks), per_block * filters.shape[2], wave.device, multiple=1)
        values = torch.cat([run(spectra[part], filters, weights[band]) for part in parts], 2)
        bands.append(values.reshape(*values.shape[:2], clips, -1)[..., :samples].permute(2, 0, 1, 3))
    return torch.cat(bands, 2)
