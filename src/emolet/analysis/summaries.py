"""The rows that one contest adds to cells.csv, table3.csv, differences.csv and mcnemar.csv."""

from collections import Counter
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from emolet.analysis.cells import FINISHED, MAJORITY, MODEL_FILE
from emolet.analysis.contests import Contest
from emolet.analysis.intervals import Interval, difference_intervals, score_intervals, verdict
from emolet.analysis.mcnemar import holm, mcnemar_p
from emolet.analysis.metrics import METRICS, scores

# Two clips that both happen to be right look certain in every resample.
FEWEST_CLIPS = 5
DIFFERENCE_COLUMNS = [
    *("system", "other", "metric", "difference", "low", "high", "verdict"),
    *("seeds", "unpaired_seeds", "clips", "resampled", "units", "rare_class"),
]


def cell_rows(contest: Contest) -> pd.DataFrame:
    tested = {cell: _scores(rows) for cell, rows in contest.predictions.groupby(["system", "seed"])}
    return pd.DataFrame(
        {
            "system": entry.system,
            "seed": entry.seed,
            "fold": entry.seed % entry.folds,
            "status": record["status"],
            **tested.get((entry.system, entry.seed), dict.fromkeys(METRICS, np.nan)),
            **{f"validation_{key}": (record.get("validation") or {}).get(key) for key in ("accuracy", "uar")},
            **{key: record.get(key) for key in ("epochs", "best_epoch", "training_seconds", "parameters")},
            "model": str(entry.folder / MODEL_FILE) if record["status"] == FINISHED else "",
        }
        for entry, record in contest.records.items()
    )


def score_rows(contest: Contest) -> pd.DataFrame:
    rows = []
    for system in contest.systems:
        tested = contest.predictions_of(system)
        support, intervals = _intervals(contest, tested)
        by_cell = pd.DataFrame([_scores(cell) for _, cell in tested.groupby("seed")], columns=METRICS)
        seeds = contest.seeds(system)
        rounds = Counter(seed // contest.folds for seed in seeds)
        row = {"system": system, "seeds": support["seeds"], "clips": support["clips"]}
        for metric, (value, low, high) in intervals.items():
            row |= {metric: value, f"{metric}_low": low, f"{metric}_high": high}
            row[f"{metric}_std"] = by_cell[metric].std()
        row |= {
            "diverged": len(seeds) - support["seeds"],
            "folds": contest.folds,
            "partial_round": min(rounds.values()) < contest.folds,
        }
        rows.append(row | support)
    return pd.DataFrame(rows)


def difference_rows(contest: Contest) -> pd.DataFrame:
    """Each pair over the seeds that both finished: a fold that one lacks would compare unlike speakers."""
    rows = []
    for system, other in combinations(contest.systems, 2):
        support, intervals = _intervals(contest, contest.paired(system, other))
        unpaired = len({*contest.seeds(system), *contest.seeds(other)}) - support["seeds"]
        rows += [
            {"system": system, "other": other, "metric": metric, "unpaired_seeds": unpaired, **support}
            | {"difference": found.value, "low": found.low, "high": found.high, "verdict": verdict(found)}
            for metric, found in intervals.items()
        ]
    return pd.DataFrame(rows, columns=DIFFERENCE_COLUMNS)


def mcnemar_rows(contest: Contest) -> pd.DataFrame:
    """Each pair, and each system against the majority class, on the first round: a clip counts once."""
    rows = []
    for system, other in combinations([*contest.systems, MAJORITY], 2):
        paired = contest.paired(system, other)
        paired = paired[paired["seed"] < contest.folds]
        ours, theirs = paired["predicted"] == paired["label"], paired["other"] == paired["label"]
        only_system, only_other = int((ours & ~theirs).sum()), int((theirs & ~ours).sum())
        rows.append(
            {"system": system, "other": other, "only_system": only_system, "only_other": only_other}
            | {"p": mcnemar_p(only_system, only_other) if len(paired) else np.nan, "p_holm": np.nan}
            | {"seeds": paired["seed"].nunique(), "folds": contest.folds, "clips": len(paired)}
        )
    tests = pd.DataFrame(rows)
    return tests.assign(p_holm=holm(tests["p"]), test="exact McNemar over clips")


def _scores(tested: pd.DataFrame) -> dict[str, float]:
    return scores(tested["label"], tested["predicted"])


def _intervals(contest: Contest, tested: pd.DataFrame) -> tuple[dict[str, Any], dict[str, Interval]]:
    """What the intervals rest on, and the intervals: of differences if `tested` has a column `other`."""
    resampled, units = _units(contest, tested["clip_id"])
    by_class = tested.assign(unit=units).groupby("label")[["clip_id", "unit"]].nunique()
    support = {
        "seeds": tested["seed"].nunique(),
        "clips": tested["clip_id"].nunique(),
        "resampled": resampled if len(tested) else "",
        "units": len(np.unique(units)),
        "rare_class": bool(((by_class["clip_id"] < FEWEST_CLIPS) | (by_class["unit"] < 2)).any()),
    }
    intervals = dict.fromkeys(METRICS, Interval(np.nan))
    if len(tested):
        labels, predicted, runs = tested["label"], tested["predicted"], tested["seed"]
        if "other" in tested:
            intervals = difference_intervals(labels, predicted, tested["other"], units=units, runs=runs)
        else:
            intervals = score_intervals(labels, predicted, units=units, runs=runs)
    for metric in METRICS:
        # A rare class weighs as much as any other in macro F1 and UAR, but little in accuracy.
        if support["clips"] < FEWEST_CLIPS or (support["rare_class"] and metric != "accuracy"):
            intervals[metric] = Interval(intervals[metric].value)
    return support, intervals


def _units(contest: Contest, clip_ids: pd.Series) -> tuple[str, np.ndarray]:
    """What to resample (speakers, groups or clips), and the number of each prediction's unit."""
    clips = contest.manifest.loc[clip_ids]
    groups = clips.get("group", clips["speaker"]).fillna("")
    by_clip = pd.factorize(clip_ids)[0]
    if groups[groups != ""].nunique() < 2:
        return "clips", by_clip
    # A clip of no known group is a unit by itself.
    units = np.where(groups == "", -1 - by_clip, pd.factorize(groups)[0])
    return "speakers" if (groups == clips["speaker"]).all() else "groups", units
