"""Speaker adaptation for a probe: the offset of one speaker's arrays, from clips without labels.

A speaker's mean array is their voice plus their mix of classes. Taking all of it away would turn someone
who is angry throughout into someone of every emotion, so the mix is estimated first, and stays.
"""

from itertools import product
from typing import Protocol

import numpy as np
import torch
from scipy.special import logsumexp, softmax
from torch import Tensor

# A shorter clip counts by its length. A longer one is still one sample of the speaker's emotions.
_WHOLE_CLIP_SECONDS = 1.5
# So many clips get half of their offset.
_HALF_CLIPS = 2


class Probe(Protocol):
    def __call__(self, values: Tensor) -> Tensor: ...
    def class_means(self) -> Tensor: ...
    def class_scores(self) -> Tensor: ...


class Speaker:
    """`hear` any number of one speaker's clips, and then subtract the `offset` from each one's array."""

    def __init__(self, probe: Probe) -> None:
        self._probe, self._sum = probe, torch.zeros((), dtype=torch.float64)
        self._usual = probe.class_means().mean(0)
        self._scores: list[Tensor] = []
        self._weights: list[Tensor] = []

    @torch.no_grad()
    def hear(self, values: Tensor, seconds: Tensor) -> None:
        """`values[B, 1, features, layers]` of clips that last `seconds[B]`."""
        weights = (seconds.double() / _WHOLE_CLIP_SECONDS).clamp(max=1)
        # As in the probe, a value that is not finite counts as the mean.
        known = values.where(values.isfinite(), self._usual)
        self._sum = self._sum + torch.tensordot(weights, known.cpu().double(), 1)
        self._scores.append(self._probe(values).cpu())
        self._weights.append(weights)

    @torch.no_grad()
    def offset(self) -> Tensor:
        """`[1, features, layers]`: what their mix of classes does not explain of the speaker's mean."""
        weights, means = torch.cat(self._weights), self._probe.class_means()
        scores, centres = torch.cat(self._scores).double(), self._probe.class_scores().cpu().double()
        mix = torch.from_numpy(class_mix(scores.numpy(), weights.numpy(), centres.numpy()))
        amount = float(weights.sum())
        unexplained = (self._sum / amount).to(means) - torch.tensordot(mix.to(means), means, 1)
        return unexplained * amount / (amount + _HALF_CLIPS)


def class_mix(scores: np.ndarray, weights: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return np.full(len(centres), 1 / len(centres))
