"""Fitting a table into a two-column page without shrinking its type. Widths are in points.

A table takes one column if it can, and else both. If that is too narrow, its text is wrapped, then its
intervals go under their values, and then its columns are dealt out to several floats. So are many rows.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby
from math import ceil
from typing import Any, NamedTuple

from markupsafe import Markup

from emolet.report.escapes import latex_text
from emolet.report.wording import NOT_MEASURED

# The narrowest among the styles of ACL, IEEE, Interspeech and LaTeX's own article.
_COLUMN, _PAGE = 219.0, 455.0
_GAP = 8.0
_NARROWEST_TEXT = 72.0
# A float cannot break, and this much fits a page with its caption.
_MOST_ROWS, _MOST_LINES = 36, 44
# Computer Modern at 8 points, which is wider than Times. Other letters count as its widest usual one.
_WIDTHS = {
    **dict.fromkeys('0123456789acegoszJ$/*{}?\\"', 4.3),
    **dict.fromkeys("bdhknpquvxyS_†", 4.8),
    **dict.fromkeys("ijl.,:;'![]|", 2.7),
    **dict.fromkeys(" -", 2.9),
    **dict.fromkeys("frtI()", 3.4),
    **dict.fromkeys("mM%", 7.8),
    "W": 8.8,
}
_OTHER_WIDTH, _WIDE_SCRIPT = 6.7, 8.5
_SMALLER = 0.94
_WITH_INTERVAL = re.compile(r"(\S+) (\[.*\]†?)")


class Float(NamedTuple):
    """One float, with its entries as LaTeX. `groups` are its spanning headers, with their spans."""

    is_wide: bool
    alignments: str
    groups: list[tuple[Markup, int]]
    headings: list[Markup]
    rows: list[list[Markup]]


class _Column(NamedTuple):
    group: str
    heading: str
    is_number: bool
    # Each entry as its lines: a value, and perhaps its interval. Bold ones are numbered in `bold`.
    entries: list[tuple[str, ...]]
    bold: frozenset[int]
    limit: float = _PAGE

    @property
    def width(self) -> float:
        body = (
            _width(line) * (_SMALLER if n else 1) for entry in self.entries for n, line in enumerate(entry)
        )
        return min(max(0, *body, *map(_width, self.heading.split())) + 3 * bool(self.bold), self.limit)


def floats(columns: Sequence[tuple[str, str, str]], body: Sequence[Sequence[Any]]) -> list[Float]:
    """The floats of a table, from its `columns` and `body`."""
    whole = [_column(*column, [row[place] for row in body]) for place, column in enumerate(columns)]
    if _total(_wrapped(whole)) > _PAGE:
        whole = [_stacked(column) for column in whole]
    return [piece for block in _blocks(whole) for piece in _floats_of(_wrapped(block))]


def breakable(text: str) -> Markup:
    """`text` as LaTeX in which even a long name can end a line."""
    words = (
        re.findall(r"[^_+/]{0,11}[_+/]|.{1,12}", word) if len(word) > 18 else [word] for word in text.split()
    )
    return Markup(latex_text(" ".join(map("\0".join, words))).replace("\0", r"\allowbreak{}"))


def _column(group: str, heading: str, kind: str, entries: list[Any]) -> _Column:
    entries = ["n.m." if one == NOT_MEASURED else one for one in entries]
    lines: list[tuple[str, ...]] = [
        (str(one.value), str(one.bounds)) if hasattr(one, "bounds") else (str(one),) for one in entries
    ]
    bold = frozenset(row for row, one in enumerate(entries) if getattr(one, "bold", False))
    return _Column(group, heading, kind == "number", lines, bold)


def _stacked(column: _Column) -> _Column:
    found = [column.is_number and _WITH_INTERVAL.fullmatch(entry[0]) for entry in column.entries]
    return column._replace(
        entries=[one.groups() if one else old for one, old in zip(found, column.entries, strict=True)]
    )


def _wrapped(columns: list[_Column]) -> list[_Column]:
    """The widest columns give way first."""
    limit = _PAGE
    while (
        _total(fitted := [one._replace(limit=limit) for one in columns]) > _PAGE and limit > _NARROWEST_TEXT
    ):
        limit = max(0.9 * min(limit, max(one.width for one in fitted)), _NARROWEST_TEXT)
    return fitted


def _blocks(columns: list[_Column]) -> list[list[_Column]]:
    """As few sets of columns as fit the page. Each repeats those that name the rows."""
    if _total(_wrapped(columns)) <= _PAGE:
        return [columns]
    names = 2 if not columns[1].is_number else 1
    rest = columns[names:]
    for count in range(2, len(rest) + 1):
        size = ceil(len(rest) / count)
        blocks = [columns[:names] + rest[start : start + size] for start in range(0, len(rest), size)]
        if all(_total(_wrapped(block)) <= _PAGE for block in blocks):
            break
    return blocks


def _floats_of(columns: list[_Column]) -> Iterator[Float]:
    is_wide = _total(columns) > _COLUMN
    widths = [column.width for column in columns]
    # Headings use up the room that is left, and so take fewer lines.
    spare = ((_PAGE if is_wide else _COLUMN) - _total(columns)) / len(columns)
    stacks = any(len(entry) > 1 for column in columns for entry in column.entries)
    alignments = [("c" if stacks else "r") if column.is_number else "l" for column in columns]
    rooms = list(zip(columns, widths, alignments, strict=True))
    headings = [_text(column.heading, width + spare, side, "b") for column, width, side in rooms]
    groups = []
    for name, run in groupby(rooms, lambda room: room[0].group):
        spanned = [width + _GAP for _, width, _ in run]
        groups.append((_text(name, sum(spanned) - _GAP + spare * len(spanned), "c", "b"), len(spanned)))
    rows = [
        [_entry(column.entries[row], row in column.bold, width, side) for column, width, side in rooms]
        for row in range(len(columns[0].entries))
    ]
    heights = [
        max(
            len(column.entries[row]) - 1 + _lines(column.entries[row][0], width) for column, width, _ in rooms
        )
        for row in range(len(rows))
    ]
    count = max(ceil(len(rows) / _MOST_ROWS), ceil(sum(heights) / _MOST_LINES), 1)
    pieces: list[list[list[Markup]]] = [[] for _ in range(count)]
    above = 0
    for row, height in zip(rows, heights, strict=True):
        pieces[above * count // sum(heights)].append(row)
        above += height
    for piece in [one for one in pieces if one] or [[]]:
        yield Float(
            is_wide, "".join(alignments), groups if any(name for name, _ in groups) else [], headings, piece
        )


def _entry(lines: tuple[str, ...], is_bold: bool, width: float, side: str) -> Markup:
    if len(lines) == 1:
        return _text(lines[0], width, side, "t")
    value, bounds = latex_text(lines[0]), latex_text(lines[1]).replace("{[}", "[")
    value = rf"\textbf{{{value}}}" if is_bold else value
    return Markup(
        rf"\begin{{tabular}}[t]{{@{{}}c@{{}}}}{value}\\[-2pt]{{\scriptsize {bounds}}}\end{{tabular}}"
    )


def _text(text: str, width: float, side: str, baseline: str) -> Markup:
    if _width(text) <= width:
        return Markup(latex_text(text))
    ragged = {"l": "raggedright", "c": "centering", "r": "raggedleft"}[side]
    # In ems, so that the box grows with the type of a document.
    return Markup(rf"\parbox[{baseline}]{{{width / 8.5:.2f}em}}{{\{ragged}\strut {breakable(text)}\strut}}")


def _lines(text: str, width: float) -> int:
    return 1 if _width(text) <= width else ceil(1.2 * _width(text) / width)


def _total(columns: Sequence[_Column]) -> float:
    return sum(column.width + _GAP for column in columns) - _GAP


def _width(text: str) -> float:
    return sum(
        _WIDTHS.get(letter) or (_WIDE_SCRIPT if unicodedata.east_asian_width(letter) == "W" else _OTHER_WIDTH)
        for letter in text
    )
