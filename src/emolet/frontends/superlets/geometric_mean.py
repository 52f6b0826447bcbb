"""S and κ from a band's responses: equations 8 and 11 of the LFST paper, and their gradients.

Responses are `[2, O, bands, Q]`, real and imaginary parts at Q points; weights are `[bands, O]`.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from emolet.frontends.engine.plan import BandGroup
from emolet.frontends.engine.responses import Frames, add_kernel_gradient, fold, respond, slices

EPSILON = 1e-12
_LEAST_TRANSFORM_PER_KERNEL = 3


def superlet_points(responses: Tensor, weights: Tensor, kappa: bool) -> tuple[Tensor, Tensor]:
    """S, and κ if asked for, as `[C, bands, Q]`; and -log |W|. The responses may be overwritten."""
    inverse_moduli = _squared_length(responses).rsqrt_()
    inverse_logs = inverse_moduli.log()
    magnitude = _sum_orders(inverse_logs, -weights).exp_()
    if not kappa:
        return magnitude[None], inverse_logs
    phasors = responses * inverse_moduli if responses.requires_grad else responses.mul_(inverse_moduli)
    length = _squared_length([_sum_orders(part, weights) for part in phasors]).sqrt_()
    return torch.stack([magnitude, length.clamp(max=1)]), inverse_logs


def superlet_frames(
    frames: Frames,
    group: BandGroup,
    kernels: Tensor,
    weights: Tensor,
    kappa: bool,
    gradient_points: int | None,
) -> Tensor:
    """Frame means `[C, bands, R]` of S, and of κ if asked for."""
    frames = Frames(frames.windows, frames.cells / frames.cells.sum(0))
    learning = torch.is_grad_enabled() and (kernels.requires_grad or weights.requires_grad)
    if learning and kappa and not frames.windows.requires_grad:
        every = max(1, group.points // (gradient_points or group.points))
        return _LeanBackward.apply(kernels, weights, frames, group, every)
    with torch.set_grad_enabled(learning or frames.windows.requires_grad):
        means = []
        for _, chunk in _chunks(frames, kernels, group):
            responses = respond(kernels, fold(chunk, group), group).unflatten(1, weights.T.shape)
            means.append(_shares(superlet_points(responses, weights, kappa)[0], chunk).sum(2))
        return torch.cat(means, -1)


def _squared_length(parts: Any) -> Tensor:
    x, y = parts
    return torch.addcmul(x.new_full((), EPSILON), x, x).addcmul_(y, y)


def _sum_orders(values: Tensor, weights: Tensor) -> Tensor:
    return torch.bmm(weights[:, None], values.transpose(0, 1))[:, 0]


def _shares(values: Tensor, frames: Frames) -> Tensor:
    """What each point adds to its frame's mean, `[..., P, R]`."""
    return values.unflatten(-1, (frames.cells.shape[0], -1)) * frames.cells


def _chunks(frames: Frames, kernels: Tensor, group: BandGroup) -> Any:
    return frames.chunks(group.points * max(2 * kernels.shape[1], group.taps))


class _LeanBackward(torch.autograd.Function):
    """Autograd would keep a dozen arrays the size of all responses. This computes the responses again.

    With u = W / |W|, and a and v the gradients of log S and of the resultant Σ w u,
    dW = w (v + u (a - u·v)) / |W| and dw = Σ (a log |W| + u·v). The forward pass keeps S and the frame
    means of S log |W|, which are small and spare the backward pass all logarithms. That pass visits
    only each `every`-th point.
    """

    @staticmethod
    def forward(
        context: Any, kernels: Tensor, weights: Tensor, frames: Frames, group: BandGroup, every: int
    ) -> Tensor:
        means, slopes, magnitudes = [], [], []
        for _, chunk in _chunks(frames, kernels, group):
            responses = respond(kernels, fold(chunk, group), group).unflatten(1, weights.T.shape)
            values, inverse_logs = superlet_points(responses, weights, kappa=True)
            shares = _shares(values, chunk)
            means.append(shares.sum(2))
            magnitudes.append(values[0].unflatten(-1, chunk.cells.shape)[:, ::every].clone())
            slopes.append(inverse_logs.unflatten(-1, chunk.cells.shape).mul_(shares[0]).sum(2))
        cells = frames.cells[::every] / frames.cells[::every].sum(0)
        context.group = replace(group, points=len(cells), stride=every * group.stride)
        windows = frames.windows[: context.group.rows]
        kept = torch.cat(slopes, -1), torch.cat(magnitudes, -1)
        context.save_for_backward(kernels, weights, windows, cells, *kept)
        return torch.cat(means, -1)

    @staticmethod
    @once_differentiable
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, None, None]:
        kernels, weights, windows, cells, slopes, magnitudes = context.saved_tensors
        group, chunks = context.group, _chunks(Frames(windows, cells), kernels, context.group)
        of_kernels, of_weights = torch.zeros_like(kernels), -(slopes * gradient[0]).sum(-1)
        with torch.autocast(kernels.device.type, enabled=False):
            for part, chunk in chunks:
                folded = fold(chunk, group)
                responses = respond(kernels, folded, group).unflatten(1, weights.T.shape)
                inverse_moduli = _squared_length(responses).rsqrt_()
                phasors = responses.mul_(inverse_moduli)
                resultant = [_sum_orders(phasor, weights) for phasor in phasors]
                of_log, of_kappa = (gradient[:, :, None, part] * chunk.cells).flatten(2)
                of_log.mul_(magnitudes[..., part].flatten(1))
                of_kappa.mul_(_squared_length(resultant).rsqrt_())
                of_x, of_y = (component.mul_(of_kappa) for component in resultant)

                along = (phasors[0] * of_x).addcmul_(phasors[1], of_y)
                of_weights += along.sum(-1)
                torch.sub(of_log, along, out=along)
                for phasor, of_component in zip(phasors, (of_x, of_y), strict=True):
                    torch.addcmul(of_component, phasor, along, out=phasor).mul_(inverse_moduli)
                add_kernel_gradient(of_kernels, phasors.flatten(1, 2), folded, group)
        return of_kernels * weights.T.reshape(-1, 1), of_weights.T, None, None, None


def superlet_samples(wave: Tensor, kernels: Tensor, weights: Tensor, kappa: bool) -> Tensor:
    """`[B, C, F, N]`, exactly, from the half kernels `[2, O, F, H]`, whose centre tap is halved.

    With no sample to skip, overlap-save convolution is the fastest way.
    """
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
