"""Confusion matrices."""

from collections.abc import Mapping
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from emolet.report.figures.style import WIDTH, panels

_MOST_NUMBERED_CLASSES = 12


def confusion_figure(counts: Mapping[str, pd.DataFrame]) -> Figure:
    """A panel for each title, from counts with a row a true class. It shows percent of each row."""
    classes = max(map(len, counts.values()))
    columns = min(len(counts), 3 if classes <= 8 else 2 if classes <= _MOST_NUMBERED_CLASSES else 1)
    height = min(WIDTH / columns, 1.8 + 0.25 * classes) + 0.1
    figure, grid = panels(len(counts), columns, height)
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
            axes.text(
                int(column),
                int(row),
                f"{share:.0f}",
                ha="center",
                va="center",
                size=7,
                color=colour,
                in_layout=False,
            )
    figure.supxlabel("predicted class (% of the true class)")
    figure.supylabel("true class")
    return figure
