"""The rows that one comparison adds to cells.csv, table3.csv and the other result files."""

from collections import Counter
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from emolet.evaluation.bootstrap import verdict
from emolet.evaluation.calibration import calibration_scores, corrected_by_other_folds, coverage_rows
from emolet.evaluation.comparisons import Comparison
from emolet.evaluation.estimates import cell_scores, difference_of, score_of
from emolet.evaluation.metrics import METRICS
from emolet.store.cells import FINISHED, MODEL_FILE, PUBLICATION

# What a temperature was fitted on.
VALIDATION, OTHER_FOLDS = "validation", "other_folds"
_REMEMBERED = 256
_COVERAGE_COLUMNS = [
    *("system", "calibration", "min_confidence", "coverage", "clips"),
    *("accuracy", "accuracy_low", "accuracy_high"),
]
_DIFFERENCE_COLUMNS = [
    *("system", "other", "metric", "difference", "low", "high", "verdict"),
    *("seeds", "unpaired_seeds", "clips", "resampled", "units", "rare_class"),
]


def cell_rows(comparison: Comparison) -> pd.DataFrame:
    """A row a cell: its scores, its training and its model file."""
    return pd.DataFrame(
        {
            "system": entry.system,
            "seed": entry.seed,
            "fold": entry.seed % entry.folds,
            "status": record["status"],
            **cell_scores(comparison, entry.system).get(entry.seed, dict.fromkeys(METRICS, np.nan)),
            **{f"validation_{key}": (record.get("validation") or {}).get(key) for key in ("accuracy", "uar")},
            **{key: record.get(key) for key in ("epochs", "best_epoch", "training_seconds", "parameters")},
            "model": str(entry.folder / MODEL_FILE) if _has_model(record) else "",
        }
        for entry, record in comparison.records.items()
    )


def _has_model(record: dict[str, Any]) -> bool:
    return record["status"] == FINISHED and PUBLICATION not in record


def score_rows(comparison: Comparison, systems: Iterable[str] | None = None) -> pd.DataFrame:
    """A `score_row` for each of `systems`, or else for all."""
    return pd.DataFrame(score_row(comparison, system) for system in systems or comparison.systems)


def score_row(comparison: Comparison, system: str) -> dict[str, Any]:
    """A system's metrics with their intervals and their spread over cells, and what they rest on."""
    intervals, support = score_of(comparison, system)
    seeds = comparison.seeds(system)
    row = {"system": system, "seeds": support["seeds"], "clips": support["clips"]}
    for metric, interval in intervals.items():
        by_cell = [cell[metric] for cell in cell_scores(comparison, system).values()]
        row |= interval.columns(metric)
        row[f"{metric}_std"] = np.std(by_cell, ddof=1) if len(by_cell) > 1 else np.nan
    row |= {
        "diverged": len(seeds) - support["seeds"],
        "folds": comparison.folds,
        "partial_round": min(Counter(seed // comparison.folds for seed in seeds).values()) < comparison.folds,
    }
    return row | support


def difference_rows(comparison: Comparison, pairs: Iterable[tuple[str, str]]) -> pd.DataFrame:
    """A row for each (system, other) and metric: system minus other, with its interval and verdict."""
    rows = []
    for system, other in pairs:
        intervals, support = difference_of(comparison, system, other)
        unpaired = len({*comparison.seeds(system), *comparison.seeds(other)}) - support["seeds"]
        rows += [
            {"system": system, "other": other, "metric": metric, "unpaired_seeds": unpaired, **support}
            | {"difference": found.value, "low": found.low, "high": found.high, "verdict": verdict(found)}
            for metric, found in intervals.items()
        ]
    return pd.DataFrame(rows, columns=_DIFFERENCE_COLUMNS)


@lru_cache(_REMEMBERED)
def calibrations(comparison: Comparison, system: str) -> dict[str, pd.DataFrame]:
    """A system's predictions as its cells calibrated them and, given several folds, as a final model is."""
    tested = comparison.predictions_of(system)
    corrected = corrected_by_other_folds(tested)
    return {VALIDATION: tested} | ({} if corrected is None else {OTHER_FOLDS: corrected})


def calibration_rows(comparison: Comparison) -> pd.DataFrame:
    """A row for each system with a score and each of its `calibrations`."""
    rows = [
        {"system": system, "calibration": name, **calibration_scores(tested)}
        for system in filter(comparison.finished, comparison.systems)
        for name, tested in calibrations(comparison, system).items()
    ]
    return pd.DataFrame(rows, columns=["system", "calibration", "clips", "accuracy", "confidence", "ece"])


def system_coverage_rows(comparison: Comparison, with_intervals: Collection[str]) -> pd.DataFrame:
    """The `coverage_rows` of each system with a score, under the last of its `calibrations`."""
    systems = filter(comparison.finished, comparison.systems)
    frames = [_coverage_rows(comparison, system, system in with_intervals) for system in systems]
    return (pd.concat(frames) if frames else pd.DataFrame()).reindex(columns=_COVERAGE_COLUMNS)


@lru_cache(_REMEMBERED)
def _coverage_rows(comparison: Comparison, system: str, intervals: bool) -> pd.DataFrame:
    *_, (name, tested) = calibrations(comparison, system).items()
    return coverage_rows(comparison.manifest, tested, intervals).assign(system=system, calibration=name)
