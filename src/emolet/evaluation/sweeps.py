"""What a sweep tried, and what each fold chose. No test score appears here."""

import pandas as pd

from emolet.config.sweep import value_text
from emolet.evaluation.comparisons import Comparison

_SCORES = ("accuracy", "uar", "loss")
_COLUMNS = [
    *("system", "point", "seed", "fold", "status", "chosen"),
    *(f"validation_{score}" for score in _SCORES),
]


def swept_keys(comparison: Comparison, system: str) -> list[str]:
    """The settings that a system is swept over, such as `training.weight_decay`. Most systems have none."""
    points = (trial.point for trial in comparison.trials if trial.system == system)
    return list(dict.fromkeys(key for point in points for key in point))


def sweep_rows(comparison: Comparison) -> pd.DataFrame:
    """A row for each cell of a sweep, with a column of text for each swept setting."""
    chosen = {entry.folder for system in comparison.systems for entry in comparison.finished(system)}
    rows = pd.DataFrame(
        {
            "system": system,
            "point": entry.system,
            "seed": entry.seed,
            "fold": entry.seed % entry.folds,
            "status": record["status"],
            "chosen": entry.folder in chosen,
            **{f"validation_{score}": record.get("validation", {}).get(score) for score in _SCORES},
            **{key: value_text(value) for key, value in point.items()},
        }
        for entry, record, system, point in comparison.trials
        if point
    )
    return rows if len(rows) else pd.DataFrame(columns=_COLUMNS)
