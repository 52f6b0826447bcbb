"""Temperature scaling (Guo et al., 2017): the scale of logits that fits the validation set best."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

_TEMPERATURES = torch.logspace(-1, 1, 201)
_SPREADS = torch.logspace(-2, 4, 61, base=2)


class Fit(NamedTuple):
    loss: float
    scale: float


def fit_temperature(logits: Tensor, targets: Tensor) -> float:
    """The divisor of `logits[B, classes]`, from 1/10 to 10, under which `targets[B]` are likeliest."""
    error = _label_smoothing(targets)
    softened = torch.full(logits.shape, error / (logits.shape[1] - 1)).scatter_(
        1, targets[:, None], 1 - error
    )
    return _search(_TEMPERATURES, lambda divisor: -(softened * (logits / divisor).log_softmax(1)).sum()).scale


def best_fit(scores: Tensor, targets: Tensor, balanced: bool = True) -> Fit:
    """The least cross-entropy of `scale * scores`, for a model whose scores have no unit of their own.

    On a few dozen clips this loss ranks models more steadily than their mistakes do.
    """
    shares = 1 / targets.bincount()[targets] if balanced else torch.ones(len(targets))
    losses = partial(
        cross_entropy, target=targets, reduction="none", label_smoothing=_label_smoothing(targets)
    )
    return _search(_SPREADS / spread(scores), lambda scale: losses(scale * scores) @ shares / shares.sum())


def spread(scores: Tensor) -> float:
    """The typical deviation among a clip's `scores[B, classes]`, or 1 if they are all the same."""
    return float(scores.var(1, correction=0).mean().sqrt()) or 1.0


def _search(scales: Tensor, loss: Callable[[float], Tensor]) -> Fit:
    return min(Fit(float(loss(scale)), scale) for scale in scales.tolist())


def _label_smoothing(targets: Tensor) -> float:
    """Platt's one pseudo-count a side. A small set without a mistake would else make every answer certain."""
    return 1 / (len(targets) + 2)
