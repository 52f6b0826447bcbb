"""The grid of the K-transform paper within a comparison: head, front-end, recipe and learning rate."""

import re

import numpy as np
import pandas as pd

from emolet.config.builtin.ktransform import COMPARED, HEADS
from emolet.config.sweep import swept_system
from emolet.config.system import variant
from emolet.config.training import Degradation
from emolet.evaluation.comparisons import Comparison
from emolet.evaluation.estimates import cell_scores
from emolet.store.cells import best_on_validation

# Such as `sinc_joint`, or `sinc_joint_clicks` for a study's own change of it.
_NAME = re.compile(rf"(?P<frontend>{'|'.join(COMPARED)})_(?P<head>{'|'.join(HEADS)})(_(?P<change>[^+]+))?")
CANDIDATE = ["recipe", "head", "frontend"]


def grid_cells(comparison: Comparison) -> pd.DataFrame:
    """One row a cell of the systems with scattering heads. Scores of diverged cells are NaN."""
    rows, comparison = [], comparison.every_point
    for entry, record in comparison.records.items():
        base, recipe, _ = variant(swept_system(entry.system))
        if name := _NAME.fullmatch(base):
            settings, validation = comparison.settings(entry.system), record.get("validation", {})
            recipe = recipe or _recipe(comparison, entry.system)
            scores = cell_scores(comparison, entry.system).get(entry.seed, {})
            rows.append(
                {
                    "recipe": f"{recipe} ({name['change']})" if name["change"] else recipe,
                    "head": name["head"],
                    "frontend": name["frontend"],
                    "learning_rate": settings["training"].get("learning_rate", np.nan),
                    "system": entry.system,
                    "seed": entry.seed,
                    "accuracy": scores.get("accuracy", np.nan),
                    "validation_accuracy": validation.get("accuracy", np.nan),
                    "record": record,
                }
            )
    cells = pd.DataFrame(rows)
    # `ktransform_joint` and `ktransform_joint+lr0.005` may be one cell under two names.
    return cells.drop_duplicates([*CANDIDATE, "learning_rate", "seed"]) if rows else cells


def _recipe(comparison: Comparison, system: str) -> str:
    """A whole study may have another recipe, so a system's name need not say it."""
    if comparison.settings(system)["model"].get("floor_db", 0) is None:
        return "paper"
    if not comparison.trained_on_degraded_audio(system):
        return "clean"
    usual = Degradation().lowest_snr_db
    return "robust" if comparison.settings(system)["training"]["lowest_snr_db"] < usual else "default"


def chosen_cells(cells: pd.DataFrame) -> pd.DataFrame:
    """For each candidate and seed, the cell that did best on that seed's validation set, as in any sweep."""
    rivals = cells.groupby([*CANDIDATE, "seed"])["record"]
    return cells.loc[sorted(best_on_validation(records.to_dict()) for _, records in rivals)]


def summarise(cells: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Mean and deviation of the accuracy over the finished cells, and how many there were and diverged."""
    summary = cells.groupby(by, sort=False, dropna=False).agg(
        seeds=("accuracy", "count"),
        diverged=("accuracy", lambda scores: scores.isna().sum()),
        accuracy=("accuracy", "mean"),
        accuracy_std=("accuracy", "std"),
        validation_accuracy=("validation_accuracy", "mean"),
    )
    return summary.reset_index()
