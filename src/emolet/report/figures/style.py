"""The style of all figures, whose colours stay apart under every common colour blindness."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from math import ceil
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter, NullFormatter

from emolet.atomic import atomic_path

# Okabe and Ito's palette. Its yellow is faint on white, so it comes last.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
GREY = "#767676"
# Inches: the text width of a two-column paper.
WIDTH = 7.0
_LEGEND_LETTERS = 104

_SETTINGS: dict[Any, Any] = {
    "axes.prop_cycle": f"cycler(color={COLOURS})",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 9,
    "axes.axisbelow": True,
    "figure.constrained_layout.use": True,
    "figure.figsize": (WIDTH, 3.2),
    "figure.dpi": 150,
    "figure.titlesize": 10,
    "figure.labelsize": 9,
    "font.size": 9,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "grid.color": "#e4e4e4",
    "image.cmap": "viridis",
    "legend.fontsize": 8,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4.5,
    # Publishers refuse the default Type 3 fonts.
    "pdf.fonttype": 42,
    # A label such as `$5` is text.
    "text.parse_math": False,
}


def report_style() -> AbstractContextManager[None]:
    """Figures must be both drawn and saved within this. A user's own matplotlibrc changes nothing."""
    return matplotlib.style.context(["default", _SETTINGS])


def line_style(number: int) -> dict[str, Any]:
    """Keywords of `plot` for the line `number`. Lines differ in more than their colour."""
    lap, place = divmod(number, len(MARKERS))
    dashes = ("-", "--", ":", "-.")[lap % 4]
    return {"color": COLOURS[place], "marker": MARKERS[(place + lap) % len(MARKERS)], "linestyle": dashes}


def panels(
    count: int, columns: int, height: float, title: str = "", **shared: Any
) -> tuple[Figure, list[Axes]]:
    """A figure with `count` panels in rows of at most `columns`. Each row is `height` inches high."""
    rows = ceil(count / columns)
    figure = Figure(figsize=(WIDTH, 0.5 + rows * height))
    columns = ceil(count / rows)
    grid = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for number in range(count, len(grid)):
        grid[number].remove()
        grid[number - columns].tick_params(labelbottom=True)
    figure.suptitle(title)
    return figure, grid[:count]


def legend_below(figure: Figure, lines: Mapping[str, Artist]) -> None:
    """A legend of the named lines, in as many columns as fit."""
    columns = max(1, _LEGEND_LETTERS // (max(map(len, lines)) + 8))
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=min(columns, len(lines)))


def frequency_ticks(axis: Axis, centres: Sequence[float] | np.ndarray, count: int) -> None:
    """Name `count` places on an axis of band numbers by their centres in Hz."""
    bands = np.unique(np.linspace(0, len(centres) - 1, count).round().astype(int))
    axis.set_ticks(bands, [f"{centres[band]:,.0f}" for band in bands])


def save_figure(figure: Figure, folder: Path, name: str) -> None:
    """Write `name`.png and `name`.pdf."""
    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis):
            # The default labels of a logarithmic axis are formulas, which this style would not typeset.
            if isinstance(axis.get_major_formatter(), LogFormatter):
                axis.set_major_formatter("{x:g}")
                low, high = sorted(axis.get_view_interval())
                narrow = 0 < high < 30 * low
                axis.set_minor_formatter(_two_and_five if narrow else NullFormatter())
            elif isinstance(axis.get_minor_formatter(), LogFormatter):
                axis.set_minor_formatter(NullFormatter())
    # Laying out costs more than drawing, so it is done once for both files.
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    with matplotlib.rc_context({"figure.constrained_layout.use": False}):
        figure.set_layout_engine(None)
        for suffix, metadata in {"png": {}, "pdf": {"CreationDate": None}}.items():
            with atomic_path(folder / f"{name}.{suffix}") as partial:
                figure.savefig(partial, metadata=metadata)


def _two_and_five(value: float, _: float) -> str:
    return f"{value:g}" if f"{value:e}"[0] in "25" else ""
