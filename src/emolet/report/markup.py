"""One table of scores as plain text, Markdown or LaTeX. Names stay text in each."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

LATEX_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    # After the `\\` that ends a row, a bare `[` or `*` would be read as its argument.
    | {character: "{" + character + "}" for character in "[]*-`"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r'\texttt{"}',
    }
    # pdflatex knows none of these as text.
    | {"\N{MINUS SIGN}": "$-$", "≤": r"$\le$", "≥": r"$\ge$", "≈": r"$\approx$", "↔": r"$\leftrightarrow$"}
    | {
        letter: "$\\" + unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda") + "$"
        for letter in "αβγδεζηθικλμνξπρστυφχψω"
    }
    | {"Δ": r"$\Delta$"}
)
# An underscore inside a word is no emphasis, and left alone it keeps `lfst_frozen` readable.
MARKDOWN_SPECIALS = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])")
HTML_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


@dataclass(frozen=True)
class Entry:
    """One entry of a table. The project writes these, so they need no escaping."""

    value: str
    detail: str = ""
    bold: bool = False


@dataclass(frozen=True)
class WideTable:
    """Named rows, under groups that each have the same columns."""

    caption: str
    corner: str
    groups: list[str]
    columns: list[str]
    rows: dict[str, list[Entry]]
    notes: list[str]


def as_text(table: WideTable) -> str:
    header, *body = _aligned(table, _one_line, bold="{}*")
    lines = ["  ".join(row).rstrip() for row in [header, ["-" * len(name) for name in header], *body]]
    return "\n".join([_one_line(table.caption), "", *lines, "", *map(_one_line, table.notes)]) + "\n"


def as_markdown(table: WideTable) -> str:
    header, *body = _aligned(table, markdown_text, bold="**{}**")
    lines = [f"| {' | '.join(row)} |" for row in [header, ["-" * len(name) for name in header], *body]]
    notes = [f"- {markdown_text(note)}" for note in table.notes]
    return "\n".join([markdown_text(table.caption), "", *lines, "", *notes]) + "\n"


def as_latex(table: WideTable) -> str:
    """A float that needs the package booktabs."""
    span = len(table.columns)
    # A remark in brackets goes beneath its group's name, where it does not widen the table.
    names = [_stacked(*map(latex_text, re.split(r" (?=\()", group, maxsplit=1))) for group in table.groups]
    groups = [rf"\multicolumn{{{span}}}{{c}}{{{name}}}" for name in names]
    rules = [rf"\cmidrule(lr){{{2 + span * i}-{1 + span * (i + 1)}}}" for i in range(len(groups))]

    def row(*entries: str) -> str:
        return " & ".join(entries) + r" \\"

    lines = [
        r"\begin{table}[htbp]",
        r"\centering\small\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{latex_text(table.caption)}}}",
        r"\smallskip",
        rf"\begin{{tabular}}{{l{'c' * span * len(groups)}}}",
        r"\toprule",
        row("", *groups),
        " ".join(rules),
        row(*map(latex_text, [table.corner, *table.columns * len(groups)])),
        r"\midrule",
        *(row(latex_text(name), *map(_latex_figure, figures)) for name, figures in table.rows.items()),
        r"\bottomrule",
        r"\end{tabular}",
        r"\par\smallskip\footnotesize\raggedright",
        *(rf"{latex_text(note)}\par" for note in table.notes),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _aligned(table: WideTable, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    """The header and the rows, padded to their columns' widths."""
    first, *others = table.columns
    header = [table.corner, *(name for group in table.groups for name in [f"{group}: {first}", *others])]
    grid = [[escape(name) for name in header]]
    for name, figures in table.rows.items():
        shown = [f"{bold.format(f.value) if f.bold else f.value} {f.detail}".rstrip() for f in figures]
        grid.append([escape(name), *shown])
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    return [[entry.ljust(width) for entry, width in zip(row, widths, strict=True)] for row in grid]


def _latex_figure(figure: Entry) -> str:
    value = rf"\textbf{{{figure.value}}}" if figure.bold else figure.value
    # With the interval beneath the score, three datasets fit the width of a page.
    return _stacked(value, figure.detail)


def _stacked(top: str, beneath: str = "") -> str:
    if not beneath:
        return top
    return rf"\begin{{tabular}}[t]{{@{{}}c@{{}}}}{top}\\[-3pt]{{\scriptsize {beneath}}}\end{{tabular}}"


def _one_line(text: str) -> str:
    return " ".join(text.split())


def markdown_text(text: str) -> str:
    return MARKDOWN_SPECIALS.sub(r"\\\g<0>", _one_line(text)).translate(HTML_ESCAPES)


def latex_text(text: str) -> str:
    return _one_line(text).translate(LATEX_ESCAPES)
