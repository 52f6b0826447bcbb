"""Learnable asymmetric hard thresholding: equations 12 and 13 of the LFST paper."""

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus


class LAHT(nn.Module):
    """σ(γ (u₊ - τ₊)) u₊ - σ(γ (u₋ - τ₋)) u₋. Both thresholds start at log 3, about 1.1.

    Args:
        slope: γ, the steepness of each threshold.
        bias_bound: the most that the learned bias can move a threshold, before its softplus.
        most: the highest threshold, in the unit of the input, which may have any shape.

    Example:
        >>> LAHT()(torch.tensor([0.1, 3.0])).round(decimals=2).tolist()
        [0.0, 3.0]
    """

    def __init__(self, slope: float = 8.0, bias_bound: float = 5.0, most: float = 10.0) -> None:
        super().__init__()
        self.slope, self.bias_bound, self.most = slope, bias_bound, most
        self.level = nn.Parameter(torch.zeros(2))  # The paper's α and β.
        self.bias = nn.Parameter(torch.zeros(2))

    def thresholds(self) -> Tensor:
        """τ₊ and τ₋."""
        unbounded = softplus(softplus(self.level) + self.bias_bound * self.bias.tanh()) + 1e-12
        return unbounded.clamp(max=self.most)

    def forward(self, values: Tensor) -> Tensor:
        positive, negative = self.thresholds()
        return values * (self.slope * (values.abs() - positive.where(values >= 0, negative))).sigmoid()
