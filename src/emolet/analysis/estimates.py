"""A system's scores and a pair's differences within a contest, with what their intervals rest on."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from emolet.analysis.contests import Contest
from emolet.analysis.intervals import Interval, difference_intervals, score_intervals
from emolet.analysis.metrics import METRICS

# Two clips that both happen to be right look certain in every resample.
FEWEST_CLIPS = 5
# Several tables and figures show the same estimate.
_REMEMBERED = 4096


class Estimate(NamedTuple):
    """`support` has the columns seeds, clips, resampled, units and rare_class of table3.csv."""

    intervals: dict[str, Interval]
    support: dict[str, Any]


@lru_cache(_REMEMBERED)
def score_of(contest: Contest, system: str) -> Estimate:
    return estimate(contest, contest.predictions_of(system))


@lru_cache(_REMEMBERED)
def difference_of(contest: Contest, system: str, other: str) -> Estimate:
    """`system` less `other`, over the seeds that both finished: other folds would compare unlike speakers."""
    return estimate(contest, contest.paired(system, other))


def estimate(contest: Contest, tested: pd.DataFrame) -> Estimate:
    """From rows with seed, clip_id, label and predicted. With a column `other`, of the differences."""
    if not len(tested):
        support = {"seeds": 0, "clips": 0, "resampled": "", "units": 0, "rare_class": False}
        return Estimate(dict.fromkeys(METRICS, Interval(np.nan)), support)
    columns = [tested[name] for name in ("label", "predicted", "other") if name in tested]
    codes = pd.factorize(pd.concat(columns), sort=True)[0].reshape(len(columns), -1)
    clips, names = pd.factorize(tested["clip_id"])
    resampled, units = _units(contest.manifest, names)
    units, runs = units[clips], tested["seed"].to_numpy()
    by_class = [codes[0] == label for label in np.unique(codes[0])]
    rare = any(len(np.unique(clips[own])) < FEWEST_CLIPS or not np.ptp(units[own]) for own in by_class)
    intervals = (difference_intervals if "other" in tested else score_intervals)(
        *codes, units=units, runs=runs
    )
    for metric in METRICS:
        # A rare class weighs as much as any other in macro F1 and UAR, but little in accuracy.
        if len(names) < FEWEST_CLIPS or (rare and metric != "accuracy"):
            intervals[metric] = Interval(intervals[metric].value)
    support = {"seeds": len(np.unique(runs)), "clips": len(names), "resampled": resampled}
    return Estimate(intervals, support | {"units": len(np.unique(units)), "rare_class": rare})


def _units(manifest: pd.DataFrame, clip_ids: pd.Index) -> tuple[str, np.ndarray]:
    """What to resample (speakers, groups or clips), and the number of each clip's unit."""
    rows, by_clip = manifest.index.get_indexer(clip_ids), np.arange(len(clip_ids))
    groups = manifest.get("group", manifest["speaker"]).iloc[rows].fillna("")
    if groups[groups != ""].nunique() < 2:
        return "clips", by_clip
    # A clip of no known group is a unit by itself.
    units = np.where(groups == "", -1 - by_clip, pd.factorize(groups)[0])
    return "speakers" if (groups == manifest["speaker"].iloc[rows]).all() else "groups", units
