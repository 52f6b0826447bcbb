"""The filter-bank engine: responses of Hermitian kernels at planned points, as matrix products.

A kernel with an even real part and an odd imaginary part is kept as its half for t >= 0, and meets
the sums and differences of the samples on both sides of a point. That halves the multiplications.

Further shapes: H taps of a half kernel, P points of a frame, R frames of all clips, without padding.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from emolet.frontends.base import Frontend, frame_count, within
from emolet.frontends.plan import Group, Plan

# Floats in one working array: what a CPU keeps in its cache, and what keeps a GPU busy.
_CPU_CHUNK = 1 << 19
_GPU_CHUNK = 1 << 26
_WINDOWS_PER_CHUNK = 8
_STEPS_PER_GPU_PLAN = 16


class Frames(NamedTuple):
    """`windows[reach + hop + reach, R]`, the samples around each frame, and its `samples[R]` of the clip."""

    windows: Tensor
    samples: Tensor
    reach: int

    def chunks(self, floats_per_frame: int) -> Iterator[tuple[slice, "Frames"]]:
        """Parts small enough for arrays of `floats_per_frame`, each with its place."""
        for part in _slices(self.windows.shape[1], floats_per_frame, self.windows.device):
            yield part, Frames(self.windows[:, part], self.samples[part], self.reach)


Evaluate = Callable[[Frames], Tensor]


class FilterBank(Frontend):
    """A front-end on the engine. Subclasses say what their bands need, and what a group computes."""

    def __init__(self, sample_rate: int, bands: int, hop: int) -> None:
        super().__init__(sample_rate, bands, hop)
        self._plan: Plan | None = None
        self._plan_age = 0

    def make_plan(self) -> Plan:
        raise NotImplementedError

    def plan(self) -> Plan:
        """The plan for the present parameters.

        Reading them stalls a GPU, so training there keeps a plan for a few steps: they move slowly.
        """
        on_gpu = any(not parameter.is_cpu for parameter in self.parameters())
        recent = self.training and on_gpu and 0 < self._plan_age < _STEPS_PER_GPU_PLAN
        if self._plan is None or not (recent or torch.compiler.is_exporting()):
            with torch.no_grad():
                self._plan, self._plan_age = self.make_plan(), 0
        self._plan_age += 1
        return self._plan

    def train(self, mode: bool = True) -> "FilterBank":
        # Every epoch starts on a new plan, so that a resumed run repeats an unbroken one.
        self._plan_age = 0
        return super().train(mode)


def by_group(plan: Plan, *per_band: Tensor) -> Iterator[tuple]:
    """Each group, with its rows of every tensor in `per_band`."""
    order = _band_order(plan, per_band[0].device)
    sizes = [group.bands for group in plan.groups]
    return zip(plan.groups, *(values[order].split(sizes) for values in per_band), strict=True)


def evaluate_frames(
    wave: Tensor, lengths: Tensor | None, hop: int, plan: Plan, groups: list[Evaluate]
) -> Tensor:
    """`[B, C, F, T]` from each group's `[C, bands, R]`. Frames past the end of a clip are zero, and free."""
    clips, samples = wave.shape
    frames = (samples + hop - 1) // hop
    reach = max(group.taps for group in plan.groups) - 1
    span = hop + 2 * reach
    windows = functional.pad(wave, (reach, frames * hop - samples + reach)).unfold(1, span, hop)
    if lengths is None:
        row = torch.arange(clips * frames, device=wave.device)
        clip, frame = row // frames, row % frames
        remaining = samples - frame * hop
    else:
        clip, frame = within(frame_count(lengths, hop), frames, lengths.device).nonzero().T
        rows = torch.stack([clip, frame, lengths[clip] - frame * hop])
        clip, frame, remaining = rows.to(wave.device, non_blocking=True)
    in_clip = remaining.clamp(max=hop).to(wave.dtype)

    unsort = _band_order(plan, wave.device).argsort()
    parts = []
    for part in _slices(clip.shape[0], span // _WINDOWS_PER_CHUNK, wave.device):
        block = Frames(windows[clip[part], frame[part]].T.contiguous(), in_clip[part], reach)
        parts.append(torch.cat([evaluate(block) for evaluate in groups], 1).index_select(1, unsort))
    del windows
    values = torch.cat(parts, -1) if len(parts) > 1 else parts[0]
    del parts
    if lengths is not None:
        values = values.new_zeros(*values.shape[:2], clips * frames).index_copy_(
            2, clip * frames + frame, values
        )
    return values.unflatten(-1, (clips, frames)).permute(2, 0, 1, 3).contiguous()


def half_kernels(real: Tensor, imaginary: Tensor, group: Group) -> Tensor:
    """The engine's `[2, O * bands, H]` from both parts of the kernels at t >= 0, each `[O, bands, H]`."""
    return torch.stack([real, imaginary]).flatten(1, 2) * _tap_weights(group, real.dtype, real.device)


def fold(frames: Frames, group: Group) -> tuple[Tensor, Tensor]:
    """x(t + k) + x(t - k) and x(t + k) - x(t - k) at every point t, each `[H, P * R]`."""
    first = frames.reach + group.first
    last = first + (group.points - 1) * group.stride

    def taps_from(offset: int) -> Tensor:
        rows = frames.windows[first + offset : last + offset + group.taps]
        return rows.unfold(0, group.taps, group.stride).permute(2, 0, 1)

    if torch.is_grad_enabled() or torch.compiler.is_exporting():
        later, earlier = taps_from(0), taps_from(1 - group.taps).flip(0)
        return (later + earlier).flatten(1), (later - earlier).flatten(1)
    later = taps_from(0)
    earlier = frames.windows.index_select(0, _earlier_rows(group, first, later.device)).view(later.shape)
    sums = torch.add(later, earlier, out=torch.empty_like(earlier))
    return sums.flatten(1), torch.sub(later, earlier, out=earlier).flatten(1)


def respond(kernels: Tensor, folded: tuple[Tensor, Tensor], group: Group) -> Tensor:
    """Real and imaginary responses, `[2, O * bands, P * R]`."""
    if torch.is_grad_enabled() or torch.compiler.is_exporting():
        return torch.stack([kernel @ signal for kernel, signal in zip(kernels, folded, strict=True)])
    responses = kernels.new_empty(2, kernels.shape[1], folded[0].shape[1])
    for kernel, signal, response in zip(kernels, folded, responses, strict=True):
        for block in group.blocks:
            rows = slice(block.start, block.stop)
            torch.mm(kernel[rows, : block.taps], signal[: block.taps], out=response[rows])
    return responses


def add_kernel_gradient(total: Tensor, gradient: Tensor, folded: tuple[Tensor, Tensor], group: Group) -> None:
    """Add to `total` the kernels' share of a `gradient` of the responses: the transpose of `respond`."""
    for kernel, signal, response in zip(total, folded, gradient, strict=True):
        for block in group.blocks:
            rows = slice(block.start, block.stop)
            kernel[rows, : block.taps].addmm_(response[rows], signal[: block.taps].T)


def point_samples(frames: Frames, group: Group) -> Tensor:
    """How many of the clip's samples lie nearest to each point, `[P, R]`."""
    hop = frames.windows.shape[0] - 2 * frames.reach
    return torch.minimum(_cell_edges(group, hop, frames.samples.device), frames.samples).diff(dim=0)


def _slices(count: int, floats_each: int, device: torch.device) -> list[slice]:
    if torch.compiler.is_exporting():
        return [slice(None)]
    most = max(16, (_CPU_CHUNK if device.type == "cpu" else _GPU_CHUNK) // max(floats_each, 1))
    parts = -(-count // most)
    size = -(-count // (16 * parts)) * 16  # Equal parts, each a whole number of vector registers.
    return [slice(start, start + size) for start in range(0, count, size)]


def _constant(build: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """Keep a small tensor on its device. It must also serve autograd, and never be an export's stand-in."""
    cached = lru_cache(maxsize=256)(torch.inference_mode(False)(build))
    return lambda *key: (build if torch.compiler.is_exporting() else cached)(*key)


@_constant
def _band_order(plan: Plan, device: torch.device) -> Tensor:
    return torch.tensor(plan.order).to(device, non_blocking=True)


@_constant
def _earlier_rows(group: Group, first: int, device: torch.device) -> Tensor:
    points = first + group.stride * torch.arange(group.points, device=device)
    return (points - torch.arange(group.taps, device=device)[:, None]).flatten()


@_constant
def _tap_weights(group: Group, dtype: torch.dtype, device: torch.device) -> Tensor:
    """Zero past each block's end, and a half at the centre tap, which folding counts twice."""
    ends = torch.tensor([block.taps for block in group.blocks for _ in range(block.start, block.stop)])
    tap = torch.arange(group.taps, device=device)
    return within(ends, group.taps, device).to(dtype) / (1 + (tap == 0))


@_constant
def _cell_edges(group: Group, hop: int, device: torch.device) -> Tensor:
    inner = [group.first + 0.5 + (point + 0.5) * group.stride for point in range(group.points - 1)]
    return torch.tensor([0.0, *inner, hop])[:, None].to(device, non_blocking=True)
