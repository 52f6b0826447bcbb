"""The class-balanced focal loss."""

import torch
from torch import Tensor


def class_weights(targets: Tensor, classes: int) -> Tensor:
    """Inversely proportional to each class's frequency, and 1 on average over the clips."""
    return len(targets) / (classes * torch.bincount(targets, minlength=classes))


def focal_loss(
    logits: Tensor,
    targets: Tensor,
    weights: Tensor,
    gamma: float,
    smoothing: float = 0.0,
    mixed: Tensor | None = None,
) -> Tensor:
    """The mean of -weight (1 - p)^gamma log p, with p the probability of the right class.

    The share `smoothing` of each target goes to all classes alike, and `mixed[B]` to the target before it.
    """
    classes = logits.shape[1]
    shares = (targets[:, None] == torch.arange(classes, device=targets.device)) * weights
    if mixed is not None:
        shares = shares.lerp(shares.roll(1, 0), mixed[:, None])
    if smoothing:
        shares = shares.lerp(shares.mean(1, keepdim=True), smoothing)
    surprise = -logits.float().log_softmax(1)
    if gamma:
        # For gamma under 1 the power has no finite slope at a certain answer.
        shares = shares * (-torch.expm1(-surprise)).clamp(min=1e-12) ** gamma
    return (shares * surprise).sum(1).mean()
