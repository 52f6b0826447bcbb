"""Where in a frame each band is evaluated, and over how many taps.

A band with a long kernel changes slowly, so a few points a frame are enough; a band with a short
kernel needs many points but few taps. Bands of like needs form a group, which is one matrix product.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

# Nanoseconds on a CPU core. Only their ratios matter, and they are constants so that every machine
# makes the same plan, and so the same numbers.
_MULTIPLICATION = 0.027
_FOLDED_TAP = 0.5
_RESPONSE = 3.0
_GROUP_PER_SAMPLE = 4.0
_PRODUCT_PER_TAP = 0.12
_PRODUCT = 12.0


@dataclass(frozen=True)
class Block:
    """Rows `start:stop` of a group's kernels, which are zero from tap `taps` on."""

    start: int
    stop: int
    taps: int


@dataclass(frozen=True)
class Group:
    """`bands` bands, evaluated at the samples `first + stride * range(points)` of every frame."""

    bands: int
    first: int
    stride: int
    points: int
    blocks: tuple[Block, ...]

    @property
    def taps(self) -> int:
        """Taps of the longest half kernel, the centre included."""
        return max(block.taps for block in self.blocks)


@dataclass(frozen=True)
class Plan:
    """`order` lists the bands group by group."""

    order: tuple[int, ...]
    groups: tuple[Group, ...]


def make_plan(strides: np.ndarray, taps: np.ndarray, hop: int, evenly: bool = False) -> Plan:
    """The cheapest plan that gives each band at most `strides[F]` and at least `taps[F, O]`.

    With `evenly`, strides divide the hop, so that the points of all frames lie on one grid.
    """
    strides = np.clip(strides, 1, hop).astype(np.int64)
    if evenly:
        divisors = np.flatnonzero(hop % np.arange(1, hop + 1) == 0) + 1
        strides = divisors[np.searchsorted(divisors, strides, side="right") - 1]
    return _cheapest_plan(strides.tobytes(), np.ceil(taps).astype(np.int64).tobytes(), hop)


@lru_cache(maxsize=16)
def _cheapest_plan(stride_bytes: bytes, tap_bytes: bytes, hop: int) -> Plan:
    points = -(-hop // np.frombuffer(stride_bytes, np.int64))
    taps = np.frombuffer(tap_bytes, np.int64).reshape(len(points), -1)
    order = np.lexsort((-taps.max(1), points))
    points, taps = points[order], taps[order]

    # costs[start, stop - 1] is the time a frame of the group start:stop.
    bands = len(order)
    sizes = np.arange(1, bands + 1) - np.arange(bands)[:, None]
    longest = np.maximum.accumulate(np.where(sizes[..., None] > 0, taps, 0), axis=1)
    per_band = 2 * _MULTIPLICATION * longest.sum(-1) + _RESPONSE * taps.shape[1]
    costs = points * (sizes * per_band + _FOLDED_TAP * longest.max(-1)) + _GROUP_PER_SAMPLE * hop
    edges = _cheapest_cuts(costs)
    groups = (_group(int(points[stop - 1]), taps[start:stop], hop) for start, stop in pairwise(edges))
    return Plan(tuple(order.tolist()), tuple(groups))


def _group(points: int, taps: np.ndarray, hop: int) -> Group:
    stride = round(hop / points)
    if (points - 1) * stride >= hop:
        stride -= 1
    if hop - points * stride > stride // 2:
        # Too much of the frame would lie beyond the outer points.
        points = round(hop / stride)
    bands, orders = taps.shape
    longest = np.maximum.accumulate(taps.max(0))
    sizes = np.arange(1, orders + 1) - np.arange(orders)[:, None]
    edges = _cheapest_cuts(longest * (2 * _MULTIPLICATION * bands * sizes + _PRODUCT_PER_TAP) + _PRODUCT)
    blocks = (Block(start * bands, stop * bands, int(longest[stop - 1])) for start, stop in pairwise(edges))
    return Group(bands, (hop - 1 - (points - 1) * stride) // 2, stride, points, tuple(blocks))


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
