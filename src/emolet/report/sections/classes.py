"""Scores by class (Table 1) and confusion matrices."""

from collections.abc import Mapping, Sequence
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from emolet.evaluation.classes import class_scores, cohen_kappa, confusion
from emolet.evaluation.comparisons import Comparison
from emolet.evaluation.selection import drawn, featured, ranked, reference
from emolet.report.caveats import caveats
from emolet.report.figures.style import WIDTH, panels
from emolet.report.section import Item, Plot, Section
from emolet.report.table import Table
from emolet.report.wording import item_name, marked, percent

_MOST_MATRICES = 9
_TEXT = "Table 1 shows the reference system. Its CSV file has every system."
_SCORES = {"precision": "Precision", "recall": "Recall", "f1": "F1"}
_MOST_NUMBERED_CLASSES = 12


def sections(comparisons: list[Comparison]) -> list[Section]:
    """Table 1 and the confusion matrices of each comparison that has systems in Table 3."""
    items: list[Item] = []
    for comparison, shown in featured(comparisons).items():
        if systems := drawn(comparison, shown, _MOST_MATRICES):
            name, base = item_name("table1", comparison), reference(comparison)
            items.append(class_table(name, comparison, base, ranked(comparison), "Table 1."))
            items.append(confusion_plot(item_name("confusion", comparison), comparison, systems))
    return [Section("Classes (Table 1)", _TEXT, items)] if items else []


def class_table(
    name: str, comparison: Comparison, system: str, others: Sequence[str] = (), title: str = ""
) -> Table:
    """The table of `system`, whose CSV file also has `others`. Each needs a finished cell."""
    rows = pd.concat([_class_rows(comparison, one) for one in dict.fromkeys([system, *others])])
    if any(map(comparison.adapted, comparison.systems)):
        rows["adapted"] = rows["system"].map(comparison.adapted)
    own = rows[rows["system"] == system]
    scores = own.set_index("label")[list(_SCORES)]
    averages = {
        "Macro average": scores.mean(),
        "Weighted average": np.average(scores, axis=0, weights=own["support"]),
    }
    total = f"{own['support'].sum():,}"
    by_class = zip(own["label"], scores.to_numpy(), own["support"], strict=True)
    lines = [
        *([label, *map(percent, row), f"{support:,}"] for label, row, support in by_class),
        *([label, *map(percent, row), total] for label, row in averages.items()),
        ["Accuracy", "", "", percent(own["accuracy"].iloc[0]), total],
        ["Cohen's kappa", "", "", f"{own['kappa'].iloc[0]:.3f}", total],
    ]
    caption = f"{title} Scores of {marked(comparison, system)} by class on {comparison.title}, in %.".strip()
    shown = pd.DataFrame(lines, columns=["Class", *_SCORES.values(), "Support"])
    return Table(name, caption, rows, shown, caveats(comparison, [system]))


def confusion_plot(name: str, comparison: Comparison, systems: Sequence[str]) -> Plot:
    """One matrix for each of these systems, which need a finished cell each."""
    counts = {marked(comparison, system): _counts_of(comparison, system) for system in systems}
    caption = f"Confusions on {comparison.title}, in % of each true class."
    return Plot(name, caption, lambda: _confusion_figure(counts, comparison.title))


def _counts_of(comparison: Comparison, system: str) -> pd.DataFrame:
    tested = comparison.predictions_of(system)
    return confusion(tested["label"], tested["predicted"])


def _class_rows(comparison: Comparison, system: str) -> pd.DataFrame:
    counts = _counts_of(comparison, system)
    scores = class_scores(counts).rename_axis("label").reset_index()
    overall = {"accuracy": np.trace(counts) / scores["support"].sum(), "kappa": cohen_kappa(counts)}
    return pd.DataFrame({**comparison.identity, "system": system, **scores, **overall})


def _confusion_figure(counts: Mapping[str, pd.DataFrame], heading: str) -> Figure:
    """A panel for each title, from counts with a row a true class. It shows percent of each row."""
    classes = max(map(len, counts.values()))
    columns = min(len(counts), 3 if classes <= 8 else 2 if classes <= _MOST_NUMBERED_CLASSES else 1)
    height = min(WIDTH / columns, 1.8 + 0.25 * classes) + 0.1
    figure, grid = panels(len(counts), columns, height, heading)
    for axes, (title, matrix) in zip(grid, counts.items(), strict=True):
        shares = 100 * matrix.to_numpy() / np.maximum(matrix.to_numpy().sum(1, keepdims=True), 1)
        image = axes.imshow(shares, "Blues", vmin=0, vmax=100, aspect="auto", interpolation="none")
        size = min(7, 300 / classes)
        axes.set_xticks(range(matrix.shape[1]), matrix.columns, rotation=90, size=size)
        axes.set_yticks(range(len(matrix)), matrix.index, size=size)
        axes.set_title(fill(title, 80 // columns))
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        if classes > _MOST_NUMBERED_CLASSES:
            figure.colorbar(image)
            continue
        for row, column in np.argwhere(shares >= 0.5):
            share = shares[row, column]
            colour = "white" if share > 62 else "black"
            text = axes.text(int(column), int(row), f"{share:.0f}", size=7, color=colour)
            text.set(ha="center", va="center", in_layout=False)
    figure.supxlabel("predicted class (% of the true class)")
    figure.supylabel("true class")
    return figure
