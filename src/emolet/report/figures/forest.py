"""Forest plots: systems' estimates with their intervals."""

from collections.abc import Mapping
from textwrap import fill

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from emolet.evaluation.bootstrap import CANNOT_TELL, Interval, verdict
from emolet.evaluation.comparisons import Comparison
from emolet.report.figures.style import GREY, WIDTH, fitted, legend_below
from emolet.report.figures.systems import style_of
from emolet.report.wording import marked

_ROW_INCHES = 0.19


def forest_figure(
    comparison: Comparison, panels: Mapping[str, Mapping[str, Interval]], *, differences: bool = True
) -> Figure:
    """Panels side by side above their axis labels, with a row a system. Fractions are drawn in percent.

    `differences` get a line at zero, and a hollow marker where the verdict is `cannot tell`.
    """
    systems = list(dict.fromkeys(system for rows in panels.values() for system in rows))
    figure = Figure(figsize=(WIDTH, 0.7 + 0.3 * differences + _ROW_INCHES * len(systems)))
    grid = figure.subplots(1, len(panels), sharex=True, squeeze=False)[0]
    for axes, (label, rows) in zip(grid, panels.items(), strict=True):
        for system, found in rows.items():
            style, place = style_of(comparison, system), systems.index(system)
            face = "white" if differences and verdict(found) == CANNOT_TELL else style["color"]
            axes.plot([100 * found.low, 100 * found.high], [place, place], color=style["color"])
            axes.plot(100 * found.value, place, markerfacecolor=face, markersize=5.5, **style)
        if differences:
            axes.axvline(0, color="black", linewidth=0.8, zorder=1)
        axes.hlines(range(len(systems)), 0, 1, "#eeeeee", transform=axes.get_yaxis_transform(), zorder=0)
        axes.set(yticks=[], ylim=(len(systems) - 0.4, -0.6), xlabel=fill(label, 72 // len(panels)))
        axes.spines["left"].set_visible(False)
        axes.grid(axis="x")
        axes.locator_params(axis="x", nbins=6, steps=[1, 2, 5, 10])
    grid[0].set_yticks(range(len(systems)), [fitted(marked(comparison, system)) for system in systems])
    grid[0].tick_params(axis="y", length=0)
    if differences:
        faces = {"the interval excludes zero": GREY, "cannot tell": "white"}
        marks = {name: Line2D([], [], color=GREY, marker="o", mfc=face) for name, face in faces.items()}
        legend_below(figure, marks)
    return figure
