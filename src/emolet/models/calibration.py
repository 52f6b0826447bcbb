"""Temperature scaling (Guo et al., 2017): the scale of logits that fits the validation set best."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

_SPREADS = torch.logspace(-2, 4, 61, base=2)


class Fit(NamedTuple):
    loss: float
    scale: float


def best_fit(scores: Tensor, targets: Tensor, balanced: bool = True) -> Fit:
    """The least cross-entropy of `scale * scores`, which have no unit of their own.

    On a few dozen clips it ranks models more steadily than their mistakes do. The targets are softened
    by about one clip, or a part without a mistake would ask for an endless scale.
    """
    spread = float(scores.var(1, correction=0).mean().sqrt()) or 1.0
    shares = 1 / targets.bincount()[targets] if balanced else torch.ones(len(targets))
    fits = []
    for scale in (_SPREADS / spread).tolist():
        losses = cross_entropy(
            scale * scores, targets, reduction="none", label_smoothing=1 / (len(targets) + 2)
        )
        fits.append(Fit(float(losses @ shares / shares.sum()), scale))
    return min(fits)


def fit_temperature(logits: Tensor, targets: Tensor) -> float:
    """The divisor of the logits, from 1/10 to 10, under which the targets are likeliest.

    As in Platt's method, the targets are softened by one pseudo-count a side. A small validation part
    without a mistake would otherwise make every answer certain.
    """
    clips, classes = logits.shape
    error = 1 / (clips + 2)
    softened = torch.full(logits.shape, error / (classes - 1)).scatter_(1, targets[:, None], 1 - error)
    candidates = torch.logspace(-1, 1, 201)
    likelihoods = [(softened * (logits / temperature).log_softmax(1)).sum() for temperature in candidates]
    return float(candidates[torch.stack(likelihoods).argmax()])
