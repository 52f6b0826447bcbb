"""The rows of `predict` over time: a panel for each file and channel, and in it a lane for each class."""

from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator, MultipleLocator

from emolet.atomic import atomic_path
from emolet.errors import InputError
from emolet.report.figures.style import COLOURS, GREY, panels, report_style

_MOST_PANELS = 12
_TITLE_LETTERS = 80
_TICK_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)


def draw_timeline(table: pd.DataFrame, path: str | Path) -> None:
    """Draw a table of predictions as PNG, PDF or SVG. Each row is a bar, as high as its probability.

    Example:
        >>> draw_timeline(model.predict_file("call.wav", channel="each"), "call.png")
    """
    if Path(path).suffix.lower() not in (".png", ".pdf", ".svg"):
        raise InputError(f"the figure's name must end in .png, .pdf, .svg, and {path} does not")
    table = table.reset_index(drop=True)
    keys = [key for key in ("file", "channel") if key in table]
    parts = list(table.groupby(keys, sort=False)) if keys and len(table) else [((), table)]
    labels = [name.removeprefix("p_") for name in table if name.startswith("p_")]
    shown = parts[:_MOST_PANELS]
    with report_style():
        figure, grid = panels(len(shown), 1, 0.6 + 0.2 * len(labels))
        for axes, (_, rows) in zip(grid, shown, strict=True):
            _draw_lanes(axes, rows, labels)
            axes.set_title(_title(rows), loc="left")
            # The channels of one file share their times.
            same = table[table["file"].isin(rows["file"])] if "file" in table else table
            _time_axis(axes, same["end"].max() if len(same) else 1)
        grid[-1].set_xlabel("Time (min:s)")
        note = "The height of a bar is its probability."
        if (table["predicted"].isna() & table[f"p_{labels[0]}"].notna()).any():
            note += " Grey bars are below the least confidence."
        if len(parts) > len(shown):
            note += f" The first {len(shown)} of {len(parts):,} recordings are shown."
        figure.supxlabel(note, fontsize=8, color=GREY)
        with atomic_path(Path(path)) as partial:
            figure.savefig(partial)


def _draw_lanes(axes: Axes, rows: pd.DataFrame, labels: list[str]) -> None:
    shares = rows[[f"p_{label}" for label in labels]].astype(float).dropna()
    rows, lanes = rows.loc[shares.index], shares.to_numpy().argmax(1)
    unsure = rows["predicted"].isna()
    colours = [
        GREY if grey else COLOURS[lane % len(COLOURS)] for lane, grey in zip(lanes, unsure, strict=True)
    ]
    # The edge keeps a short stretch of a long call visible.
    axes.barh(
        lanes,
        rows["end"] - rows["start"],
        0.9 * shares.max(axis=1),
        rows["start"],
        color=colours,
        edgecolor=colours,
        linewidth=0.3,
    )
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.grid(axis="y")


def _title(rows: pd.DataFrame) -> str:
    if rows.empty:
        return "No speech was found"
    names = [str(rows["file"].iloc[0])] if "file" in rows else []
    title = ", ".join(names + ([f"channel {rows['channel'].iloc[0]}"] if "channel" in rows else []))
    return title if len(title) <= _TITLE_LETTERS else f"…{title[-_TITLE_LETTERS:]}"


def _time_axis(axes: Axes, seconds: float) -> None:
    step = next((step for step in _TICK_SECONDS if seconds <= 10 * step), None)
    axes.set_xlim(0, seconds)
    axes.xaxis.set_major_locator(MultipleLocator(step) if step else MaxNLocator(integer=True))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda time, _: f"{time // 60:.0f}:{time % 60:02.0f}"))
