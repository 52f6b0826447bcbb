"""The stretches of speech in a long recording: each frame is scored, and the frames are then grouped.

Nothing in the two modules branches on the audio, so an exported graph holds them as they are.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from emolet.audio.bandwidth import resample
from emolet.audio.speech import _narrowed as narrowed
from emolet.audio.speech import _touching as touching
from emolet.audio.speech import _widened as widened
from emolet.audio.speech_detector import HOP_SECONDS, framed, load_detector

# All lengths are in frames of `HOP_SECONDS`. Frames are scored a block at a time, with context on each side.
BLOCK, CONTEXT = 1000, 125
_PIECE = 312
_CUT_REACH = 104


class FrameScorer(nn.Module):
    """From `wave[N]` at `rate` Hz to `[frames, 2]`: each frame's probability of speech, and its power."""

    def __init__(self, rate: int) -> None:
        super().__init__()
        self.hop = 2 * round(HOP_SECONDS / 2 * rate)
        self.detector = load_detector(self.hop)

    def forward(self, wave: Tensor) -> Tensor:
        frames = framed(wave, self.hop, self.hop)
        frames = frames - frames.mean(1, keepdim=True)
        peaks = functional.max_pool1d(frames.abs().amax(1)[None, None], 63, 1, 31)[0, 0]
        levelled = frames * (0.3 / peaks.clamp(min=1e-3))[:, None]
        probabilities = self.detector(levelled.flatten())[torch.arange(frames.shape[0])]
        return torch.stack([probabilities, frames.square().mean(1)], 1)


class Grouping(nn.Module):
    """From the scores of all frames to `[stretches, 2]`: the first and the last-plus-one frame of each."""

    def forward(self, scores: Tensor) -> Tensor:
        speech = narrowed(widened(scores[:, 0] > 0.3, 10), 10)
        speech = widened(touching(speech, narrowed(scores[:, 0] > 0.75, 2)), 6)
        edges = functional.pad(speech.long(), (1, 1)).diff()
        return torch.cat([(edges > 0).nonzero(), (edges < 0).nonzero()], 1)


@torch.inference_mode()
def find_stretches(
    read: Callable[[int, int], np.ndarray], samples: int, rate: int, model_rate: int
) -> list[tuple[int, int]]:
    """First and last-plus-one sample of each stretch of speech.

    `read(first, last)` gives a part of a mono recording of so many `samples` at `rate` Hz. Speech is looked
    for at `model_rate`, as an exported graph has to.
    """
    scorer = FrameScorer(model_rate)
    hop = scorer.hop * rate / model_rate
    scores = []
    for block in range(0, int(np.ceil(samples / hop)), BLOCK):
        first = max(0, block - CONTEXT)
        wave = read(round(first * hop), min(samples, round((block + BLOCK + CONTEXT) * hop)))
        scores.append(scorer(torch.tensor(resample(wave, rate, model_rate)))[block - first :][:BLOCK])
    bounds = Grouping()(torch.cat(scores)).tolist()
    return [(round(first * hop), min(samples, round(last * hop))) for first, last in bounds]
