"""A system's scores and a pair's differences within a comparison, with what their intervals rest on."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from emolet.evaluation.bootstrap import Interval, difference_intervals, score_intervals
from emolet.evaluation.comparisons import Comparison
from emolet.evaluation.metrics import METRICS, scores

# Two clips that both happen to be right look certain in every resample.
FEWEST_CLIPS = 5
# Several tables and figures show the same estimate.
_REMEMBERED = 4096


class MetricIntervals(NamedTuple):
    """An interval a metric. `support` has table3.csv's seeds, clips, resampled, units and rare_class."""

    intervals: dict[str, Interval]
    support: dict[str, Any]

    @property
    def accuracy(self) -> Interval:
        return self.intervals["accuracy"]


class _Clips(NamedTuple):
    """For each clip of a manifest: its group's number, or -1, and whether that group is its speaker."""

    groups: np.ndarray
    by_speaker: np.ndarray


@lru_cache(_REMEMBERED)
def score_of(comparison: Comparison, system: str) -> MetricIntervals:
    """The metrics of the pooled predictions of a system's finished cells, or of `MAJORITY`."""
    return _estimate(_clips_of(comparison), _numbers_of(comparison, system))


@lru_cache(_REMEMBERED)
def difference_of(comparison: Comparison, system: str, other: str) -> MetricIntervals:
    """`system` minus `other`, on the seeds that both finished: other folds have other speakers."""
    if system > other:
        # One draw serves both orders, so that no two tables can disagree on a close verdict.
        intervals, support = difference_of(comparison, other, system)
        mirrored = {name: Interval(0 - value, -high, -low) for name, (value, low, high) in intervals.items()}
        return MetricIntervals(mirrored, support)
    ours, theirs = _numbers_of(comparison, system), _numbers_of(comparison, other)
    paired = [ours[:, np.isin(ours[0], theirs[0])], theirs[-1:, np.isin(theirs[0], ours[0])]]
    return _estimate(_clips_of(comparison), np.vstack(paired))


@lru_cache(_REMEMBERED)
def cell_scores(comparison: Comparison, system: str) -> dict[int, dict[str, float]]:
    """The metrics of each finished cell, by its seed."""
    seeds, _, labels, predicted = _numbers_of(comparison, system)
    return {int(seed): scores(labels[seeds == seed], predicted[seeds == seed]) for seed in np.unique(seeds)}


def estimate(manifest: pd.DataFrame, tested: pd.DataFrame) -> MetricIntervals:
    """The scores of any predictions for clips of `manifest`, which is indexed by clip_id.

    `tested` has seed, clip_id, label and predicted. With a column `other`, gives predicted minus other.
    """
    classes = pd.Index(pd.concat(_class_columns(tested)).unique()).sort_values()
    return _estimate(_clips(manifest), _numbers(manifest, classes, tested))


def _estimate(manifest: _Clips, numbers: np.ndarray) -> MetricIntervals:
    runs, clips, *codes = numbers
    if not len(runs):
        support = {"seeds": 0, "clips": 0, "resampled": "", "units": 0, "rare_class": False}
        return MetricIntervals(dict.fromkeys(METRICS, Interval(np.nan)), support)
    resampled, units = _units(manifest, clips)
    by_class, distinct = [codes[0] == label for label in np.unique(codes[0])], len(np.unique(clips))
    rare = any(len(np.unique(clips[own])) < FEWEST_CLIPS or not np.ptp(units[own]) for own in by_class)
    intervals = (difference_intervals if len(codes) > 2 else score_intervals)(*codes, units=units, runs=runs)
    for metric in METRICS:
        # A rare class weighs as much as any other in macro F1 and UAR, but little in accuracy.
        if distinct < FEWEST_CLIPS or (rare and metric != "accuracy"):
            intervals[metric] = Interval(intervals[metric].value)
    support = {"seeds": len(np.unique(runs)), "clips": distinct, "resampled": resampled}
    return MetricIntervals(intervals, support | {"units": len(np.unique(units)), "rare_class": rare})


def _units(manifest: _Clips, clips: np.ndarray) -> tuple[str, np.ndarray]:
    """What to resample (speakers, groups or clips), and the number of each prediction's unit."""
    groups = manifest.groups[clips]
    if len(np.unique(groups[groups >= 0])) < 2:
        return "clips", clips
    # A clip of no known group is a unit by itself.
    units = np.where(groups < 0, -1 - clips, groups)
    return "speakers" if manifest.by_speaker[clips].all() else "groups", units


@lru_cache(_REMEMBERED)
def _numbers_of(comparison: Comparison, system: str) -> np.ndarray:
    return _numbers(comparison.manifest, comparison.classes, comparison.predictions_of(system))


def _numbers(manifest: pd.DataFrame, classes: pd.Index, tested: pd.DataFrame) -> np.ndarray:
    """Rows of seeds, clips, labels and predictions. Text would cost more than the resampling does."""
    codes = map(classes.get_indexer, _class_columns(tested))
    return np.array([tested["seed"], manifest.index.get_indexer(tested["clip_id"]), *codes], dtype=int)


def _class_columns(tested: pd.DataFrame) -> list[pd.Series]:
    return [tested[name] for name in ("label", "predicted", "other") if name in tested]


@lru_cache(_REMEMBERED)
def _clips_of(comparison: Comparison) -> _Clips:
    return _clips(comparison.manifest)


def _clips(manifest: pd.DataFrame) -> _Clips:
    groups = manifest.get("group", manifest["speaker"]).fillna("")
    numbers = np.where(groups == "", -1, pd.factorize(groups)[0])
    return _Clips(numbers, (groups == manifest["speaker"]).to_numpy(bool))
