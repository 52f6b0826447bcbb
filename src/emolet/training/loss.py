"""The class-balanced focal loss."""

import torch
from torch import Tensor
from torch.nn import functional


def class_weights(targets: Tensor, classes: int) -> Tensor:
    """Inversely proportional to each class's frequency, and 1 on average over the clips."""
    return len(targets) / (classes * torch.bincount(targets, minlength=classes))


def focal_loss(logits: Tensor, targets: Tensor, weights: Tensor, gamma: float) -> Tensor:
    """The mean of -weight (1 - p)^gamma log p, with p the probability of the right class."""
    surprise = functional.cross_entropy(logits.float(), targets, reduction="none")
    # For gamma under 1 the power has no finite slope at a certain answer.
    doubt = (-torch.expm1(-surprise)).clamp(min=1e-12)
    return (weights[targets] * doubt**gamma * surprise).mean()
