"""Where in a frame each band is evaluated, and at which taps.

A band with a long kernel changes slowly, so a few points a frame are enough, and if it is low, every
few taps of a low-passed signal. A high band needs many points but few taps. Bands with similar kernel lengths
form a group, and are computed in one matrix product.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

# Nanoseconds on a CPU core. Only their ratios matter, and they are constants so that every machine
# makes the same plan, and so the same numbers.
_MULTIPLICATION = 0.027
_FOLDED_TAP = 0.6
_RESPONSE = 3.0
_DECIMATED_SAMPLE = 0.7
_GROUP_PER_SAMPLE = 6.0
_BLOCK_PER_TAP = 0.2
_BLOCK = 8.0
_COARSE_GROUPS = 3


@dataclass(frozen=True)
class Block:
    """Rows `start:stop` of a group's kernels, which are zero from tap `taps` on."""

    start: int
    stop: int
    taps: int


@dataclass(frozen=True)
class BandGroup:
    """`bands` bands, evaluated at the samples `first + stride * range(points)` of every frame.

    Taps lie `step` samples apart, and `step` divides `stride`.
    """

    bands: int
    first: int
    stride: int
    points: int
    step: int
    blocks: tuple[Block, ...]

    @property
    def taps(self) -> int:
        """Taps of the longest half kernel, the centre included."""
        return self.blocks[-1].taps

    @property
    def rows(self) -> int:
        """Samples, `step` apart, that the points of one frame need."""
        return (self.points - 1) * self.stride // self.step + 2 * self.taps - 1


@dataclass(frozen=True)
class Plan:
    """`order` lists the bands group by group."""

    order: tuple[int, ...]
    groups: tuple[BandGroup, ...]

    @property
    def reorders(self) -> bool:
        return self.order != tuple(range(len(self.order)))


class Needs(NamedTuple):
    """At most `strides[F]` and `steps[F]`, and at least `reaches[F, O]`, in samples.

    With `evenly`, strides divide the hop, so that the points of all frames lie on one grid.
    """

    strides: np.ndarray
    steps: np.ndarray
    reaches: np.ndarray
    evenly: bool = False

    @property
    def unevenness(self) -> float:
        return 0.0 if self.evenly else 0.4


def make_plan(hop: int, needs: Needs) -> Plan:
    """The plan that is cheapest on a CPU."""
    strides = np.clip(needs.strides, 1, hop)
    if needs.evenly:
        even = divisors(hop)
        strides = even[np.searchsorted(even, strides, side="right") - 1]
    table = np.column_stack([strides, np.clip(needs.steps, 1, strides), np.ceil(needs.reaches)])
    return _cheapest_plan(hop, table.astype(np.int64).tobytes(), len(table), needs.unevenness)


def divisors(hop: int) -> np.ndarray:
    return np.flatnonzero(hop % np.arange(1, hop + 1) == 0) + 1


def coarse_plan(hop: int, needs: Needs) -> Plan:
    """A plan for training on a GPU: few large products, in shapes so round that they seldom change."""
    bands, orders = needs.reaches.shape
    groups = []
    for rows in np.array_split(np.arange(bands), min(bands, _COARSE_GROUPS)):
        stride = _round_down(min(needs.strides[rows].min(), hop))
        step = _round_down(min(needs.steps[rows].min(), stride))
        longest = int(np.ceil(2 ** (np.ceil(2 * np.log2(max(needs.reaches[rows].max(), 1))) / 2)))
        reach = np.full(orders, longest)
        groups.append(_group(hop, len(rows), stride, step, reach, needs.unevenness))
    return Plan(tuple(range(bands)), tuple(groups))


def _round_down(samples: float) -> int:
    """To a power of √2."""
    return int(2 ** (np.floor(2 * np.log2(max(samples, 1))) / 2))


@lru_cache(maxsize=16)
def _cheapest_plan(hop: int, need_bytes: bytes, bands: int, unevenness: float) -> Plan:
    needs = np.frombuffer(need_bytes, np.int64).reshape(bands, -1)
    order = np.lexsort((-needs[:, -1], -needs[:, 1], -needs[:, 0]))
    strides, steps, reaches = needs[order, 0], needs[order, 1], needs[order, 2:]

    # Entry [start, stop - 1] is of the group start:stop.
    sizes = np.arange(1, bands + 1) - np.arange(bands)[:, None]
    stride, step = (
        np.minimum.accumulate(np.where(sizes > 0, most, hop), axis=1) for most in (strides, steps)
    )
    reach = np.maximum.accumulate(np.where(sizes[..., None] > 0, reaches, 0), axis=1)
    edges = _cheapest_cuts(_frame_cost(hop, sizes, np.ceil(hop / stride - unevenness), step, reach))
    groups = []
    for start, stop in pairwise(edges):
        entry = start, stop - 1
        groups.append(_group(hop, stop - start, stride[entry], step[entry], reach[entry], unevenness))
    return Plan(tuple(order.tolist()), tuple(groups))


def _frame_cost(
    hop: int, bands: np.ndarray | int, points: np.ndarray, step: np.ndarray, reach: np.ndarray
) -> np.ndarray:
    longest = reach.max(-1)
    per_band = 2 * _MULTIPLICATION * reach.sum(-1) / step + _RESPONSE * reach.shape[-1]
    decimation = (step > 1) * _DECIMATED_SAMPLE * (hop + 2 * longest)
    return points * (bands * per_band + _FOLDED_TAP * longest / step) + decimation + _GROUP_PER_SAMPLE * hop


def _group(
    hop: int, bands: int, most_stride: int, most_step: int, reach: np.ndarray, unevenness: float
) -> BandGroup:
    # The cheapest of all steps and strides whose points spread evenly over the frame.
    steps, strides = np.meshgrid(np.arange(1, most_step + 1), np.arange(most_stride, 0, -1))
    counts = np.rint(hop / strides).astype(np.int64)
    slack = np.abs(counts - hop / strides)
    costs = _frame_cost(hop, bands, counts + slack, steps, reach)
    best = np.where((strides % steps == 0) & (slack <= unevenness), costs, np.inf).argmin()
    step, points, stride = (int(values.flat[best]) for values in (steps, counts, strides))

    # Low orders are shorter. Each run of orders is a product of its own, over the taps that it needs.
    taps = np.maximum.accumulate(-(reach // -step) + 1)
    sizes = np.arange(1, len(taps) + 1) - np.arange(len(taps))[:, None]
    edges = _cheapest_cuts(taps * (2 * _MULTIPLICATION * bands * sizes + _BLOCK_PER_TAP) + _BLOCK)
    blocks = (Block(start * bands, stop * bands, int(taps[stop - 1])) for start, stop in pairwise(edges))
    return BandGroup(bands, (hop - 1 - (points - 1) * stride) // 2, stride, points, step, tuple(blocks))


def _cheapest_cuts(costs: np.ndarray) -> list[int]:
    """The edges of the runs that cover a sequence at least cost; a run costs `costs[start, stop - 1]`."""
    best, starts = np.zeros(len(costs) + 1), [0]
    for stop in range(1, len(best)):
        totals = best[:stop] + costs[:stop, stop - 1]
        starts.append(int(totals.argmin()))
        best[stop] = totals[starts[-1]]
    edges = [len(costs)]
    while edges[0]:
        edges.insert(0, starts[edges[0]])
    return edges
