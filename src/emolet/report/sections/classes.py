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
from emolet.report.figures.style import WIDTH, fitted, panels
from emolet.report.section import Item, Plot, Section, section_each
from emolet.report.table import Table
from emolet.report.wording import item_name, marked, percent

_MOST_MATRICES = 9
_TEXT = "A row of a confusion matrix shows what the clips of one class were taken for."
_SCORES = {"precision": "Precision", "recall": "Recall", "f1": "F1"}
_MOST_NUMBERED_CLASSES = 12


def sections(comparisons: list[Comparison]) -> list[Section]:
    """Table 1 and the confusion matrices of each comparison that has systems in Table 3."""
    items: dict[Comparison, list[Item]] = {}
    for comparison, shown in featured(comparisons).items():
        if systems := drawn(comparison, shown, _MOST_MATRICES):
            name, base = item_name("table1", comparison), reference(comparison)
            items[comparison] = [
                confusion_plot(item_name("confusion", comparison), comparison, systems),
                class_table(name, comparison, base, ranked(comparison)),
            ]
    return section_each("By class", _TEXT, items)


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
    notes = ["The CSV file has every system."] if len(others) > 1 else []
    return Table(name, caption, rows, shown, notes + caveats(comparison, [system]))


def confusion_plot(name: str, comparison: Comparison, systems: Sequence[str]) -> Plot:
    """One matrix for each of these systems, which need a finished cell each."""
    counts = {marked(comparison, system): _counts_of(comparison, system) for system in systems}
    shares = {title: 100 * one.div(one.sum(axis=1).clip(lower=1), axis=0) for title, one in counts.items()}
    caption = f"Confusion matrices on {comparison.title}, in % of each true class."
    is_small = max(map(len, shares.values())) <= _MOST_NUMBERED_CLASSES
    tables = [_confusion_table(name, *pair) for pair in shares.items()] if is_small else []
    return Plot(name, caption, lambda: _confusion_figure(shares), as_tables=tables)


def _confusion_table(name: str, title: str, shares: pd.DataFrame) -> Table:
    shown = shares.map(lambda share: f"{share:.0f}" if share >= 0.5 else "")
    shown = shown.rename_axis("true ↓ predicted →").reset_index(allow_duplicates=True)
    return Table(name, title, shares, shown, own_files=False, shaded_from=1)


def _counts_of(comparison: Comparison, system: str) -> pd.DataFrame:
    tested = comparison.predictions_of(system)
    return confusion(tested["label"], tested["predicted"])


def _class_rows(comparison: Comparison, system: str) -> pd.DataFrame:
    counts = _counts_of(comparison, system)
    scores = class_scores(counts).rename_axis("label").reset_index()
    overall = {"accuracy": np.trace(counts) / scores["support"].sum(), "kappa": cohen_kappa(counts)}
    return pd.DataFrame({**comparison.identity, "system": system, **scores, **overall})


def _confusion_figure(matrices: Mapping[str, pd.DataFrame]) -> Figure:
    """A panel for each title, from percentages with a row a true class."""
    classes = max(map(len, matrices.values()))
    columns = min(len(matrices), 3 if classes <= 8 else 2 if classes <= _MOST_NUMBERED_CLASSES else 1)
    height = min(0.8 * WIDTH / columns, 1.6 + 0.25 * classes) + 0.1
    figure, grid = panels(len(matrices), columns, height)
    is_alike = all(one.index.equals(next(iter(matrices.values())).index) for one in matrices.values())
    across = grid[0].get_gridspec().ncols  # type: ignore[union-attr]
    for number, (axes, (title, matrix)) in enumerate(zip(grid, matrices.items(), strict=True)):
        shares, names = matrix.to_numpy(), [fitted(name, 20) for name in matrix.index]
        image = axes.imshow(shares, "Blues", vmin=0, vmax=100, aspect="auto", interpolation="none")
        size = min(7, 300 / classes)
        # Inner panels share the names of the outer ones.
        has_below, has_left = is_alike and number + across < len(grid), is_alike and number % across
        axes.set_xticks(*(([], []) if has_below else (range(len(names)), names)), rotation=90, size=size)
        axes.set_yticks(*(([], []) if has_left else (range(len(names)), names)), size=size)
        axes.set_title(fill(fitted(title), 72 // columns))
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        if classes > _MOST_NUMBERED_CLASSES:
            continue
        for row, column in np.argwhere(shares >= 0.5):
            share = shares[row, column]
            colour = "white" if share > 62 else "black"
            text = axes.text(int(column), int(row), f"{share:.0f}", size=7, color=colour)
            text.set(ha="center", va="center", in_layout=False)
    figure.colorbar(
        image, ax=grid, label="share of the true class (%)", aspect=12 * figure.get_figheight() / 2, pad=0.02
    )
    figure.supxlabel("predicted class")
    figure.supylabel("true class")
    return figure
