"""The second layer of joint scattering: a 2-D convolution, batch norm, modulus and a mean over time."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_MOMENTUM = 0.1
_EPSILON = 1e-5


class JointLayer(nn.Module):
    """Filters stay within the bands. Time is padded, so that a clip may be shorter than they are."""

    running_mean: Tensor
    running_variance: Tensor

    def __init__(self, bands: int, filters: int, kernel_bands: int, kernel_frames: int) -> None:
        super().__init__()
        kernel_bands = min(kernel_bands, bands)
        self.outputs = filters * (bands - kernel_bands + 1)
        self.padding = (kernel_frames // 2, (kernel_frames - 1) // 2)
        self.convolution = nn.Conv2d(1, filters, (kernel_bands, kernel_frames), bias=False)
        self.scale = nn.Parameter(torch.ones(filters))
        self.shift = nn.Parameter(torch.zeros(filters))
        self.register_buffer("running_mean", torch.zeros(filters))
        self.register_buffer("running_variance", torch.ones(filters))

    def forward(self, values: Tensor, valid: Tensor) -> Tensor:
        """`[B, outputs]` from `values[B, 1, F, T]`, which are zero where `valid[B, 1, 1, T]` is not."""
        responses, frames = self.convolution(functional.pad(values, self.padding)).float(), valid.sum(-1)
        mean, variance = self.running_mean, self.running_variance
        if self.training:
            # Batch norm by hand, since padding must not count.
            shares = valid / (frames.sum() * responses.shape[2])
            mean = (responses * shares).sum((0, 2, 3))
            variance = ((responses - mean[:, None, None]).square() * shares).sum((0, 2, 3))
            self.running_mean.lerp_(mean.detach(), _MOMENTUM)
            self.running_variance.lerp_(variance.detach(), _MOMENTUM)
        gain = self.scale * (variance + _EPSILON).rsqrt()
        moduli = torch.addcmul(
            (self.shift - gain * mean)[:, None, None], responses, gain[:, None, None]
        ).abs()
        return ((moduli * valid).sum(-1) / frames).flatten(1)
