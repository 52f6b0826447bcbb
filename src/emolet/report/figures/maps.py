"""A front-end's time-frequency features as a picture, for `emolet transform`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from emolet.report.figures.style import frequency_ticks

_MOST_COLUMNS = 2400
_RANGE_DB = 70
_FREQUENCY_TICKS = 7


def draw_maps(
    values: np.ndarray,
    frequencies: np.ndarray,
    seconds: Sequence[float],
    compressed: bool,
    title: str,
    path: Path,
) -> None:
    """One panel a channel of `values[C, F, T]`, over the span `seconds`. Bands are equally high."""
    starts = np.unique(np.linspace(0, values.shape[-1], _MOST_COLUMNS, endpoint=False).astype(int))
    values = np.add.reduceat(values, starts, axis=-1) / np.diff([*starts, values.shape[-1]])
    panels: list[tuple[np.ndarray, str, tuple[float | None, float | None], str]]
    if compressed:
        panels = [(values[0], "compressed level", (None, None), "magma")]
    else:
        decibels = 20 * np.log10(np.maximum(values[0], 1e-12))
        panels = [(decibels, "magnitude (dB)", (decibels.max() - _RANGE_DB, decibels.max()), "magma")]
    panels += [(kappa, "phase congruency κ", (0, 1), "viridis") for kappa in values[1:]]

    figure = Figure(figsize=(10, 0.9 + 3 * len(panels)), layout="constrained")
    column = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
    for axes, (image, label, (low, high), colours) in zip(column, panels, strict=True):
        extent = (*seconds, -0.5, len(frequencies) - 0.5)
        drawn = axes.imshow(image, colours, aspect="auto", origin="lower", extent=extent, vmin=low, vmax=high)
        frequency_ticks(axes.yaxis, frequencies, _FREQUENCY_TICKS)
        axes.set_ylabel("band centre (Hz)")
        figure.colorbar(drawn, label=label, pad=0.01)
    column[0].set_title(title, parse_math=False)
    column[-1].set_xlabel("time (s)")
    figure.savefig(path, dpi=150)
