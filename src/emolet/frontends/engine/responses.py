"""The filter-bank engine: responses of Hermitian kernels at planned points, as matrix products.

A kernel with an even real part and an odd imaginary part is kept as its half for t >= 0, and meets
the sums and differences of the samples on both sides of a point. That halves the multiplications.

Further shapes: H taps of a half kernel, P points of a frame, R frames of all clips, without padding.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from emolet.frontends.base import frame_count, within
from emolet.frontends.engine.constants import constant
from emolet.frontends.engine.decimation import decimate, rows_needed
from emolet.frontends.engine.plan import BandGroup, Plan

# Floats in one working array: what a CPU keeps in its cache, and what keeps a GPU busy.
_CPU_CHUNK = 1 << 20
_GPU_CHUNK = 1 << 26
_WINDOWS_PER_CHUNK = 4


class Frames(NamedTuple):
    """What a group needs of R frames: the `windows[rows, R]` around them, and `cells[P, R]`.

    A point's cell is the number of the clip's samples that lie nearest to it, within its frame.
    """

    windows: Tensor
    cells: Tensor

    def chunks(self, floats_per_frame: int) -> Iterator[tuple[slice, Frames]]:
        """Parts small enough for arrays of `floats_per_frame`, each with its place."""
        for part in slices(self.windows.shape[1], floats_per_frame, self.windows.device):
            yield part, Frames(self.windows[:, part], self.cells[:, part])


Evaluate = Callable[[Frames], Tensor]


def evaluate_frames(
    wave: Tensor, lengths: Tensor | None, hop: int, plan: Plan, groups: list[Evaluate]
) -> Tensor:
    """`[B, C, F, T]` from each group's `[C, bands, R]`. Frames past the end of a clip are zero, and free."""
    clips, samples = wave.shape
    frames = frame_count(samples, hop)
    extents = [_extent(group) for group in plan.groups]
    before, after = max(0, *(-start for start, _ in extents)), max(hop, *(stop for _, stop in extents))
    padding = before, frames * hop - samples + after - hop
    windows = functional.pad(wave, padding).unfold(1, before + after, hop)
    if lengths is None:
        row = torch.arange(clips * frames, device=wave.device)
        clip = row // frames
        frame = row - clip * frames
        remaining = samples - frame * hop
    else:
        clip, frame = within(frame_count(lengths, hop), frames, lengths.device).nonzero().T
        rows = torch.stack([clip, frame, lengths[clip] - frame * hop])
        clip, frame, remaining = rows.to(wave.device, non_blocking=True)
    in_clip = remaining.clamp(max=hop).to(wave.dtype)

    parts = []
    for part in slices(clip.shape[0], (before + after) // _WINDOWS_PER_CHUNK, wave.device):
        block, results = windows[clip[part], frame[part]].T.contiguous(), []
        for group, (start, stop), evaluate in zip(plan.groups, extents, groups, strict=True):
            cells = torch.minimum(_cell_edges(group, hop, wave.device), in_clip[part]).diff(dim=0)
            thinned = decimate(block[before + start : before + stop], group.rows, group.step)
            results.append(evaluate(Frames(thinned, cells)))
        parts.append(torch.cat(results, 1))
        if plan.reorders:
            parts[-1] = parts[-1].index_select(1, _band_places(plan, wave.device))
    del windows
    values = torch.cat(parts, -1) if len(parts) > 1 else parts[0]
    del parts
    if lengths is not None:
        places = clip * frames + frame
        values = values.new_zeros(*values.shape[:2], clips * frames).index_copy_(2, places, values)
    return values.unflatten(-1, (clips, frames)).permute(2, 0, 1, 3).contiguous()


@constant
def tap_grid(
    taps: int, step: int, reach: int, dtype: torch.dtype, device: torch.device
) -> tuple[Tensor, Tensor]:
    """The taps' times `[H]`, and how many samples of a kernel that ends at `reach` each stands for.

    The centre tap has half of its samples, since folding counts it twice.
    """
    times = step * torch.arange(taps, dtype=dtype, device=device)
    return times, (times + step / 2).clamp(max=reach + 0.5) - (times - step / 2).clamp(0.0, reach + 0.5)


def half_kernels(real: Tensor, imaginary: Tensor, group: BandGroup) -> Tensor:
    """`[2, O * bands, H]` from both parts of the kernels on the tap grid, each `[O, bands, H]`."""
    kernels = torch.stack([real, imaginary]).flatten(1, 2)
    return kernels * _block_mask(group, real.device) if len(group.blocks) > 1 else kernels


def fold(frames: Frames, group: BandGroup) -> tuple[Tensor, Tensor]:
    """x(t + k) + x(t - k) and x(t + k) - x(t - k) at every point t, each `[H, P * R]`."""
    rows_apart = group.stride // group.step
    later = frames.windows[group.taps - 1 :].unfold(0, group.taps, rows_apart).permute(2, 0, 1)
    earlier = frames.windows.index_select(0, _earlier_rows(group, later.device)).view(later.shape)
    if frames.windows.requires_grad or torch.compiler.is_exporting():
        return (earlier + later).flatten(1), (later - earlier).flatten(1)
    sums = torch.add(later, earlier, out=torch.empty_like(earlier))
    return sums.flatten(1), torch.sub(later, earlier, out=earlier).flatten(1)


def respond(kernels: Tensor, folded: tuple[Tensor, Tensor], group: BandGroup) -> Tensor:
    """Real and imaginary responses, `[2, O * bands, P * R]`."""
    if torch.is_grad_enabled() or torch.compiler.is_exporting():
        return torch.stack([kernel @ signal for kernel, signal in zip(kernels, folded, strict=True)])
    responses = kernels.new_empty(2, kernels.shape[1], folded[0].shape[1])
    for kernel, signal, response in zip(kernels, folded, responses, strict=True):
        for block in group.blocks:
            rows = slice(block.start, block.stop)
            torch.mm(kernel[rows, : block.taps], signal[: block.taps], out=response[rows])
    return responses


def add_kernel_gradient(
    total: Tensor, gradient: Tensor, folded: tuple[Tensor, Tensor], group: BandGroup
) -> None:
    """Add to `total` the kernels' share of a `gradient` of the responses: the transpose of `respond`."""
    for kernel, signal, response in zip(total, folded, gradient, strict=True):
        for block in group.blocks:
            rows = slice(block.start, block.stop)
            kernel[rows, : block.taps].addmm_(response[rows], signal[: block.taps].T)


def _extent(group: BandGroup) -> tuple[int, int]:
    """The samples that a group reads, counted from the start of a frame."""
    lead, count = rows_needed(group.rows, group.step)
    start = group.first - (group.taps - 1) * group.step - lead
    return start, start + count


def slices(count: int, floats_each: int, device: torch.device, multiple: int = 16) -> list[slice]:
    """Equal parts that fit one working array. By default each is a whole number of vector registers."""
    if torch.compiler.is_exporting():
        return [slice(None)]
    most = max(multiple, (_CPU_CHUNK if device.type == "cpu" else _GPU_CHUNK) // max(floats_each, 1))
    size = math.ceil(count / math.ceil(count / most) / multiple) * multiple
    return [slice(start, start + size) for start in range(0, count, size)]


@constant
def band_order(plan: Plan, device: torch.device) -> Tensor:
    return torch.tensor(plan.order).to(device, non_blocking=True)


@constant
def _band_places(plan: Plan, device: torch.device) -> Tensor:
    return torch.from_numpy(np.argsort(plan.order)).to(device, non_blocking=True)


@constant
def _earlier_rows(group: BandGroup, device: torch.device) -> Tensor:
    points = group.stride // group.step * torch.arange(group.points, device=device)
    return (points + torch.arange(group.taps - 1, -1, -1, device=device)[:, None]).flatten()


@constant
def _block_mask(group: BandGroup, device: torch.device) -> Tensor:
    ends = torch.tensor([block.taps for block in group.blocks for _ in range(block.start, block.stop)])
    return within(ends, group.taps, device).float()


@constant
def _cell_edges(group: BandGroup, hop: int, device: torch.device) -> Tensor:
    inner = [group.first + 0.5 + (point + 0.5) * group.stride for point in range(group.points - 1)]
    return torch.tensor([0.0, *inner, hop])[:, None].to(device, non_blocking=True)
