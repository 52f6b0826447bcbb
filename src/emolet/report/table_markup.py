"""A table of the report as Markdown or LaTeX."""

import re
from math import ceil
from textwrap import wrap

import pandas as pd

from emolet.report.markup import latex_text, markdown_text
from emolet.report.section import Table

# A float cannot break, and this many rows fit a page with their caption and notes.
_ROWS_OF_A_FLOAT = 36
_NUMBER = re.compile(r"[-+<]? ?[\d.,]+(e[-+]?\d+)?(\W.*)?")


def holds_numbers(column: pd.Series) -> bool:
    """Whether most entries start with a number, so that the column is set flush right."""
    entries = [str(entry) for entry in column if entry != ""]
    return 2 * sum(bool(_NUMBER.fullmatch(entry)) for entry in entries) > len(entries)


def markdown_table(table: Table) -> str:
    header, *body = ([markdown_text(entry) for entry in row] for row in _grid(table))
    rule = ["---:" if holds_numbers(column) else "---" for _, column in table.shown.items()]
    lines = [f"| {' | '.join(row)} |" for row in [header, rule, *body]]
    notes = [f"- {markdown_text(note)}" for note in table.notes]
    return "\n".join([markdown_text(table.caption), "", *lines, "", *notes]).rstrip() + "\n"


def latex_table(table: Table) -> str:
    """Floats that shrink to the width of the line if they must."""
    names, *rows = _grid(table)
    header = " & ".join(map(_latex_heading, names)) + r" \\"
    body = [" & ".join(map(latex_text, row)) + r" \\" for row in rows]
    columns = "".join(_latex_column(column) for _, column in table.shown.items())
    # LaTeX numbers its tables itself.
    caption = latex_text(re.sub(r"^Table \d+\. ", "", table.caption))
    count = max(len(body), 1)
    size = ceil(count / ceil(count / _ROWS_OF_A_FLOAT))
    lines = [r"% Needs \usepackage{booktabs,graphicx}."]
    for start in range(0, count, size):
        notes = table.notes if start + size >= count else ()
        lines += [
            r"\begin{table}[htbp]",
            r"\centering\small\setlength{\tabcolsep}{4pt}",
            r"\addtocounter{table}{-1}\caption{Continued.}" if start else rf"\caption{{{caption}}}",
            r"\smallskip",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{columns}}}",
            *(r"\toprule", header, r"\midrule", *body[start : start + size], r"\bottomrule"),
            r"\end{tabular}}",
            r"\par\smallskip\footnotesize\raggedright",
            *(rf"{latex_text(note)}\par" for note in notes),
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def holds_prose(column: pd.Series) -> bool:
    """Whether the column's entries are long enough to need several lines."""
    return any(len(str(entry)) > 36 and " " in str(entry) for entry in column)


def _latex_heading(name: str) -> str:
    """On several lines, so that a long heading does not shrink the whole table."""
    lines = [latex_text(line) for line in wrap(name, 14, break_long_words=False, break_on_hyphens=False)]
    stack = r"\\".join(lines)
    return rf"\begin{{tabular}}[b]{{@{{}}c@{{}}}}{stack}\end{{tabular}}" if len(lines) > 1 else stack


def _latex_column(column: pd.Series) -> str:
    return "p{4.5cm}" if holds_prose(column) else "r" if holds_numbers(column) else "l"


def _grid(table: Table) -> list[list[str]]:
    return [list(map(str, row)) for row in [table.shown.columns, *table.shown.to_numpy()]]
