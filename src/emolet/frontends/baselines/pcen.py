"""Per-channel energy normalisation (Wang et al., 2017), with everything learned by band as in LEAF."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_BLOCK = 32


class PCEN(nn.Module):
    """(E / (floor + M)^alpha + delta)^(1 / root) - delta^(1 / root), with M the moving average of E."""

    def __init__(self, bands: int) -> None:
        super().__init__()
        # Each is stored so that any value of the parameter is a valid one.
        self.raw_alpha = nn.Parameter(torch.full((bands,), 0.96).logit())
        self.raw_smoothing = nn.Parameter(torch.full((bands,), 0.04).logit())
        self.raw_delta = nn.Parameter(torch.full((bands,), 2.0).log())
        self.raw_root = nn.Parameter(torch.zeros(bands))

    def describe(self) -> dict[str, Tensor]:
        return {
            "alpha": self.raw_alpha.sigmoid(),
            "smoothing": self.raw_smoothing.sigmoid(),
            "delta": self.raw_delta.exp(),
            "root": 1 + self.raw_root.exp(),
        }

    def forward(self, energy: Tensor) -> Tensor:
        """`energy[B, F, T]` must be positive."""
        alpha, smoothing, delta, root = (value[:, None] for value in self.describe().values())
        gained = energy * (-alpha * (1e-12 + moving_average(energy, smoothing)).log()).exp()
        return ((gained + delta).log() / root).exp() - delta ** (1 / root)


def moving_average(values: Tensor, smoothing: Tensor) -> Tensor:
    """M(t) = (1 - s) M(t - 1) + s E(t) from M(-1) = E(0), for `values[B, F, T]` and `smoothing[F, 1]`."""
    log_decay, steps = torch.log1p(-smoothing), torch.arange(values.shape[-1], device=values.device) + 1
    return _decaying_sum(smoothing * values, log_decay) + values[..., :1] * _decay(log_decay, steps)


def _decay(log_decay: Tensor, steps: Tensor) -> Tensor:
    # The bound keeps denormal numbers out.
    return (log_decay * steps).clamp(min=-50).exp()


def _decaying_sum(values: Tensor, log_decay: Tensor) -> Tensor:
    """y(t) = exp(log_decay) y(t - 1) + x(t): a matrix product within blocks, and the same sum across them."""
    frames = values.shape[-1]
    count = (frames + _BLOCK - 1) // _BLOCK
    padded = functional.pad(values, (0, count * _BLOCK - frames))
    blocks = _within_block(padded.unflatten(-1, (count, _BLOCK)), log_decay)
    ends, block_decay = blocks[..., -1], log_decay * _BLOCK
    # An exported graph cannot recurse on a length that it does not know.
    if torch.compiler.is_exporting() or count <= _BLOCK:
        ends = _within_block(ends[:, :, None], block_decay)[:, :, 0]
    else:
        ends = _decaying_sum(ends, block_decay)
    carried = functional.pad(ends, (1, 0)).narrow(-1, 0, count)
    steps = torch.arange(1, _BLOCK + 1, device=values.device)
    blocks = torch.addcmul(blocks, carried[..., None], _decay(log_decay, steps)[:, None])
    return blocks.flatten(-2).narrow(-1, 0, frames)


def _within_block(blocks: Tensor, log_decay: Tensor) -> Tensor:
    steps = torch.arange(blocks.shape[-1], device=blocks.device)
    lags = steps - steps[:, None]
    weights = _decay(log_decay[..., None], lags.clamp(min=0)) * (lags >= 0)
    return torch.einsum("bfni,fij->bfnj", blocks, weights)
