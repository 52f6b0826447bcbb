"""Permutation importance as bars."""

import pandas as pd
from matplotlib.figure import Figure

from emolet.report.figures.style import COLOURS, WIDTH

_ROW_INCHES = 0.18


def importance_figure(drops: pd.DataFrame, most: int, title: str) -> Figure:
    """`drops` has a row for each `name` and `seed`. The largest mean `drop` comes first."""
    cells = 100 * drops.pivot(index="name", columns="seed", values="drop")
    means = cells.mean(axis=1).nlargest(most)
    figure = Figure(figsize=(WIDTH, 1 + _ROW_INCHES * len(means)))
    axes, places = figure.subplots(), range(len(means))
    axes.barh(places, means, color=COLOURS[5])
    axes.plot(cells.loc[means.index].to_numpy(), places, ".", color="black", markersize=3)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set_yticks(places, means.index)
    axes.set(xlabel="accuracy lost when permuted (points)", ylim=(len(means) - 0.4, -0.6))
    axes.grid(axis="x")
    figure.suptitle(title)
    return figure
