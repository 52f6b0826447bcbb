"""Columns of one system's histories over epochs."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from emolet.report.figures.style import line_style, panels


def epoch_figure(history: pd.DataFrame, curves: Mapping[str, Mapping[str, str]], title: str) -> Figure:
    """A panel for each key of `curves`, which maps its columns to their labels. Cells differ in `seed`."""
    figure, grid = panels(len(curves), len(curves), 2.5)
    for axes, (panel, columns) in zip(grid, curves.items(), strict=True):
        for number, (column, label) in enumerate(columns.items()):
            cells, style = history.pivot(index="epoch", columns="seed", values=column), line_style(number)
            axes.plot(cells, color=style["color"], linewidth=0.5, alpha=0.35)
            axes.plot(cells.mean(axis=1), label=label, markevery=max(1, len(cells) // 8), **style)
        axes.set(xlabel="epoch", ylabel=panel)
        axes.locator_params(axis="x", integer=True)
        if len(columns) > 1:
            axes.legend()
    figure.suptitle(title)
    return figure
