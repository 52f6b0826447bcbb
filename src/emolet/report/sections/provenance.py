"""Where the cells came from, and every setting of their systems."""

import pandas as pd

from emolet.evaluation.comparisons import Comparison, stacked
from emolet.report.section import STUDY, Section
from emolet.report.table import Table
from emolet.report.wording import counted
from emolet.store.cells import DIVERGED, flat_settings

_ORIGIN = {
    "emolet": "Version",
    "commit": "Commit",
    "hardware": "Hardware",
    "python": "Python",
    "torch": "PyTorch",
}
_SETTINGS = {
    "frontend.kind": "Front-end",
    "frontend.bands": "Bands",
    "model.kind": "Model",
    "training.epochs": "Epochs",
    "training.learning_rate": "Learning rate",
}


def sections(comparisons: list[Comparison]) -> list[Section]:
    """One table of code and hardware, and one of settings."""
    titles = {(comparison.dataset, comparison.protocol): comparison.title for comparison in comparisons}
    origins, settings = stacked(comparisons, _origins), stacked(comparisons, _settings)

    def shown(rows: pd.DataFrame, headings: dict[str, str]) -> pd.DataFrame:
        texts = rows.reindex(columns=list(headings)).astype(object).fillna("").map(str)
        texts.insert(0, "Dataset", rows.set_index(["dataset", "protocol"]).index.map(titles))
        return texts.rename(columns=headings)

    machines = shown(origins, {"cells": "Cells", "diverged": "Diverged", **_ORIGIN, "last": "Last finished"})
    names = [comparison.name(system) for comparison in comparisons for system in comparison.systems]
    main = shown(
        settings.assign(system=names, **{"frontend.kind": _frontends(settings)}),
        {"system": "System", **_SETTINGS},
    )
    tables = [
        Table("provenance", "The code and the machines that trained the cells.", origins, machines),
        Table("settings", "The main settings of each system. The CSV file has all of them.", settings, main),
    ]
    cells, diverged = origins[["cells", "diverged"]].sum()
    text = f"This report rests on {counted(cells, 'cell')}, of which {diverged} diverged."
    return [Section("", text, tables, STUDY)]


def _origins(comparison: Comparison) -> pd.DataFrame:
    cells = []
    for record in (trial.record for trial in comparison.trials):
        origin = record.get("provenance", {})
        origin = origin | origin.get("packages", {})
        cells.append(
            {key: origin.get(key) or "unknown" for key in _ORIGIN}
            | {"diverged": record["status"] == DIVERGED, "finished": origin.get("finished", "")[:10]}
        )
    alike = pd.DataFrame(cells).groupby(list(_ORIGIN), as_index=False)
    return alike.agg(cells=("diverged", "size"), diverged=("diverged", "sum"), last=("finished", "max"))


def _frontends(settings: pd.DataFrame) -> pd.Series:
    """A fixed Morlet bank is of the kind `lmorlet`, and must not pass for the learnable one."""
    kinds = settings.reindex(columns=["frontend.kind"])["frontend.kind"]
    fixed = settings.reindex(columns=["frontend.learnable"])["frontend.learnable"] == "False"
    return kinds.mask(fixed, kinds.astype(str) + " (fixed)")


def _settings(comparison: Comparison) -> pd.DataFrame:
    """A swept setting has all its values."""
    rows: dict[str, dict[str, dict[str, None]]] = {system: {} for system in comparison.systems}
    for trial in comparison.trials:
        for key, value in (
            {"system": trial.system} | flat_settings(trial.record.get("settings", {}))
        ).items():
            rows[trial.system].setdefault(key, {})[str(value)] = None
    return pd.DataFrame({key: " or ".join(values) for key, values in row.items()} for row in rows.values())
