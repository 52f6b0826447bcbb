"""95% bootstrap intervals over speakers and training runs, for a score or a paired difference.

A prediction belongs to a unit (a speaker, other group or clip) and to a run (a cell). Predictions
that share either are correlated. As in two-way clustering, the half-width h of an interval follows from

    h^2 = max(M_units, M_runs + max(0, M_units - M_blocks)),

where a block is one unit within one run. M is the variance from resampling those n clusters, times
the square of Student's t with n - 1 degrees of freedom.
docs/methods/evaluation.md gives the reasons and the measured coverage.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit, stdtrit

from emolet.evaluation.metrics import METRICS, class_codes, class_counts, scores_of_counts

RESAMPLES = 10_000
UPPER_QUANTILE = 0.975
# A variance below this is rounding error.
NO_VARIANCE = 1e-20
# Bounds the memory of the resampling weights when there are thousands of clusters.
WEIGHTS_AT_ONCE = 500_000
# The counts of this many resamples fit the processor's cache.
RESAMPLES_IN_CACHE = 1_000
# Drawing how often a cluster is picked costs about as much as picking this many one by one.
PICKS_PER_BINOMIAL = 8

BETTER, WORSE, CANNOT_TELL = "better", "worse", "cannot tell"


class Interval(NamedTuple):
    """An estimate and its bounds, which are NaN where the data support none."""

    value: float
    low: float = np.nan
    high: float = np.nan

    def columns(self, name: str) -> dict[str, float]:
        """As the CSV columns `name`, `name`_low and `name`_high."""
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}


def score_intervals(
    labels: ArrayLike, predicted: ArrayLike, *, units: ArrayLike, runs: ArrayLike, resamples: int = RESAMPLES
) -> dict[str, Interval]:
    """Each metric of one system's pooled predictions, as a fraction with its 95% interval.

    Args:
        labels, predicted: The true and the predicted class of each prediction, as numbers or names.
        units, runs: The speaker (or other group) and the training run of each prediction.
    """
    value, margin = _estimate(class_codes(labels, predicted), units, runs, resamples)
    # On the logit scale the bounds stay within (0, 1), and lean away from the nearer end.
    margin = margin / (value * (1 - value))
    return _by_metric(value, expit(logit(value) - margin), expit(logit(value) + margin))


def difference_intervals(
    labels: ArrayLike,
    predicted: ArrayLike,
    other: ArrayLike,
    *,
    units: ArrayLike,
    runs: ArrayLike,
    resamples: int = RESAMPLES,
) -> dict[str, Interval]:
    """Each metric of `predicted` minus that of `other`, resampled together. See `score_intervals`."""
    value, margin = _estimate(class_codes(labels, predicted, other), units, runs, resamples)
    if len(np.unique(runs)) == 1:
        # One run each cannot tell a better system from a luckier run.
        margin[:] = np.nan
    return _by_metric(value, np.maximum(value - margin, -1), np.minimum(value + margin, 1))


def verdict(difference: Interval) -> str:
    """`BETTER` if the whole interval lies above zero, `WORSE` if below, or else `CANNOT_TELL`."""
    if difference.low > 0:
        return BETTER
    return WORSE if difference.high < 0 else CANNOT_TELL


def _by_metric(*columns: np.ndarray) -> dict[str, Interval]:
    return {name: Interval(*row) for name, row in zip(METRICS, np.transpose(columns).tolist(), strict=True)}


def _estimate(
    codes: np.ndarray, units: ArrayLike, runs: ArrayLike, resamples: int
) -> tuple[np.ndarray, np.ndarray]:
    """The statistic and the half-width of its interval, one value a metric."""
    units = _numbered(units)
    runs = _merge_copies(_numbered(runs), np.vstack([units, codes]))
    blocks = _numbered(runs * (units.max() + 1) + units)
    value = _statistic(class_counts(codes, np.zeros_like(units))[0])
    if not units.max():
        return value, np.full_like(value, np.nan)

    def squared_margin(clusters: np.ndarray) -> np.ndarray:
        t = stdtrit(clusters.max(), UPPER_QUANTILE)
        return t**2 * _bootstrap_variance(class_counts(codes, clusters), resamples)

    squared = by_unit = squared_margin(units)
    if runs.max():
        # Runs bring their units along. What they miss is that a unit recurs in other runs.
        recurring = np.maximum(by_unit - squared_margin(blocks), 0) if blocks.max() > units.max() else 0
        # A few runs can agree by chance, which must not undercut what the units alone show.
        squared = np.maximum(by_unit, squared_margin(runs) + recurring)
    # Resampling cannot see beyond data that never vary, such as a system that is always right.
    return value, np.where(squared > 0, np.sqrt(squared), np.nan)


def _numbered(names: ArrayLike) -> np.ndarray:
    return np.unique(names, return_inverse=True)[1]


def _merge_copies(runs: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """Give runs with the same outcomes one number: a copy of a run is no new evidence."""
    keys = np.ravel_multi_index(tuple(outcomes), outcomes.max(1) + 1)
    numbers: dict[bytes, int] = {}
    contents = (np.sort(keys[runs == run]).tobytes() for run in range(runs.max() + 1))
    return np.array([numbers.setdefault(content, len(numbers)) for content in contents])[runs]


def _statistic(counts: np.ndarray) -> np.ndarray:
    """The scores of one system or the differences of two, from counts [..., systems, 3, classes]."""
    values = scores_of_counts(counts)
    return values[..., 0, :] - values[..., 1:, :].sum(-2)


def _bootstrap_variance(counts: np.ndarray, resamples: int) -> np.ndarray:
    """The variance of the statistic when the clusters on the first axis are drawn with replacement.

    A resample is a weighted sum of the clusters' counts, so one matrix product makes many.
    """
    clusters = len(counts)
    # Clusters with equal counts share a row. Sorting them also makes the draws independent of any name.
    rows = np.ascontiguousarray(counts.reshape(clusters, -1), dtype=">u4")
    _, first, copies = np.unique(rows.view(f"V{rows[0].nbytes}"), return_index=True, return_counts=True)
    distinct = rows[first].astype(float)
    values, counted = [], []
    for weights, times in _resamples(copies, resamples):
        # With the resamples last in memory, sums over a handful of classes run several times as fast.
        totals = (distinct.T @ weights.T).reshape(*counts.shape[1:], -1)
        values.append(_statistic(np.moveaxis(totals, -1, 0)))
        counted.append(times)
    statistics, shares = np.concatenate(values), np.concatenate(counted) / resamples
    # The bootstrap understates a variance by (n - 1) / n, which matters with ten speakers.
    variance = shares @ (statistics - shares @ statistics) ** 2 * clusters / (clusters - 1)
    return np.where(variance > NO_VARIANCE, variance, 0)


def _resamples(copies: np.ndarray, resamples: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Batches of weights, and how many resamples each row of them stands for."""
    if copies.sum() * resamples <= WEIGHTS_AT_ONCE:
        weights, times = _distinct_resamples(tuple(copies), resamples)
        for start in range(0, len(weights), RESAMPLES_IN_CACHE):
            yield weights[start : start + RESAMPLES_IN_CACHE], times[start : start + RESAMPLES_IN_CACHE]
        return
    generator, step = np.random.default_rng(0), max(1, WEIGHTS_AT_ONCE // len(copies))
    for start in range(0, resamples, step):
        weights = _draw_weights(copies, min(step, resamples - start), generator)
        yield weights, np.ones(len(weights))


@lru_cache(32)
def _distinct_resamples(copies: tuple[int, ...], resamples: int) -> tuple[np.ndarray, np.ndarray]:
    """All systems of a comparison draw the same few clusters, and five of them allow only 126 resamples."""
    weights = _draw_weights(np.array(copies), resamples, np.random.default_rng(0))
    _, first, times = np.unique(weights.view(f"V{weights[0].nbytes}"), return_index=True, return_counts=True)
    return weights[first], times


def _draw_weights(copies: np.ndarray, resamples: int, generator: np.random.Generator) -> np.ndarray:
    """How often each row is drawn, as [resamples, rows], where row i stands for `copies[i]` clusters."""
    clusters, rows = copies.sum(), len(copies)
    if clusters > PICKS_PER_BINOMIAL * rows:
        return generator.multinomial(clusters, copies / clusters, resamples).astype(float)
    picks = np.repeat(np.arange(rows), copies)[generator.integers(clusters, size=(resamples, clusters))]
    picks += rows * np.arange(resamples)[:, None]
    return np.bincount(picks.ravel(), minlength=resamples * rows).reshape(resamples, rows).astype(float)
