"""A class-conditional GAN on sequences `[B, T, features]` of normal scores.

Both networks are convolutional in time and are told each frame's place in its clip. They so learn from
windows, and serve features of any length as well as arrays of a few segments.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

_KNOTS = 512
_PLACE_TERMS = 6
_CLIP_NOISE = 32
_FRAME_NOISE = 32
_DILATIONS = (1, 3)
_SLOPE = 0.2


class NormalScores:
    """Maps each feature of `[frames, features]` to the standard normal distribution and back, by rank.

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


def place_terms(frames: Tensor, lengths: Tensor) -> Tensor:
    """Cosines `[..., terms]` of how far into its clip each frame lies."""
    orders = torch.arange(_PLACE_TERMS, device=frames.device)
    return (math.pi * ((frames + 0.5) / lengths)[..., None] * orders).cos()


class Trend(nn.Module):
    """Each class's mean course through a clip.

    Least squares gives it at once, and a GAN only roughly, so the networks learn what is left.
    """

    weights: Tensor

    def __init__(self, features: int, classes: int) -> None:
        super().__init__()
        self.register_buffer("weights", torch.zeros(classes, _PLACE_TERMS, features))

    def fit(self, label: int, frames: Tensor, places: Tensor) -> None:
        # The ridge decides where an array has fewer segments than there are terms.
        gram = places.T @ places + 1e-3 * len(places) * torch.eye(_PLACE_TERMS)
        self.weights[label] = torch.linalg.solve(gram, places.T @ frames)

    def forward(self, labels: Tensor, places: Tensor) -> Tensor:
        return places @ self.weights[labels]


class Generator(nn.Module):
    def __init__(self, features: int, classes: int, width: int) -> None:
        super().__init__()
        self.of_clip = nn.Sequential(
            nn.Linear(_CLIP_NOISE + classes, width), nn.LeakyReLU(_SLOPE), nn.Linear(width, width)
        )
        self.of_frame = nn.Linear(_FRAME_NOISE + _PLACE_TERMS, width)
        self.blocks = nn.Sequential(*(_Block(width, dilation) for dilation in _DILATIONS))
        self.output = nn.Linear(width, features)
        # Without noise of its own for each feature, all output would lie in a space of `width` dimensions.
        self.grain = nn.Parameter(torch.full((features,), 0.5))

    def forward(self, classes: Tensor, places: Tensor) -> Tensor:
        """From one-hot `classes[B, classes]` and `places[B, T, terms]`."""
        clips, frames, _ = places.shape
        of_clip = torch.cat([torch.randn(clips, _CLIP_NOISE, device=places.device), classes], -1)
        of_frame = torch.cat([torch.randn(clips, frames, _FRAME_NOISE, device=places.device), places], -1)
        smooth = self.output(self.blocks(self.of_clip(of_clip)[:, None] + self.of_frame(of_frame)))
        return smooth + self.grain * torch.randn_like(smooth)


class Discriminator(nn.Module):
    """The class enters by projection (Miyato and Koyama, 2018)."""

    def __init__(self, features: int, classes: int, width: int) -> None:
        super().__init__()
        self.input = nn.Linear(features + _PLACE_TERMS, width)
        self.blocks = nn.Sequential(*(_Block(width, dilation) for dilation in _DILATIONS))
        self.of_clip = nn.Sequential(nn.Linear(2 * width, width), nn.LeakyReLU(_SLOPE))
        self.verdicts = nn.Linear(width, 1 + classes)

    def forward(self, sequences: Tensor, classes: Tensor, places: Tensor) -> Tensor:
        """The logit `[B]` that each sequence is real."""
        hidden = self.blocks(self.input(torch.cat([sequences, places], -1)))
        verdicts = self.verdicts(self.of_clip(torch.cat([hidden.mean(1), hidden.abs().mean(1)], -1)))
        return verdicts[:, 0] + (verdicts[:, 1:] * classes).sum(1)


class _Block(nn.Module):
    """A residual convolution of three taps, as one matrix product: far faster on short sequences."""

    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.taps = nn.Linear(3 * width, width)

    def forward(self, hidden: Tensor) -> Tensor:
        active, reach = functional.leaky_relu(hidden, _SLOPE), self.dilation
        padded = functional.pad(active, (0, 0, reach, reach))
        return hidden + self.taps(torch.cat([padded[:, : -2 * reach], active, padded[:, 2 * reach :]], -1))
