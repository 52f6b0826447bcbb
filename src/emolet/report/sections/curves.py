"""Training curves."""

from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from emolet.evaluation.comparisons import Comparison
from emolet.evaluation.selection import featured
from emolet.report.figures.style import legend_below, panels
from emolet.report.figures.systems import Styles, styles_of
from emolet.report.section import Plot, Section, section_each
from emolet.report.wording import item_name, marked
from emolet.store.cells import HISTORY_FILE

_CURVES = {
    "train_loss": ("training loss", 1),
    "validation_loss": ("validation loss", 1),
    "validation_uar": ("validation UAR (%)", 100),
}
_TEXT = "Means over the finished cells that reached each epoch. The test set plays no role in training."


def sections(comparisons: list[Comparison]) -> list[Section]:
    """A plot for each comparison with a system that trains over several epochs."""
    plots = {}
    for comparison, shown in featured(comparisons).items():
        styles = styles_of(comparison, shown)
        stored = {system: comparison.stored(HISTORY_FILE, system) for system in styles}
        # A model that is solved at once has one row, and no curve.
        histories = {system: rows for system, rows in stored.items() if len(rows) and rows["epoch"].max() > 1}
        if histories:
            draw = partial(_figure, comparison, histories, styles)
            caption = f"Loss and validation UAR by epoch on {comparison.title}."
            plots[comparison] = [Plot(item_name("curves", comparison), caption, draw)]
    return section_each("Training curves", _TEXT, plots)


def _figure(comparison: Comparison, histories: dict[str, pd.DataFrame], styles: Styles) -> Figure:
    figure, grid = panels(len(_CURVES), len(_CURVES), 2.5)
    lines = {}
    for axes, (column, (label, scale)) in zip(grid, _CURVES.items(), strict=True):
        for number, (system, rows) in enumerate(histories.items()):
            mean, name = scale * rows.groupby("epoch")[column].mean(), marked(comparison, system)
            marks = slice(number % len(mean), None, max(1, len(mean) // 4))
            (lines[name],) = axes.plot(mean, markevery=marks, linewidth=1, **styles[system])
        axes.set(xlabel="epoch", ylabel=label)
        axes.locator_params(axis="x", integer=True, nbins=5, steps=[1, 2, 5, 10])
    legend_below(figure, lines)
    return figure
