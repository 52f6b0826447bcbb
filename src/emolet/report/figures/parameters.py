"""A front-end's parameters, band by band, before and after training."""

import re

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from emolet.report.figures.style import COLOURS, frequency_ticks, legend_below, panels

ORDER_WEIGHT = re.compile(r"weight_\d+")


def parameter_title(column: str) -> str:
    return column.replace("_ms", " (ms)").replace("_hz", " (Hz)").replace("_", " ")


def parameter_figure(values: pd.DataFrame, title: str) -> Figure:
    """`values` has the rows of frontend.csv for several cells, with their `seed`."""
    before, after = (
        values[values["stage"] == stage].set_index(["band", "seed"]).drop(columns="stage")
        for stage in ("before", "after")
    )
    centres = before["frequency"].groupby("band").mean().to_numpy()
    weights = [name for name in before if ORDER_WEIGHT.fullmatch(name)]
    curves = {
        parameter_title(name): (before[name], after[name])
        for name in before.columns.drop([*weights, "frequency"])
    }
    # On a scale of frequency, the two grids would lie on top of each other.
    shift = 100 * (after["frequency"] / before["frequency"].where(before["frequency"] > 0) - 1)
    curves = {"shift of the centre (%)": (0 * shift, shift)} | curves
    maps = {"before": before, "after": after} if len(weights) > 1 else {}

    figure, grid = panels(len(curves) + len(maps), 3, 1.75)
    for axes, (name, (old, new)) in zip(grid, curves.items(), strict=False):
        cells = axes.plot(new.unstack().to_numpy(), color=COLOURS[5], linewidth=0.6)
        (mean,) = axes.plot(new.groupby("band").mean().to_numpy(), color=COLOURS[0])
        (start,) = axes.plot(old.groupby("band").mean().to_numpy(), "--", color="black", linewidth=1)
        axes.set_title(name)
        axes.yaxis.set_major_formatter("{x:.3g}")
    if maps:
        shares = {stage: rows[weights].groupby("band").mean().to_numpy().T for stage, rows in maps.items()}
        _draw_weights(figure, grid[len(curves) :], shares)
    for axes in grid:
        frequency_ticks(axes.xaxis, centres, 4)
    for axes in grid[-3:]:
        axes.set_xlabel("centre before training (Hz)")
    figure.suptitle(title)
    legend_below(figure, {"before: mean": start, "after: mean": mean, "after: each cell": cells[0]})
    return figure


def _draw_weights(figure: Figure, grid: list[Axes], shares: dict[str, np.ndarray]) -> None:
    top = max(values.max() for values in shares.values())
    for axes, (stage, values) in zip(grid, shares.items(), strict=True):
        extent = (-0.5, values.shape[1] - 0.5, 0.5, len(values) + 0.5)
        image = axes.imshow(
            values, aspect="auto", origin="lower", extent=extent, vmin=0, vmax=top, interpolation="none"
        )
        axes.set(title=f"order weights {stage}", ylabel="order")
        axes.locator_params(axis="y", integer=True)
    figure.colorbar(image, ax=grid[-1])
