"""One utterance through every front-end, side by side."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from emolet.evaluation.comparisons import Comparison
from emolet.evaluation.selection import FEW_SYSTEMS, featured
from emolet.report.figures.style import frequency_ticks, panels
from emolet.report.section import Plot, Section
from emolet.report.sections.corpora import clip_credit

_TEXT = (
    "Each front-end's time-frequency features after training with seed 0, before any threshold or "
    "standardisation. Levels are compressed, and each panel has its own scale from dark (low) to bright "
    "(high); that of κ is 0 to 1. Bands are drawn equally high."
)


def sections(comparisons: list[Comparison]) -> list[Section]:
    """A plot for each dataset that has the measure `example`."""
    shown, plots = featured(comparisons), {}
    for comparison in comparisons:
        found = {
            system: row
            for system in shown.get(comparison, comparison.systems)
            for row in comparison.attached("example", system)[:1].to_dict("records")
        }
        if found and comparison.dataset not in plots:
            first = next(iter(found.values()))
            same = [(system, row) for system, row in found.items() if row["clip_id"] == first["clip_id"]]
            plots[comparison.dataset] = _plot(comparison, dict(same[:FEW_SYSTEMS]), first)
    return [Section("One utterance", _TEXT, list(plots.values()))] if plots else []


def _plot(comparison: Comparison, rows: dict[str, dict[str, Any]], clip: dict[str, Any]) -> Plot:
    def draw() -> Figure:
        maps = [(system, row, 0) for system, row in rows.items()]
        # One phase congruency shows what that channel is like.
        if "lfst" in rows and len(rows["lfst"]["values"]) > 1:
            maps.append(("lfst: phase congruency κ", rows["lfst"], 1))
        heading = f"{clip['clip_id']} ({clip['label']}) of {comparison.dataset_title}"
        figure, grid = panels(len(maps), 2, 1.6, heading, sharex=True)
        for axes, (title, row, channel) in zip(grid, maps, strict=True):
            values = np.stack(row["values"][channel])
            low, high = (0, 1) if channel else np.percentile(values, [2, 99.9])
            extent = (0, values.shape[1] * row["hop"] / row["sample_rate"], -0.5, len(values) - 0.5)
            colours = "viridis" if channel else "magma"
            image = axes.imshow(values, colours, aspect="auto", origin="lower", extent=extent)
            image.set(clim=(low, high), interpolation="none")
            frequency_ticks(axes.yaxis, row["frequencies"], 5)
            axes.set_title(title)
        figure.supxlabel("time (s)")
        figure.supylabel("band centre (Hz)")
        return figure

    caption = f"The clip {clip['clip_id']} through front-ends trained on {comparison.training_title}."
    return Plot(f"utterance_{comparison.dataset}", caption + clip_credit(comparison), draw)
