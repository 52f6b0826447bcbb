"""Each feature's distribution, mapped to the standard normal one and back."""

import torch
from torch import Tensor

_KNOTS = 512


class NormalScores:
    """Works on `[frames, features]`, by rank alone.

    Raw magnitudes, signed values, frequencies in Hz and counts so need no treatment of their own, and what
    comes back lies within each feature's real range.
    """

    def __init__(self, frames: Tensor) -> None:
        ranks = torch.linspace(0, len(frames) - 1, _KNOTS, dtype=torch.float64).round().long()
        self.knots = frames.T.sort().values[:, ranks].contiguous()

    def scores(self, frames: Tensor, within_ties: Tensor | float = 0.5) -> Tensor:
        """`within_ties`, from 0 to 1, places a value among its equals: random ones spread a point mass."""
        values = frames.T.contiguous()
        below, up_to = (torch.searchsorted(self.knots, values, right=right).T for right in (False, True))
        return torch.special.ndtri((below + within_ties * (up_to - below) + 0.5) / (_KNOTS + 1))

    def values(self, scores: Tensor) -> Tensor:
        place = (torch.special.ndtr(scores.T) * (_KNOTS + 1) - 1).clamp(0, _KNOTS - 1)
        lower = place.long().clamp(max=_KNOTS - 2)
        return self.knots.gather(1, lower).lerp(self.knots.gather(1, lower + 1), place - lower).T
