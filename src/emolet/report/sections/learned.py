"""How far training moved each front-end's parameters, band by band."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from emolet.config.builtin.ablations import ABLATIONS
from emolet.evaluation.comparisons import Comparison
from emolet.evaluation.selection import drawn, featured
from emolet.report.caveats import caveats
from emolet.report.figures.style import COLOURS, frequency_ticks, legend_below, panels
from emolet.report.section import Item, Plot, Section, section_each
from emolet.report.table import Table
from emolet.report.wording import item_name, marked

_MOST_FIGURES = 3
_TEXT = (
    "Front-end parameters before and after training. A frozen parameter stays at 0. The threshold belongs to "
    "LAHT, which also learns under a fixed front-end."
)
_ORDER_WEIGHT = re.compile(r"weight_\d+")


def sections(comparisons: list[Comparison]) -> list[Section]:
    """A table for each comparison, and plots of the front-ends that moved."""
    items: dict[Comparison, list[Item]] = {comparison: [] for comparison in comparisons}
    pictured = []
    for comparison, shown in featured(comparisons).items():
        systems = [system for system in comparison.systems if system in shown or system in ABLATIONS]
        stored = {system: comparison.frontend_parameters(system) for system in systems}
        rows = pd.DataFrame(row for system, values in stored.items() for row in _movements(system, values))
        if not len(rows):
            continue
        moved = set(rows["system"][(rows["mean_change"] > 0) & (rows["parameter"] != "threshold")])
        for system in drawn(comparison, [system for system in shown if system in moved], _MOST_FIGURES):
            # Under a second protocol or model, the same front-end would learn much the same.
            if (key := (comparison.dataset, comparison.settings(system)["frontend"])) not in pictured:
                pictured.append(key)
                items[comparison].append(_plot(comparison, system, stored[system]))
        items[comparison].append(_table(comparison, rows))
    return section_each("Learned front-ends", _TEXT, items)


def _movements(system: str, values: pd.DataFrame) -> Iterator[dict[str, Any]]:
    if not len(values):
        return
    before, after = (values[values["stage"] == stage] for stage in ("before", "after"))
    groups: dict[str, list[str]] = {}
    for column in values.columns.drop(["stage", "band", "seed"]):
        groups.setdefault("order_weights" if _ORDER_WEIGHT.fullmatch(column) else column, []).append(column)
    for parameter, columns in groups.items():
        old, new = before[columns].to_numpy(float), after[columns].to_numpy(float)
        change = np.abs(new - old)
        from_zero = np.nan if change.any() else 0.0
        yield {
            "system": system,
            "parameter": parameter,
            "mean_before": old.mean(),
            "mean_after": new.mean(),
            "mean_change": change.mean(),
            "mean_relative_change": np.mean(change / np.abs(old)) if old.all() else from_zero,
        }


def _table(comparison: Comparison, rows: pd.DataFrame) -> Table:
    texts = [
        f"{change:.2g}" if np.isnan(relative) else f"{relative:.1%}"
        for change, relative in rows[["mean_change", "mean_relative_change"]].to_numpy()
    ]
    shown = rows.assign(text=texts).pivot(index="system", columns="parameter", values="text")
    shown = shown.loc[rows["system"].unique(), rows["parameter"].unique()].fillna("")
    shown = shown.rename(index=lambda system: marked(comparison, system), columns=_parameter_title)
    caption = f"How far parameters moved on {comparison.title}: mean absolute change over bands and cells."
    notes = [
        "In % of the starting value, or in the parameter's own unit where that is zero.",
        *caveats(comparison, rows["system"].unique()),
    ]
    shown = shown.rename_axis("System").reset_index()
    return Table(item_name("learned", comparison), caption, comparison.with_identity(rows), shown, notes)


def _plot(comparison: Comparison, system: str, values: pd.DataFrame) -> Plot:
    title = f"{marked(comparison, system)} on {comparison.title}"
    caption = f"The front-end parameters of {title}, before and after training."
    name = f"{item_name('learned', comparison)}_{system}"
    return Plot(name, caption, lambda: _parameter_figure(values))


def _parameter_title(column: str) -> str:
    column = "centre frequency" if column == "frequency" else column
    return column.replace("_ms", " (ms)").replace("_hz", " (Hz)").replace("_", " ")


def _parameter_figure(values: pd.DataFrame) -> Figure:
    """`values` has the rows of frontend.csv for several cells, with their `seed`."""
    before, after = (
        values[values["stage"] == stage].set_index(["band", "seed"]).drop(columns="stage")
        for stage in ("before", "after")
    )
    centres = before["frequency"].groupby("band").mean().to_numpy()
    weights = [name for name in before if _ORDER_WEIGHT.fullmatch(name)]
    curves = {
        _parameter_title(name): (before[name], after[name])
        for name in before.columns.drop([*weights, "frequency"])
    }
    # On a scale of frequency, the two grids would lie on top of each other.
    shift = 100 * (after["frequency"] / before["frequency"].where(before["frequency"] > 0) - 1)
    curves = {"shift of the centre (%)": (0 * shift, shift)} | curves
    images = {"before": before, "after": after} if len(weights) > 1 else {}

    figure, grid = panels(len(curves) + len(images), 3, 1.75)
    for axes, (name, (old, new)) in zip(grid, curves.items(), strict=False):
        cells = axes.plot(new.unstack().to_numpy(), color=COLOURS[5], linewidth=0.6)
        (mean,) = axes.plot(new.groupby("band").mean().to_numpy(), color=COLOURS[0])
        (start,) = axes.plot(old.groupby("band").mean().to_numpy(), "--", color="black", linewidth=1)
        axes.set_title(name)
        axes.locator_params(axis="y", nbins=4, steps=[1, 2, 5, 10])
        axes.ticklabel_format(axis="y", style="plain", useOffset=False)
    if images:
        shares = {stage: rows[weights].groupby("band").mean().to_numpy().T for stage, rows in images.items()}
        _draw_weights(figure, grid[len(curves) :], shares)
    for axes in grid:
        frequency_ticks(axes.xaxis, centres, 4)
    for axes in grid[-3:]:
        axes.set_xlabel("centre before training (Hz)")
    legend_below(figure, {"before: mean": start, "after: mean": mean, "after: each cell": cells[0]})
    return figure


def _draw_weights(figure: Figure, grid: list[Axes], shares: dict[str, np.ndarray]) -> None:
    top = max(values.max() for values in shares.values())
    for axes, (stage, values) in zip(grid, shares.items(), strict=True):
        extent = (-0.5, values.shape[1] - 0.5, 0.5, len(values) + 0.5)
        image = axes.imshow(values, aspect="auto", origin="lower", extent=extent, interpolation="none")
        image.set_clim(0, top)
        axes.set(title=f"order weights {stage}", ylabel="order")
        axes.locator_params(axis="y", integer=True)
    figure.colorbar(image, ax=grid[-1], label="weight")
