"""Sweeps: the validation accuracy at each value of a setting, and what each fold chose."""

from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from emolet.evaluation.comparisons import Comparison
from emolet.evaluation.sweeps import sweep_rows, swept_keys
from emolet.report.figures.style import fitted, legend_below, panels
from emolet.report.figures.systems import Styles, styles_of
from emolet.report.section import Item, Plot, Section, section_each
from emolet.report.table import Table
from emolet.report.wording import DAGGER, item_name, marked, percent, true_minus
from emolet.store.cells import FINISHED

_TEXT = (
    "A swept system was trained with several values of its settings. Each fold kept the values with the best "
    "accuracy on its own validation set, and all other tables show only those cells."
)
# With more systems, the single folds would hide the means.
_MOST_WITH_FOLDS = 3


def sections(comparisons: list[Comparison]) -> list[Section]:
    """A plot and a table for each comparison with a swept system."""
    items: dict[Comparison, list[Item]] = {}
    for comparison in comparisons:
        if len(rows := sweep_rows(comparison)):
            items[comparison] = [*_plots(comparison, rows), _table(comparison, rows)]
    return section_each("Sweeps", _TEXT, items)


def _table(comparison: Comparison, rows: pd.DataFrame) -> Table:
    keys, lines = _keys(comparison, list(rows["system"].unique())), []
    choosers = "Chosen in folds" if rows["seed"].max() < comparison.folds > 1 else "Chosen with seeds"
    for system, own in rows.groupby("system", sort=False):
        for _, cells in _by_value(own, keys).groupby("point", sort=False):
            lost = (cells["status"] != FINISHED).sum()
            accuracy = percent(cells["validation_accuracy"].astype(float).mean()) or "none"
            lines.append(
                {
                    "System": comparison.name(str(system)),
                    **{key: _shown(cells[key].iloc[0]) for key in keys},
                    "Validation accuracy": accuracy + (f" {DAGGER}{lost}/{len(cells)}" if lost else ""),
                    choosers: ", ".join(map(str, sorted(cells["seed"][cells["chosen"]]))) or "none",
                }
            )
    notes = ["Validation accuracies are means over all folds, but each fold chooses by its own."]
    if (rows["status"] != FINISHED).any():
        notes.append(f"{DAGGER} So many of the cells diverged. They are in no mean, and are never chosen.")
    caption = f"The settings that were tried on {comparison.title}, with their validation accuracy in %."
    name = item_name("sweep", comparison)
    return Table(name, caption, comparison.with_identity(rows), pd.DataFrame(lines), notes)


def _plots(comparison: Comparison, rows: pd.DataFrame) -> list[Plot]:
    rows = rows[rows["status"] == FINISHED]
    swept = list(rows["system"].unique())
    if not (styles := styles_of(comparison, swept)):
        return []
    notes = ["A line joins the means over folds."]
    if any(len(swept_keys(comparison, system)) > 1 for system in styles):
        notes = ["A line joins the means over folds and over the other swept settings."]
    if len(styles) <= _MOST_WITH_FOLDS:
        notes.append("Faint marks are single cells.")
    if len(styles) < len(swept):
        notes.append(f"The figure has room for {len(styles)} of {len(swept)} systems. The table has all.")
    caption = f"Validation accuracy against each swept setting on {comparison.title}."
    draw = partial(_figure, comparison, rows[rows["system"].isin(styles)], styles)
    return [Plot(item_name("sweep", comparison), caption, draw, notes)]


def _figure(comparison: Comparison, rows: pd.DataFrame, styles: Styles) -> Figure:
    keys, lines = _keys(comparison, list(styles)), {}
    figure, grid = panels(len(keys), 3, 2.3 + 0.04 * len(styles), sharey=True)
    for axes, key in zip(grid, keys, strict=True):
        tried = _by_value(rows.dropna(subset=key), [key])
        # Evenly spaced, since a grid may be linear, logarithmic or no numbers at all.
        places, values = pd.factorize(tried[key])
        for number, (system, style) in enumerate(styles.items()):
            own = (tried["system"] == system).to_numpy()
            if own.any():
                shifted = places[own] + 0.04 * (number - (len(styles) - 1) / 2) * (len(styles) <= 5)
                accuracy = 100 * tried["validation_accuracy"][own].astype(float)
                (lines[marked(comparison, system)],) = axes.plot(accuracy.groupby(shifted).mean(), **style)
                if len(styles) <= _MOST_WITH_FOLDS:
                    axes.scatter(shifted, accuracy, 9, style["color"], marker=style["marker"], alpha=0.3)
        labels = [fitted(_shown(value), 20) for value in values]
        is_crowded = len(labels) * max(map(len, labels)) > 90 / min(len(keys), 3)
        axes.set_xticks(range(len(labels)), labels, rotation=90 if is_crowded else 0)
        axes.set(xlabel=key, xlim=(-0.4, len(labels) - 0.6))
        axes.locator_params(axis="y", nbins=6, steps=[1, 2, 5, 10])
        axes.grid(axis="y")
        if axes.get_position().x0 == grid[0].get_position().x0:
            axes.set_ylabel("validation accuracy (%)")
    legend_below(figure, lines)
    return figure


def _keys(comparison: Comparison, systems: list[str]) -> list[str]:
    return list(dict.fromkeys(key for system in systems for key in swept_keys(comparison, system)))


def _by_value(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Numbers in rising order, and after them all other values as they came."""
    return rows.sort_values(keys, key=partial(pd.to_numeric, errors="coerce"), kind="stable")


def _shown(value: object) -> str:
    if not isinstance(value, str):
        return ""  # Another system is swept over this setting.
    return true_minus(value[0]) + value[1:] if value[1:2].isdigit() else value
