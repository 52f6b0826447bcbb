"""The K-transform's kernels as ellipses in time and frequency, and what its presets make of a signal."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from emolet.report.figures.style import COLOURS, GREY, legend_below, panels

# Kernels at the limit are stored in float32, and must not pass for super-resolution.
UNDER_THE_LIMIT = 0.999
_MOST_KERNELS = 16
_MOST_SHARP_KERNELS = 4
_DEVIATIONS = 2
_AREAS = (0.2, 0.5, 1, 2, 5)


def outline(kernel: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Milliseconds and Hz of the contour at two deviations."""
    angles, correlation = np.linspace(0, 2 * np.pi, 65), kernel["correlation"]
    rise = correlation * np.cos(angles) + np.sqrt(1 - correlation**2) * np.sin(angles)
    return (
        kernel["offset_ms"] + _DEVIATIONS * kernel["sigma_t_ms"] * np.cos(angles),
        kernel["frequency"] + _DEVIATIONS * kernel["sigma_f_hz"] * rise,
    )


def kernel_figure(values: pd.DataFrame) -> Figure:
    """`values` has the rows of one cell's frontend.csv."""
    figure, grid = panels(3, 3, 3.6, sharey=True)
    grid[1].sharex(grid[0])
    stages = {stage: values[values["stage"] == stage] for stage in ("before", "after")}
    before, after = stages.values()
    # Even steps through the bands would miss the few that crossed the limit.
    sharp = after[after["area"] < UNDER_THE_LIMIT].nsmallest(_MOST_SHARP_KERNELS, "area")
    bands = {*after["band"][:: -(-len(after) // _MOST_KERNELS)], *sharp["band"]}
    for axes, (stage, kernels) in zip(grid, stages.items(), strict=False):
        for _, kernel in kernels[kernels["band"].isin(bands)].iterrows():
            if kernel["area"] < UNDER_THE_LIMIT:
                axes.fill(*outline(kernel), facecolor=(COLOURS[1], 0.45), edgecolor=COLOURS[1], zorder=3)
            else:
                axes.plot(*outline(kernel), color=COLOURS[0], linewidth=1)
        under = (kernels["area"] < UNDER_THE_LIMIT).sum()
        axes.set(title=f"{stage} learning\n{under} of {len(kernels)} under the limit", xlabel="time (ms)")
    (start,) = grid[2].plot(before["area"], before["frequency"], color=GREY, linewidth=1)
    colours = np.where(after["area"] < UNDER_THE_LIMIT, COLOURS[1], COLOURS[0])
    grid[2].scatter(after["area"], after["frequency"], s=9, c=colours, zorder=3)
    limit = grid[2].axvline(1, color="black", linestyle="--", linewidth=1)
    grid[2].set(title="all bands\nafter learning", xlabel="area (1 at the limit)", xscale="log")
    grid[2].set_xticks(_AREAS, [f"{area:g}" for area in _AREAS])
    grid[2].minorticks_off()
    grid[0].set_ylabel("frequency (Hz)")
    legend = {
        "free of interference": Line2D([], [], color=COLOURS[0]),
        "super-resolution": Patch(facecolor=(COLOURS[1], 0.45), edgecolor=COLOURS[1]),
        "area before": start,
        "Heisenberg limit": limit,
    }
    legend_below(figure, legend)
    return figure


def preset_figure(presets: pd.DataFrame) -> Figure:
    """`presets` has the rows of the measure of that name."""
    figure, grid = panels(len(presets), 3, 1.9, sharex=True, sharey=True)
    for axes, (_, preset) in zip(grid, presets.iterrows(), strict=True):
        decibels = np.stack(preset["decibels"])
        times = np.linspace(0, 1000 * preset["seconds"], decibels.shape[1], endpoint=False)
        mesh = axes.pcolormesh(times, preset["frequencies"], decibels, cmap="magma", rasterized=True)
        axes.set_title(preset["preset"])
    figure.supxlabel("time (ms)")
    figure.supylabel("frequency (Hz)")
    figure.colorbar(mesh, ax=grid, label="K below its peak (dB)", aspect=35, pad=0.02)
    return figure
