"""The frames of a batch's clips end to end, without padding.

Batch norm and pooling then see real frames alone, with no mask, and no time goes into padding.
"""

from typing import Any

import torch
from torch import Tensor

from emolet.frontends.base import frame_count, within
from emolet.frontends.engine.constants import upload

# Some rows of a tensor. `take` picks them, and `put` returns them to their places, among zeros.
type Selection = _Batch | _Every | _Rows


class Packing:
    """Frames that move between four layouts.

    In the padded layout every clip has T frames, and in the packed one only its own. The spaced one is a
    batch in which a convolution stays within each clip: a row a clip if all are of one length, or else one
    row with a gap of zeros after each. The steps are every `stride`-th frame of each clip.
    """

    def __init__(self, lengths: Tensor, frames: int, gap: int, stride: int, like: Tensor) -> None:
        device = like.device
        if torch.compiler.is_exporting():
            self._describe_one_clip(frames, stride, device)
            return
        # Built on the CPU, where the lengths are, so that a GPU never waits for a size.
        padded = within(lengths, frames, lengths.device)
        clip, frame = padded.nonzero().T
        is_step = frame % stride == 0
        padded_steps = within(frame_count(lengths, stride), frame_count(frames, stride), lengths.device)
        self.of_padded: Selection = _Rows(padded.flatten(), device)
        self.steps_of_packed: Selection = _Rows(is_step, device)
        if lengths.min() == lengths.max():
            self.of_spaced: Selection = _Batch(len(lengths), _Every(1))
            self.steps_of_spaced: Selection = _Batch(len(lengths), self.steps_of_packed)
        else:
            reserved = within(lengths + gap, frames + gap, lengths.device)
            spaced = within(lengths, frames + gap, lengths.device)[reserved]
            self.of_spaced = _Batch(1, _Rows(spaced, device))
            self.steps_of_spaced = _Batch(1, _Rows(spaced.masked_scatter(spaced, is_step), device))
        self.of_padded_steps: Selection = _Rows(padded_steps.flatten(), device)
        self.valid_frames, self.valid_steps = (upload(mask, device) for mask in (padded, padded_steps))
        # [frames, B], 1 where the frame is the clip's. A product with it sums in a fixed order on a GPU too.
        clips = torch.arange(len(lengths), device=device)
        self.membership = (upload(clip, device)[:, None] == clips).to(like.dtype)

    def _describe_one_clip(self, frames: int, stride: int, device: torch.device) -> None:
        """An exported model takes one whole clip, of a length that its graph does not know."""
        self.of_padded = self.of_padded_steps = _Every(1)
        self.steps_of_packed = _Every(stride)
        self.of_spaced, self.steps_of_spaced = _Batch(1, self.of_padded), _Batch(1, self.steps_of_packed)
        self.membership = torch.ones(frames, 1, device=device)
        self.valid_frames = self.membership.T.bool()
        self.valid_steps = self.valid_frames[:, ::stride]


class _Batch:
    """`selection` of a batch's `rows`, laid end to end."""

    def __init__(self, rows: int, selection: Selection) -> None:
        self.rows, self.selection = rows, selection

    def take(self, whole: Tensor) -> Tensor:
        return self.selection.take(whole.flatten(0, 1))

    def put(self, selected: Tensor) -> Tensor:
        return self.selection.put(selected).unflatten(0, (self.rows, -1))


class _Every:
    def __init__(self, stride: int) -> None:
        self.stride = stride

    def take(self, whole: Tensor) -> Tensor:
        return whole[:: self.stride] if self.stride > 1 else whole

    def put(self, selected: Tensor) -> Tensor:
        assert self.stride == 1
        return selected


class _Rows:
    def __init__(self, chosen: Tensor, device: torch.device) -> None:
        indices = chosen.nonzero()[:, 0], (~chosen).nonzero()[:, 0], (chosen.cumsum(0) - 1).clamp(min=0)
        self.rows, self.holes, self.sources = (upload(index, device) for index in indices)

    def take(self, whole: Tensor) -> Tensor:
        return _Move.apply(whole, self, True) if len(self.holes) else whole

    def put(self, selected: Tensor) -> Tensor:
        return _Move.apply(selected, self, False) if len(self.holes) else selected


class _Move(torch.autograd.Function):
    """No row repeats, so taking and putting are each other's gradient, and both are plain copies."""

    @staticmethod
    def forward(context: Any, source: Tensor, rows: _Rows, taking: bool) -> Tensor:
        context.rows, context.taking = rows, taking
        if taking:
            return source.index_select(0, rows.rows)
        return source.index_select(0, rows.sources).index_fill_(0, rows.holes, 0)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return _Move.apply(gradient.contiguous(), context.rows, not context.taking), None, None
