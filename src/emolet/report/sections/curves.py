"""Training curves."""

import pandas as pd
from matplotlib.figure import Figure

from emolet.evaluation.comparisons import Contest
from emolet.evaluation.selection import featured
from emolet.report.figures.style import legend_below, panels
from emolet.report.looks import Looks, looks_of
from emolet.report.section import Plot, Section
from emolet.report.wording import contest_title, item_name, marked
from emolet.store.cells import HISTORY_FILE

_CURVES = {
    "train_loss": ("training loss", 1),
    "validation_loss": ("validation loss", 1),
    "validation_uar": ("validation UAR (%)", 100),
}
_TEXT = "Means over the finished cells that reached each epoch. The test part plays no role in training."


def sections(contests: list[Contest]) -> list[Section]:
    plots = []
    for contest, shown in featured(contests).items():
        looks = looks_of(contest, shown)
        stored = {system: contest.stored(HISTORY_FILE, system) for system in looks}
        # A model that is solved at once has one row, and no curve.
        histories = {system: rows for system, rows in stored.items() if len(rows) and rows["epoch"].max() > 1}
        if histories:
            plots.append(_plot(contest, histories, looks))
    return [Section("Training curves", _TEXT, plots)] if plots else []


def _plot(contest: Contest, histories: dict[str, pd.DataFrame], looks: Looks) -> Plot:
    def draw() -> Figure:
        figure, grid = panels(len(_CURVES), len(_CURVES), 2.5)
        lines = {}
        for axes, (column, (label, scale)) in zip(grid, _CURVES.items(), strict=True):
            for number, (system, rows) in enumerate(histories.items()):
                mean = scale * rows.groupby("epoch")[column].mean()
                marks = slice(number % len(mean), None, max(1, len(mean) // 4))
                (lines[marked(contest, system)],) = axes.plot(
                    mean, markevery=marks, linewidth=1, **looks[system]
                )
            axes.set(xlabel="epoch", title=label)
            axes.locator_params(axis="x", integer=True, nbins=5)
        figure.suptitle(contest_title(contest))
        legend_below(figure, lines)
        return figure

    return Plot(item_name("curves", contest), f"Training on {contest_title(contest)}.", draw)
