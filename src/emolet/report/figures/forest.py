"""Forest plots: named estimates with their intervals."""

from collections.abc import Mapping
from textwrap import fill

import numpy as np
from matplotlib.figure import Figure

from emolet.evaluation.bootstrap import BETTER, CANNOT_TELL, WORSE, Interval, verdict
from emolet.report.figures.style import COLOURS, GREY, WIDTH

_VERDICTS = {BETTER: (COLOURS[0], ">"), WORSE: (COLOURS[1], "<"), CANNOT_TELL: (GREY, "o")}
_ROW_INCHES = 0.19


def forest_figure(
    panels: Mapping[str, Mapping[str, Interval]], label: str, heading: str = "", *, differences: bool = True
) -> Figure:
    """Panels side by side under their titles, with a row a name. Fractions are drawn in percent.

    `differences` get a line at zero, and their verdicts as colours and shapes.
    """
    names = list(dict.fromkeys(name for rows in panels.values() for name in rows))
    figure = Figure(figsize=(WIDTH, 1.35 + _ROW_INCHES * len(names)))
    grid = figure.subplots(1, len(panels), sharex=True, squeeze=False)[0]
    handles = {}
    for axes, (title, rows) in zip(grid, panels.items(), strict=True):
        kinds = _VERDICTS if differences else {"": (COLOURS[0], "o")}
        for kind, (colour, marker) in kinds.items():
            chosen = {name: row for name, row in rows.items() if not differences or verdict(row) == kind}
            if chosen:
                places = [names.index(name) for name in chosen]
                value, low, high = 100 * np.array(list(chosen.values()), dtype=float).T
                axes.hlines(places, low, high, color=colour)
                (handles[kind],) = axes.plot(value, places, marker, color=colour)
        if differences:
            axes.axvline(0, color="black", linewidth=0.8, zorder=1)
        axes.hlines(range(len(names)), 0, 1, "#eeeeee", transform=axes.get_yaxis_transform(), zorder=0)
        axes.set(yticks=[], ylim=(len(names) - 0.4, -0.6), title=fill(title, 64 // len(panels)))
        axes.spines["left"].set_visible(False)
        axes.grid(axis="x")
        axes.locator_params(axis="x", nbins=6, steps=[1, 2, 5, 10])
        axes.set_xlabel(fill(label, 64 // len(panels)))
    grid[0].set_yticks(range(len(names)), names)
    grid[0].tick_params(axis="y", length=0)
    if differences and handles:
        figure.legend(handles.values(), handles, loc="outside lower right", ncols=3)
    figure.suptitle(heading)
    return figure
