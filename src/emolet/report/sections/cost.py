"""What each system costs, and what accuracy it buys."""

from math import isnan
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullFormatter

from emolet.evaluation.comparisons import Comparison
from emolet.evaluation.estimates import score_of
from emolet.evaluation.selection import featured, ranked
from emolet.report.caveats import caveats
from emolet.report.figures.style import legend_below, panels
from emolet.report.figures.systems import Styles, styles_of
from emolet.report.section import Item, Plot, Section
from emolet.report.table import Table
from emolet.report.wording import item_name, listed, marked, percent

# A column's heading, and the unit that its entries are shown in.
_COSTS = {
    "parameters": ("Parameters", 1),
    "frontend_parameters": ("In the front-end", 1),
    "multiplications": ("Multiplications (M)", 1e6),
    "latency_ms": ("Latency (ms)", 1),
    "peak_memory_mb": ("Peak memory (MB)", 1),
    "training_seconds": ("Training (s)", 1),
}
_AXES = {
    "parameters": "parameters",
    "multiplications": "multiplications\nper second of audio",
    "latency_ms": "latency (ms)\nper second of audio",
    "training_seconds": "training time\nper cell (s)",
}
_TEXT = (
    "An empty entry was not measured: the measure cost gives all but the training time, and counts "
    "multiplications only in PyTorch."
)
_NOTES = (
    "Multiplications and latency are for a second of audio, from waveform to answer, on one CPU thread, "
    "with the model of seed 0.",
    "Training is the mean wall-clock time of a cell, without caching its features. It grows when jobs share "
    "a machine or a GPU, so it is only a rough guide.",
)
# Sizes within this factor would be drawn on top of each other.
_ALIKE = 1.1


def sections(comparisons: list[Comparison]) -> list[Section]:
    """A table of all systems' costs, and a plot of those in Table 3, for each comparison."""
    items: list[Item] = []
    for comparison, shown in featured(comparisons).items():
        if styles := styles_of(comparison, shown):
            rows = pd.DataFrame(_row(comparison, system) for system in ranked(comparison))
            items += _plot(comparison, rows.set_index("system").loc[list(styles)], styles)
            items.append(_table(comparison, rows))
    return [Section("Cost", _TEXT, items)] if items else []


def _row(comparison: Comparison, system: str) -> dict[str, Any]:
    records = [comparison.records[entry] for entry in comparison.finished(system)]
    measured: dict[str, Any] = next(iter(comparison.attached("cost", system).to_dict("records")), {})
    machines = sorted({record.get("provenance", {}).get("hardware", "") for record in records})
    return {
        "system": system,
        **score_of(comparison, system).accuracy.columns("accuracy"),
        **{name: measured.get(name, np.nan) for name in _COSTS},
        "training_seconds": np.mean([record.get("training_seconds", np.nan) for record in records]),
        "latency_hardware": measured.get("hardware", ""),
        "training_hardware": "; ".join(machines),
    }


def _table(comparison: Comparison, rows: pd.DataFrame) -> Table:
    shown = pd.DataFrame({"System": [marked(comparison, system) for system in rows["system"]]})
    shown["Accuracy"] = rows["accuracy"].map(percent)
    for name, (heading, unit) in _COSTS.items():
        if rows[name].notna().any():
            shown[heading] = (rows[name] / unit).map(_amount)
    notes = list(_NOTES)
    for column, what in {"latency_hardware": "Latency", "training_hardware": "Training"}.items():
        machines = rows[rows[column] != ""].groupby(column)["system"].agg(list)
        for machine, systems in machines.items():
            whose = f": {listed(systems)}" if len(machines) > 1 else ""
            notes.append(f"{what} on {machine}{whose}.")
        if len(machines) > 1:
            notes.append(f"{what} times from different hardware cannot be compared.")
    caption = f"Cost beside accuracy in % on {comparison.title}."
    notes += caveats(comparison, rows["system"])
    return Table(item_name("cost", comparison), caption, comparison.with_identity(rows), shown, notes)


def _amount(number: float) -> str:
    return "" if isnan(number) else f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def _plot(comparison: Comparison, rows: pd.DataFrame, styles: Styles) -> list[Plot]:
    costs = [name for name in _AXES if (rows[name] > 0).any()]
    if {"parameters", "multiplications"} <= set(costs):
        alike = rows["parameters"].max() < _ALIKE * rows["parameters"].min()
        costs.remove("parameters" if alike else "multiplications")

    def draw() -> Figure:
        figure, grid = panels(len(costs), len(costs), 2.7, comparison.title, sharey=True)
        lines, percents = {}, 100 * rows[["accuracy", "accuracy_low", "accuracy_high"]]
        for axes, name in zip(grid, costs, strict=True):
            for system, style in styles.items():
                amount, (value, low, high) = rows[name][system], percents.loc[system]
                axes.vlines(amount, low, high, style["color"], lw=0.8)
                point: dict[str, Any] = style | {"linestyle": ""}
                (lines[marked(comparison, system)],) = axes.plot(amount, value, **point)
            known = rows[name][rows[name] > 0]
            if known.max() > 20 * known.min():
                axes.set_xscale("log")
                axes.xaxis.set_minor_formatter(NullFormatter())
            else:
                axes.set_xlim(0, 1.1 * known.max())
                axes.locator_params(axis="x", nbins=4)
            axes.xaxis.set_major_formatter(EngFormatter(sep="") if known.max() > 1e4 else "{x:g}")
            axes.set_xlabel(_AXES[name])
            axes.grid()
        grid[0].set_ylabel("accuracy (%)")
        legend_below(figure, lines)
        return figure

    caption = f"Accuracy, with 95% intervals, against cost on {comparison.title}."
    if any(rows[name][rows[name] != ""].nunique() > 1 for name in ("latency_hardware", "training_hardware")):
        caption += " Times are from different hardware, which the table names."
    return [Plot(item_name("cost", comparison), caption, draw)] if costs and len(rows) > 1 else []
