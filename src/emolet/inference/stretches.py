"""The stretches of speech in a long recording: each frame is scored, and the frames are then grouped.

Nothing in `StretchFinder` branches on the audio, so an exported graph does exactly the same.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from emolet.audio.speech import narrowed, touching, widened
from emolet.audio.speech_detector import HOP_SECONDS, framed, load_detector

# All lengths are in frames of `HOP_SECONDS`. Frames are scored a block at a time, with context on each side.
_BLOCK, _CONTEXT = 1024, 96
# After music or a tone, the detector's memory makes it deaf to soft speech. So it starts afresh this often,
# and each frame is judged by so many overlapping runs.
_RESTART, _RUNS = 16, 4
# The detector hears all at this peak, which is taken over so many frames to each side.
_PEAK, _NEAR = 0.9, 31
_FAINTEST_PEAK = 1e-3
# Probabilities. The runs' mean shows that there is speech, and their highest how far it goes.
_CERTAIN, _LIKELY, _POSSIBLE = 0.9, 0.35, 0.4
# These lengths are to each side, so a pause of twice `_PAUSE` stays within a stretch.
_SHORTEST, _DIP, _STEADY, _PAUSE, _MARGIN = 2, 2, 12, 10, 16
# A few words say little of an emotion, so they join their neighbour over a longer pause.
_FRAGMENT, _FRAGMENT_PAUSE = 26, 15
# In dB below the loudest frame nearby.
_STEADY_DEPTH, _QUIET, _INAUDIBLE = 12, 20, 35
# A longer stretch is cut into pieces of about this length, each cut being moved to the best pause in reach.
_LONGEST, _PIECE, _CUT_REACH = 470, 312, 104
_RESIDUE = 1e-6


class Stretch(NamedTuple):
    """Speech from `start` to `end` in seconds. Its `wave` has a margin."""

    start: float
    end: float
    wave: np.ndarray


class StretchFinder(nn.Module):
    """For audio at `rate` Hz. Each of the `blocks` gets its `scores`, and all those give the `stretches`."""

    score_shape = (_BLOCK + 2 * _CONTEXT, 3)

    def __init__(self, rate: int) -> None:
        super().__init__()
        self.hop = 2 * round(HOP_SECONDS / 2 * rate)
        self.detector = load_detector(self.hop)

    def blocks(self, samples: int) -> Tensor:
        """`[blocks, 2]`: the first and last-plus-one sample of each. The last may reach past the end."""
        firsts = torch.arange((samples + _BLOCK * self.hop - 1) // (_BLOCK * self.hop)) * _BLOCK
        return torch.stack([firsts, firsts + self.score_shape[0]], 1) * self.hop

    def scores(self, block: Tensor) -> Tensor:
        """For each frame of `block[N]`: the mean and the highest probability of speech, and its dB."""
        frames = framed(block, self.hop, self.hop)
        frames = frames - frames.mean(1, keepdim=True)
        peaks = _highest(frames.abs().amax(1), _NEAR).clamp(min=_FAINTEST_PEAK)
        features = self.detector.features((frames * (_PEAK / peaks)[:, None]).flatten())
        length = _RUNS * _RESTART
        runs = functional.pad(features, (0, 0, length - _RESTART, length)).unfold(0, length, _RESTART)
        probabilities = self.detector.probabilities(runs.permute(2, 0, 1))
        numbers, ages = torch.arange(frames.shape[0]), torch.arange(_RUNS)[:, None]
        votes = probabilities[numbers % _RESTART + ages * _RESTART, numbers // _RESTART + _RUNS - 1 - ages]
        decibels = 10 * frames.square().mean(1).clamp(min=1e-12).log10()
        # A run that has only just started takes too much for speech.
        scores = torch.stack([votes.mean(0), votes[1:].amax(0), decibels], 1)
        return scores[torch.arange(self.score_shape[0]).clamp(max=frames.shape[0] - 1)]

    def stretches(self, scores: Tensor, samples: int) -> Tensor:
        """As `group`, from the stacked scores of all blocks."""
        numbers = torch.arange((samples + self.hop - 1) // self.hop + 1)
        blocks = (numbers - _CONTEXT).clamp(min=0) // _BLOCK
        return group(scores[blocks, numbers - blocks * _BLOCK])


def group(scores: Tensor) -> Tensor:
    """From the scores of all frames to `[stretches, 4]`, in frames, of which an end is the last plus one.

    The columns are the start and end of the speech, and those of what a model is given. That has a margin, so
    that it is cut to its speech just as a clip would be.
    """
    mean, highest, decibels = scores.unbind(1)
    # Unlike speech, music and noise keep their level. Just after speech, the detector half believes in them.
    steady = widened(narrowed(decibels > _highest(decibels, _STEADY) - _STEADY_DEPTH, _STEADY), _STEADY)
    sure = narrowed(mean > _CERTAIN, _SHORTEST) | narrowed((mean > _LIKELY) & ~steady, _SHORTEST)
    speech = touching(_closed(highest > _POSSIBLE, _DIP), sure)
    depths = _highest(decibels.where(speech, -200), _NEAR) - decibels
    stretches = _closed(speech & (depths < _INAUDIBLE), _PAUSE)
    fragments = stretches & ~touching(stretches, narrowed(stretches, _FRAGMENT))
    stretches = stretches | touching(_closed(stretches, _FRAGMENT_PAUSE) & ~stretches, widened(fragments, 1))
    # The margin holds a voice that the detector has lost and the pause after that, but not the next sound.
    loud, near = _closed(depths < _QUIET, _DIP), widened(stretches, _MARGIN)
    heard = touching(stretches | (near & loud), stretches)
    heard = touching(heard | (near & ~loud), stretches)
    activity = mean + decibels.clamp(min=-80) / 40
    firsts, lasts = _bounds(stretches, _cuts(stretches, activity))
    run_firsts, run_lasts = _run_bounds(heard)
    before = torch.maximum(run_firsts[firsts], functional.pad(lasts, (1, 0))[:-1])
    after = torch.minimum(run_lasts[firsts], functional.pad(firsts, (0, 1), value=1 << 40)[1:])
    return torch.stack([firsts, lasts, before, after], 1)


def _cuts(stretches: Tensor, activity: Tensor) -> Tensor:
    """The frames at which long stretches are cut: where the `activity` stays lowest near each even cut."""
    numbers, (firsts, lasts) = torch.arange(stretches.shape[0]), _run_bounds(stretches)
    lengths = lasts - firsts
    pieces = ((lengths + _PIECE - 1) // _PIECE).where(stretches & (lengths > _LONGEST), 1)
    piece = (numbers - firsts) * pieces // lengths.clamp(min=1)
    even = (piece > functional.pad(piece, (1, 0))[:-1]) & (pieces > 1) & (numbers > firsts)
    lasting = functional.avg_pool1d(activity[None, None], 9, 1, 4)[0, 0]
    candidates = even.nonzero() + torch.arange(-_CUT_REACH, _CUT_REACH + 1)
    best = candidates.gather(1, lasting[candidates].argmin(1, keepdim=True))[:, 0]
    return torch.zeros_like(activity).scatter(0, best, 1.0) > 0


def _bounds(marks: Tensor, cuts: Tensor) -> tuple[Tensor, Tensor]:
    """The first and last-plus-one frame of each run of `marks`. A cut ends one and starts the next."""
    edges, cuts = functional.pad(marks.long(), (1, 1)), functional.pad(cuts.long(), (0, 1)) > 0
    steps = edges[1:] - edges[:-1]
    return ((steps > 0) | cuts).nonzero()[:, 0], ((steps < 0) | cuts).nonzero()[:, 0]


def _run_bounds(marks: Tensor) -> tuple[Tensor, Tensor]:
    """For each marked frame, the first and last-plus-one frame of its run."""
    numbers, runs = torch.arange(marks.shape[0]), (~marks).long().cumsum(0)
    zeros = torch.zeros(marks.shape[0] + 1, dtype=torch.long)
    lengths = zeros.scatter_add(0, runs, marks.long())
    lasts = (zeros.scatter_add(0, runs, torch.ones_like(numbers))).cumsum(0)
    return (lasts - lengths)[runs], lasts[runs]


def _closed(marks: Tensor, frames: int) -> Tensor:
    """Gaps of up to twice so many frames are filled, but not those at the ends."""
    padded = functional.pad(marks.long(), (frames + 1, frames + 1)) > 0
    return narrowed(widened(padded, frames), frames)[frames + 1 : -frames - 1]


def _highest(values: Tensor, frames: int) -> Tensor:
    return functional.max_pool1d(values[None, None], 2 * frames + 1, 1, frames)[0, 0]


def without_residue(wave: Tensor) -> Tensor:
    """Digital silence is zero again. A resampler leaves rounding errors in it that depend on its blocks."""
    return wave.where(wave.abs() > _RESIDUE, 0)


def find_stretches(read: Callable[[int, int], np.ndarray], samples: int, rate: int) -> Iterator[Stretch]:
    """`read(first, last)` gives a part of a mono recording of so many `samples` at `rate` Hz."""
    finder = StretchFinder(rate)
    with torch.inference_mode():
        blocks = finder.blocks(samples).clamp(max=samples).tolist()
        # One array for all, since small ones that outlast each block's large ones would fragment the heap.
        scores = torch.empty(len(blocks), *finder.score_shape)
        for number, block in enumerate(blocks):
            scores[number] = finder.scores(torch.tensor(read(*block)))
        bounds = (finder.stretches(scores, samples) * finder.hop).clamp(max=samples).tolist()
    for first, last, before, after in bounds:
        yield Stretch(first / rate, last / rate, without_residue(torch.tensor(read(before, after))).numpy())
