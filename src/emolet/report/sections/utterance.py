"""One utterance through every front-end, side by side."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from emolet.evaluation.comparisons import Comparison
from emolet.evaluation.selection import FEW_SYSTEMS, featured
from emolet.report.figures.style import fitted, frequency_ticks, panels
from emolet.report.section import Plot, Section
from emolet.report.sections.corpora import clip_credit

_TEXT = "Each front-end's time-frequency features with seed 0, before any threshold or standardisation."
_NOTE = "Levels are compressed, and run from 0 to 1 within each panel. Bands are drawn equally high."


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
            plot = _plot(comparison, dict(same[:FEW_SYSTEMS]), first)
            plots[comparison.dataset] = Section("One utterance", _TEXT, [plot], comparison)
    return list(plots.values())


def _plot(comparison: Comparison, rows: dict[str, dict[str, Any]], clip: dict[str, Any]) -> Plot:
    def draw() -> Figure:
        features = [(comparison.name(system), row, 0) for system, row in rows.items()]
        # One phase congruency shows what that channel is like.
        if "lfst" in rows and len(rows["lfst"]["values"]) > 1:
            features.append((f"{comparison.name('lfst')}: phase congruency", rows["lfst"], 1))
        figure, grid = panels(len(features), 2, 1.6, sharex=True)
        scales = {}
        for axes, (title, row, channel) in zip(grid, features, strict=True):
            values = np.stack(row["values"][channel])
            if not channel:
                low, high = np.percentile(values, [2, 99.9])
                values = (values - low) / ((high - low) or 1)
            extent = (0, values.shape[1] * row["hop"] / row["sample_rate"], -0.5, len(values) - 0.5)
            colours = "viridis" if channel else "magma"
            image = axes.imshow(values, colours, aspect="auto", origin="lower", extent=extent)
            image.set(clim=(0, 1), interpolation="none")
            frequency_ticks(axes.yaxis, row["frequencies"], 5)
            axes.set_title(fitted(title))
            scales["κ" if channel else "relative level"] = image
        for label, image in scales.items():
            figure.colorbar(image, ax=grid, label=label, aspect=10 * figure.get_figheight(), pad=0.01)
        figure.supxlabel("time (s)")
        figure.supylabel("band centre (Hz)")
        return figure

    which = f"{clip['clip_id']} ({clip['label']})"
    caption = f"The clip {which} through front-ends trained on {comparison.training_title}."
    return Plot(f"utterance_{comparison.dataset}", caption + clip_credit(comparison), draw, [_NOTE])
