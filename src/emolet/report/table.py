"""The one table type of the report, and its formats: text, Markdown, LaTeX, HTML and CSV."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import batched, groupby
from math import ceil, isnan
from pathlib import Path
from textwrap import wrap
from typing import Any, NamedTuple

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from emolet.atomic import write_text
from emolet.evaluation.bootstrap import Interval
from emolet.report.escapes import latex_text, markdown_text, one_line, without_formula
from emolet.report.wording import DAGGER, percent

# A LaTeX float cannot break, and this many rows fit a page with their caption and notes.
_ROWS_OF_A_FLOAT = 36
_NUMBER = re.compile(r"[-+<]? ?[\d.,]+(e[-+]?\d+)?(\W.*)?")
# An entry of several words that is longer than this needs several lines.
_LONGEST_NAME = 36
# Jinja2 escapes HTML itself.
_ESCAPES: dict[str, Callable[[str], str]] = {".txt": str, ".md": markdown_text, ".tex": latex_text}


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
        notes: Sentences that stand under the table.
        own_files: False if the report's page alone shows it, since other code writes its files.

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

    def render(self, suffix: str) -> str:
        """The table in the format `txt`, `md`, `tex` or `html`."""
        return render(f"table.{suffix}", table=self)

    def write(self, folder: Path) -> None:
        """Write `name`.csv, .md and .tex into `folder`."""
        write_csv(self.rows, folder / f"{self.name}.csv")
        for suffix, head in {"md": "", "tex": "% Needs \\usepackage{booktabs,graphicx}.\n"}.items():
            write_text(folder / f"{self.name}.{suffix}", head + self.render(suffix))

    @cached_property
    def columns(self) -> list[Column]:
        columns = []
        for label, entries in self.shown.items():
            group, heading = label if isinstance(label, tuple) else ("", str(label))
            columns.append(Column(group, heading, "number" if group else _kind(entries)))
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
    def floats(self) -> list[tuple[list[Any], ...]]:
        """The body in equal pieces that each fit a page."""
        count = max(len(self.body), 1)
        size = ceil(count / ceil(count / _ROWS_OF_A_FLOAT))
        return list(batched(self.body, size, strict=False)) or [()]

    @property
    def padded_lines(self) -> list[str]:
        """The headings, a rule and the body, in columns of fixed width."""
        grid = [[_plain(entry) for entry in row] for row in [self.flat_headings, *self.body]]
        widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
        grid.insert(1, ["-" * width for width in widths])
        return ["  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in grid]


def write_csv(rows: pd.DataFrame, path: Path) -> None:
    """Write `rows` without their index, and so that no spreadsheet runs a text as a formula."""
    safe = rows.reset_index(drop=True).convert_dtypes().apply(_without_formulas)
    header = [without_formula(str(name)) for name in rows.columns]
    write_text(path, safe.to_csv(index=False, header=header, lineterminator="\n"))


def render(template: str, **values: Any) -> str:
    """Fill a file of templates/. Every value that it prints is escaped as the file's suffix demands."""
    return _environment(Path(template).suffix).get_template(template).render(values).rstrip() + "\n"


@cache
def _environment(suffix: str) -> Environment:
    options: dict[str, Any] = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    if escape := _ESCAPES.get(suffix):
        options["finalize"] = lambda value: value if isinstance(value, Markup) else Markup(escape(str(value)))
    if suffix == ".tex":  # LaTeX needs the braces itself.
        options |= {"block_start_string": "<%", "variable_start_string": "<<", "comment_start_string": "<#"}
        options |= {"block_end_string": "%>", "variable_end_string": ">>", "comment_end_string": "#>"}
    environment = Environment(loader=PackageLoader("emolet.report"), autoescape=True, **options)
    environment.tests["score"] = lambda entry: isinstance(entry, Score)
    environment.filters |= {
        "one_line": one_line,
        "wrapped": partial(wrap, break_long_words=False, break_on_hyphens=False),
        "unnumbered": partial(re.sub, r"^Table \d+\. ", ""),
    }
    return environment


def _kind(column: pd.Series) -> str:
    entries = [_plain(entry) for entry in column if entry != ""]
    if any(len(entry) > _LONGEST_NAME and " " in entry for entry in entries):
        return "prose"
    numbers = sum(bool(_NUMBER.fullmatch(entry)) for entry in entries)
    return "number" if 2 * numbers > len(entries) else "name"


def _plain(entry: object) -> str:
    if isinstance(entry, Score):
        return f"{entry.value}{'*' if entry.bold else ''} {entry.bounds}"
    return one_line(str(entry))


def _without_formulas(column: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(column):
        return column
    return column.map(lambda cell: without_formula(cell) if isinstance(cell, str) else cell)
