"""The one table type of the report, and its formats: text, Markdown, LaTeX, HTML and CSV."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from math import isnan
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from markupsafe import Markup

from emolet.atomic import write_text
from emolet.evaluation.bootstrap import Interval
from emolet.report.escapes import one_line, without_formula
from emolet.report.latex import breakable, floats
from emolet.report.rendering import render
from emolet.report.wording import DAGGER, NOT_MEASURED, percent

_NUMBER = re.compile(r"[-+<\N{MINUS SIGN}]? ?[\d.,]+(e[-+]?\d+)?(\W.*)?")
# An entry of several words that is longer than this needs several lines.
_LONGEST_NAME = 44


@dataclass(frozen=True)
class Score:
    """An entry that shows a score in %, with its interval beneath it where the format allows."""

    interval: Interval
    bold: bool = False
    dagger: bool = False

    @property
    def value(self) -> Markup:
        return Markup(percent(self.interval.value) + (DAGGER if self.dagger else ""))

    @property
    def bounds(self) -> Markup:
        _, low, high = self.interval
        return Markup("[no interval]" if isnan(low) else f"[{percent(low)}, {percent(high)}]")


class Column(NamedTuple):
    """A column as the templates see it. `kind` is name, number or prose."""

    group: str
    heading: str
    kind: str


@dataclass(frozen=True)
class Table:
    """A table of the report. All its texts are plain text, which each format escapes.

    Args:
        name: The stem of its files in tables/.
        caption: One or two sentences, which name the dataset and the protocol.
        rows: The data for the CSV file, with scores as fractions.
        shown: What the other formats show. An entry is text or a `Score`. With columns labelled
            (group, heading), a group's name spans its columns; the first column has the group "".
        notes: Sentences that stand under the table, and in LaTeX after its float.
        own_files: False if the report's page alone shows it, since other code writes its files.
        shaded_from: In the page, percentages from this column on are shaded, and fit a phone. 0 is none.
        bars: In the page, an interval of fractions that is drawn beside each row's name.

    Example:
        >>> rows = pd.DataFrame({"system": ["lfst"], "clips": [535]})
        >>> table = Table("sizes", "Test clips.", rows, rows.rename(columns=str.capitalize))
        >>> table.render("md").splitlines()[-1]
        '| lfst | 535 |'
    """

    name: str
    caption: str
    rows: pd.DataFrame
    shown: pd.DataFrame
    notes: Sequence[str] = ()
    own_files: bool = True
    shaded_from: int = 0
    bars: Sequence[Interval] = ()

    def render(self, suffix: str) -> str:
        """The table in the format `txt`, `md`, `tex` or `html`."""
        if suffix == "tex":
            return render(
                "table.tex", table=self, floats=floats(self.columns, self.body), breakable=breakable
            )
        return render(f"table.{suffix}", table=self)

    def write(self, folder: Path) -> None:
        """Write `name`.csv, .md and .tex into `folder`."""
        for suffix, text in self.texts.items():
            write_text(folder / f"{self.name}.{suffix}", text)

    @cached_property
    def texts(self) -> dict[str, str]:
        """The content of its files, by suffix."""
        return {"csv": _csv_text(self.rows), "tex": self.render("tex"), "md": self.render("md")}

    @property
    def has_prose(self) -> bool:
        return any(column.kind == "prose" for column in self.columns[1:])

    @cached_property
    def columns(self) -> list[Column]:
        columns: list[Column] = []
        for label, entries in self.shown.items():
            group, heading = label if isinstance(label, tuple) else ("", str(label))
            kind = "number" if group else _kind(entries)
            # The first column names the rows, even with digits.
            kind = "name" if kind == "number" and not columns else kind
            columns.append(Column(group, heading, kind))
        return columns

    @property
    def groups(self) -> list[tuple[str, int]]:
        """The spanning headers, with their numbers of columns. Empty if the table has none."""
        names = [column.group for column in self.columns]
        return [(name, len(list(run))) for name, run in groupby(names)] if any(names) else []

    @property
    def flat_headings(self) -> list[str]:
        """For formats without spanning headers: a group's name joins the heading of its first column."""
        headings, previous = [], ""
        for group, heading, _ in self.columns:
            headings.append(f"{group}: {heading}" if group and group != previous else heading)
            previous = group
        return headings

    @cached_property
    def body(self) -> list[list[Any]]:
        return self.shown.to_numpy(object).tolist()

    @property
    def padded_lines(self) -> list[str]:
        """The headings, a rule and the body, in columns of fixed width."""
        grid = [[_plain(entry) for entry in row] for row in [self.flat_headings, *self.body]]
        widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
        grid.insert(1, ["-" * width for width in widths])
        return ["  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in grid]


def write_csv(rows: pd.DataFrame, path: Path) -> None:
    """Write `rows` without their index, and so that no spreadsheet runs a text as a formula."""
    write_text(path, _csv_text(rows))


def _csv_text(rows: pd.DataFrame) -> str:
    safe = rows.reset_index(drop=True).convert_dtypes().apply(_without_formulas)
    header = [without_formula(str(name)) for name in rows.columns]
    return safe.to_csv(index=False, header=header, lineterminator="\n")


def _kind(column: pd.Series) -> str:
    if any(isinstance(entry, Score) for entry in column):
        return "number"
    entries = [_plain(entry) for entry in column if entry not in ("", NOT_MEASURED)]
    if any(len(entry) > _LONGEST_NAME and " " in entry for entry in entries):
        return "prose"
    numbers = sum(bool(_NUMBER.fullmatch(entry)) for entry in entries)
    return "number" if 2 * numbers > len(entries) or not entries else "name"


def _plain(entry: object) -> str:
    if isinstance(entry, Score):
        return f"{entry.value}{'*' if entry.bold else ''} {entry.bounds}"
    return one_line(str(entry))


def _without_formulas(column: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(column):
        return column
    return column.map(lambda cell: without_formula(cell) if isinstance(cell, str) else cell)
