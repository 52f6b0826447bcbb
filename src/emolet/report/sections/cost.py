"""What each system costs, and what accuracy it buys."""

from math import isnan
from textwrap import fill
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
from emolet.report.section import Item, Plot, Section, section_each
from emolet.report.table import Table
from emolet.report.wording import NOT_MEASURED, all_named, item_name, marked, percent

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
_TEXT = "The measure “cost” gives all but the training time. It counts multiplications only in PyTorch."
_HARDWARE = {"latency_ms": "latency_hardware", "training_seconds": "training_hardware"}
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
    items: dict[Comparison, list[Item]] = {}
    for comparison, shown in featured(comparisons).items():
        if styles := styles_of(comparison, shown):
            rows = pd.DataFrame(_row(comparison, system) for system in ranked(comparison))
            plots = _plot(comparison, rows.set_index("system").loc[list(styles)], styles)
            items[comparison] = [*plots, _table(comparison, rows)]
    return section_each("", _TEXT, items)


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
    if rows["latency_ms"].isna().all():
        notes[0] = "Size, latency and memory were not measured. Add “cost” to the study's measures."
    for column, what in {"latency_hardware": "Latency", "training_hardware": "Training"}.items():
        machines = rows[rows[column] != ""].groupby(column)["system"].agg(list)
        for machine, systems in machines.items():
            whose = f": {all_named(comparison, systems)}" if len(machines) > 1 else ""
            notes.append(f"{what} on {machine}{whose}.")
        if len(machines) > 1:
            notes.append(f"{what} times from different hardware cannot be compared.")
    caption = f"Cost beside accuracy in % on {comparison.title}."
    notes += caveats(comparison, rows["system"])
    return Table(item_name("cost", comparison), caption, comparison.with_identity(rows), shown, notes)


def _amount(number: float) -> str:
    return NOT_MEASURED if isnan(number) else f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def _plot(comparison: Comparison, rows: pd.DataFrame, styles: Styles) -> list[Plot]:
    costs = [name for name in _AXES if (rows[name] > 0).any()]
    if {"parameters", "multiplications"} <= set(costs):
        alike = rows["parameters"].max() < _ALIKE * rows["parameters"].min()
        costs.remove("parameters" if alike else "multiplications")
    # A panel for each cost, and for times one for each hardware. A mean over several kinds has none.
    shown = []
    for name in costs:
        known = rows[rows[name] > 0]
        machines = known[_HARDWARE[name]] if name in _HARDWARE else pd.Series("", known.index)
        shown += [
            (name, str(machine), own) for machine, own in known.groupby(machines) if "; " not in str(machine)
        ]

    def draw() -> Figure:
        figure, grid = panels(len(shown), 4, 2.7, sharey=True)
        lines, percents = {}, 100 * rows[["accuracy", "accuracy_low", "accuracy_high"]]
        for axes, (name, machine, own) in zip(grid, shown, strict=True):
            known = own[name]
            for system in known.index:
                value, low, high = percents.loc[system]
                axes.vlines(known[system], low, high, styles[system]["color"], lw=0.8)
                point: dict[str, Any] = styles[system] | {"linestyle": ""}
                (lines[marked(comparison, system)],) = axes.plot(known[system], value, **point)
            axes.set_title(fill(machine, 24), size=7.5)
            if known.max() > 20 * known.min():
                axes.set_xscale("log")
                axes.xaxis.set_minor_formatter(NullFormatter())
            else:
                axes.set_xlim(0, 1.1 * known.max())
                axes.locator_params(axis="x", nbins=4, steps=[1, 2, 5, 10])
            axes.xaxis.set_major_formatter(EngFormatter(sep="") if known.max() > 1e4 else "{x:g}")
            axes.set_xlabel(_AXES[name])
            axes.grid()
        figure.supylabel("accuracy (%)")
        legend_below(figure, lines)
        return figure

    caption = f"Accuracy, with 95% intervals, against cost on {comparison.title}."
    notes = ["Times from different hardware are in different panels."] if len(shown) > len(costs) else []
    for name in costs:
        present = {system for cost, _, own in shown if cost == name for system in own.index}
        if absent := [system for system in rows.index if system not in present]:
            what = _AXES[name].split("\n")[0].removesuffix(" (ms)").capitalize()
            why = " on one kind of hardware" if (rows[name][absent] > 0).any() else ""
            notes.append(f"{what} not measured{why}: {all_named(comparison, absent, 10)}.")
    return [Plot(item_name("cost", comparison), caption, draw, notes)] if shown and len(rows) > 1 else []
