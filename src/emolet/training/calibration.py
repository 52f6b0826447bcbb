"""Temperature scaling (Guo et al., 2017), fitted on the validation part."""

import torch
from torch import Tensor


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
