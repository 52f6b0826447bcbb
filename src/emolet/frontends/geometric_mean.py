"""S and κ from a band's responses: equations 8 and 11 of the LFST paper, and their gradients."""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from emolet.frontends.engine import Frames, add_kernel_gradient, fold, point_samples, respond
from emolet.frontends.plan import Group

EPSILON = 1e-12

# From this many taps on, responses are so few and so costly that keeping them beats computing them again.
_TAPS_WORTH_KEEPING = 128


def superlet_frames(frames: Frames, group: Group, kernels: Tensor, weights: Tensor, kappa: bool) -> Tensor:
    """Frame means `[C, bands, R]` of S, and of κ if asked for, under the order `weights[bands, O]`."""
    learning = torch.is_grad_enabled() and (kernels.requires_grad or weights.requires_grad)
    if learning and kappa and not frames.windows.requires_grad:
        return _LeanBackward.apply(kernels, weights, frames, group)
    with torch.set_grad_enabled(learning or frames.windows.requires_grad):
        return _frame_means(frames, group, kernels, weights, kappa)


class _Points(NamedTuple):
    """The quantities at Q = P * R points. The last two are None without κ."""

    inverse_moduli: Tensor  # 1 / |W|, [O, bands, Q]
    inverse_logs: Tensor  # -log |W|, [O, bands, Q]
    magnitude: Tensor  # S, [bands, Q]
    phasors: Any  # W / |W|, [2, O, bands, Q]
    resultant: Any  # Their weighted sum, whose length is κ, [2, bands, Q]


def _points(responses: Tensor, weights: Tensor, kappa: bool) -> _Points:
    responses = responses.unflatten(1, weights.T.shape)
    real, imaginary = responses
    inverse_moduli = (
        torch.addcmul(real.new_full((), EPSILON), real, real).addcmul_(imaginary, imaginary).rsqrt_()
    )
    inverse_logs = inverse_moduli.log()
    magnitude = _sum_orders(inverse_logs, -weights).exp_()
    if not kappa:
        return _Points(inverse_moduli, inverse_logs, magnitude, None, None)
    phasors = responses * inverse_moduli
    resultant = torch.stack([_sum_orders(part, weights) for part in phasors])
    return _Points(inverse_moduli, inverse_logs, magnitude, phasors, resultant)


def _sum_orders(values: Tensor, weights: Tensor) -> Tensor:
    return torch.bmm(weights[:, None], values.transpose(0, 1))[:, 0]


def _length(resultant: Tensor) -> Tensor:
    x, y = resultant
    return torch.addcmul(x.new_full((), EPSILON), x, x).addcmul_(y, y).sqrt_()


def _floats_per_frame(kernels: Tensor, group: Group) -> int:
    return group.points * max(2 * kernels.shape[1], group.taps)


def _frame_means(
    frames: Frames,
    group: Group,
    kernels: Tensor,
    weights: Tensor,
    kappa: bool,
    kept: list[Tensor] | None = None,
) -> Tensor:
    means = []
    for _, chunk in frames.chunks(_floats_per_frame(kernels, group)):
        responses = respond(kernels, fold(chunk, group), group)
        if kept is not None:
            kept.append(responses)
        points = _points(responses, weights, kappa)
        channels = [points.magnitude, _length(points.resultant)] if kappa else [points.magnitude]
        values = torch.stack(channels).unflatten(-1, (group.points, -1))
        means.append((values * point_samples(chunk, group)).sum(2) / chunk.samples)
    return torch.cat(means, -1)


class _LeanBackward(torch.autograd.Function):
    """Autograd would keep a dozen arrays the size of all responses. This goes over the chunks again."""

    @staticmethod
    def forward(context: Any, kernels: Tensor, weights: Tensor, frames: Frames, group: Group) -> Tensor:
        kept: list[Tensor] = []
        worth_keeping = group.taps >= _TAPS_WORTH_KEEPING and group.stride >= _TAPS_WORTH_KEEPING // 8
        means = _frame_means(frames, group, kernels, weights, True, kept if worth_keeping else None)
        context.save_for_backward(kernels, weights, frames.windows, frames.samples, *kept)
        context.reach, context.group = frames.reach, group
        return means

    @staticmethod
    @once_differentiable
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, None]:
        kernels, weights, windows, samples, *kept = context.saved_tensors
        frames, group = Frames(windows, samples, context.reach), context.group
        kernel_gradient, weight_gradient = torch.zeros_like(kernels), torch.zeros_like(weights)
        with torch.autocast(kernels.device.type, enabled=False):
            for number, (part, chunk) in enumerate(frames.chunks(_floats_per_frame(kernels, group))):
                folded = fold(chunk, group)
                points = _points(kept[number] if kept else respond(kernels, folded, group), weights, True)
                shares = point_samples(chunk, group) / chunk.samples
                of_magnitude, of_kappa = (gradient[:, :, None, part] * shares).flatten(2)
                of_responses = _point_gradients(points, of_magnitude, of_kappa, weight_gradient)
                add_kernel_gradient(kernel_gradient, of_responses.flatten(1, 2), folded, group)
        return kernel_gradient * weights.T.reshape(-1, 1), weight_gradient, None, None


def _point_gradients(points: _Points, of_magnitude: Tensor, of_kappa: Tensor, of_weights: Tensor) -> Tensor:
    """The gradient of the responses, short of its factor w, in the phasors' place; adds to `of_weights`.

    With u = W / |W|, and a and v the gradients of log S and of the resultant,
    dW = w (v + u (a - u·v)) / |W| and dw = Σ (a log |W| + u·v).
    """
    of_log = of_magnitude * points.magnitude
    of_resultant = points.resultant.mul_(of_kappa / _length(points.resultant))
    along = (points.phasors[0] * of_resultant[0]).addcmul_(points.phasors[1], of_resultant[1])
    of_weights += (
        torch.addcmul(along, points.inverse_logs, of_log, value=-1, out=points.inverse_logs).sum(-1).T
    )
    torch.sub(of_log, along, out=along)
    return torch.addcmul(of_resultant[:, None], points.phasors, along, out=points.phasors).mul_(
        points.inverse_moduli
    )
