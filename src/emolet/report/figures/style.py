"""The style of all figures, whose colours stay apart under every common colour blindness."""

import atexit
import shutil
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cache
from math import ceil
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import matplotlib.style
import numpy as np
from fontTools import subset
from fontTools.ttLib import TTFont
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontEntry, fontManager
from matplotlib.ticker import LogFormatter, NullFormatter

from emolet.atomic import atomic_path

# Okabe and Ito's palette. Its yellow is faint on white, so it comes last.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")
# With three of Tol's muted colours, the ten systems that a figure can hold all differ.
LINE_COLOURS = (*COLOURS[:7], "#882255", "#999933", "#332288")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<", ">", "p")
GREY = "#767676"
# Inches: the text width of a two-column paper.
WIDTH = 7.0
_LEGEND_LETTERS = 112

_SETTINGS: dict[Any, Any] = {
    "axes.prop_cycle": f"cycler(color={COLOURS})",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 9,
    "axes.axisbelow": True,
    # Left to itself, Matplotlib measures all ticks anew whenever it places a title.
    "axes.titley": 1.0,
    "figure.constrained_layout.use": True,
    "figure.figsize": (WIDTH, 3.2),
    "figure.dpi": 150,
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
    return matplotlib.style.context(["default", _SETTINGS, {"font.family": [_small_font(), "DejaVu Sans"]}])


@cache
def _small_font() -> str:
    """The family of a copy of DejaVu Sans with only its common letters, which lasts as long as the process.

    Each PDF embeds a subset of its font, and cutting that from the whole font costs more than drawing.
    """
    font = TTFont(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), recalcTimestamp=False)
    options = subset.Options(hinting=False, notdef_outline=True, legacy_kern=True)
    options.drop_tables += ["GSUB", "GPOS", "GDEF", "MATH", "FFTM"]
    cutter = subset.Subsetter(options)
    cutter.populate(text="".join(map(chr, range(32, 127))) + "\N{MINUS SIGN}†κ…")
    cutter.subset(font)
    path = Path(mkdtemp(), "small.ttf")
    atexit.register(shutil.rmtree, path.parent, ignore_errors=True)
    font.save(path)
    fontManager.ttflist.append(FontEntry(fname=str(path), name="emolet small", size="scalable"))
    return "emolet small"


def line_style(number: int) -> dict[str, Any]:
    """Keywords of `plot` for the line `number`. Lines differ in more than their colour."""
    lap, place = divmod(number, len(MARKERS))
    dashes = ("-", "--", ":", "-.")[lap % 4]
    return {
        "color": LINE_COLOURS[place],
        "marker": MARKERS[(place + lap) % len(MARKERS)],
        "linestyle": dashes,
    }


def panels(count: int, columns: int, height: float, **shared: Any) -> tuple[Figure, list[Axes]]:
    """A figure with `count` panels in rows of at most `columns`. Each row is `height` inches high."""
    rows = ceil(count / columns)
    figure = Figure(figsize=(WIDTH, 0.3 + rows * height))
    columns = ceil(count / rows)
    grid = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for number in range(count, len(grid)):
        grid[number].remove()
        grid[number - columns].tick_params(labelbottom=True)
    return figure, grid[:count]


def fitted(name: str, letters: int = 44) -> str:
    """`name`, without its middle if it would leave a figure's axes no room."""
    half = letters // 2
    return name if len(name) <= letters else f"{name[:half]}…{name[1 - half :]}"


def legend_below(figure: Figure, lines: Mapping[str, Artist]) -> None:
    """A legend of the named lines, in as many columns as fit."""
    names = list(map(fitted, lines))
    columns = max(1, _LEGEND_LETTERS // (max(map(len, names)) + 8))
    figure.legend(lines.values(), names, loc="outside lower center", ncols=min(columns, len(lines)))


def frequency_ticks(axis: Axis, centres: Sequence[float] | np.ndarray, count: int) -> None:
    """Mark up to `count` round frequencies on an axis of band numbers, whose bands have these centres."""
    order = np.argsort(centres)
    rising = np.asarray(centres)[order]
    ticks: dict[float, str] = {}
    gap = (len(order) - 1) / (count + 0.5)
    # The roundest come first, and each keeps its neighbours at a distance.
    for hertz in (step * 10**power for step in (1, 2, 5, 4, 3, 6) for power in range(5, 0, -1)):
        place = float(np.interp(hertz, rising, order, left=np.nan, right=np.nan))
        if not np.isnan(place) and all(abs(place - other) >= gap for other in ticks):
            ticks[place] = f"{hertz:,}"
    ticks = ticks or {float(order[0]): f"{rising[0]:,.0f}"}
    axis.set_ticks(sorted(ticks), [ticks[place] for place in sorted(ticks)])


def save_figure(figure: Figure, folder: Path, name: str, stamp: str = "") -> None:
    """Write `name`.png and `name`.pdf. The `stamp` stands in small print above the top right corner."""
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
        if stamp:
            engine.set(rect=(0, 0, 1, 1 - 0.13 / figure.get_figheight()))  # type: ignore[call-arg]
            figure.text(0.995, 0.995, f"data: {stamp}", size=7, color=GREY, ha="right", va="top")
        engine.execute(figure)
    for axes in figure.axes:
        # A colour bar finds its place only when it is drawn.
        if axes.get_axes_locator() is None:
            _fix_labels(axes)
    with matplotlib.rc_context({"figure.constrained_layout.use": False}):
        figure.set_layout_engine(None)
        for suffix, metadata in {"png": {}, "pdf": {"CreationDate": None}}.items():
            with atomic_path(folder / f"{name}.{suffix}") as partial:
                figure.savefig(partial, metadata=metadata)


def _fix_labels(axes: Axes) -> None:
    """Keep the axis labels where they are, or each file would measure all ticks again to place them."""
    for axis in (axes.xaxis, axes.yaxis):
        if axis.label.get_text():
            axis.get_tightbbox()
        place = axis.label.get_transform().transform(axis.label.get_position())
        axis.set_label_coords(*axes.transAxes.inverted().transform(place))


def _two_and_five(value: float, _: float) -> str:
    return f"{value:g}" if f"{value:e}"[0] in "25" else ""
