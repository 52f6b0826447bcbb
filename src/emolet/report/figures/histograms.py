"""Histograms of real and generated clips."""

from collections.abc import Mapping
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from emolet.report.figures.style import COLOURS, legend_below, panels

_STYLES: dict[str, dict[str, Any]] = {
    "real": {"color": COLOURS[5], "fill": True},
    "generated": {"color": COLOURS[1], "linewidth": 1.3},
}


def histogram_figure(features: Mapping[str, pd.DataFrame], title: str) -> Figure:
    """A panel for each feature, from rows with `source`, and `counts` in equal bins from `low` to `high`."""
    figure, grid = panels(len(features), 3, 1.9)
    handles = {}
    for axes, (name, rows) in zip(grid, features.items(), strict=True):
        for source, counts, low, high in rows[["source", "counts", "low", "high"]].itertuples(index=False):
            edges = np.linspace(low, high, len(counts) + 1)
            handles[source] = axes.stairs(100 * counts / counts.sum(), edges, **_STYLES[source])
        axes.set_xlabel(fill(name, 24))
    figure.supylabel("% of clips")
    figure.suptitle(title)
    legend_below(figure, handles)
    return figure
