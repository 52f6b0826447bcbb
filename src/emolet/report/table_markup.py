"""A table of the report as Markdown or LaTeX."""

import re

import pandas as pd

from emolet.analysis.markup import latex_text, markdown_text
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
    header, *body = (" & ".join(map(latex_text, row)) + r" \\" for row in _grid(table))
    columns = "".join(_latex_column(column) for _, column in table.shown.items())
    lines = [r"% Needs \usepackage{booktabs,graphicx}."]
    for start in range(0, len(body) or 1, _ROWS_OF_A_FLOAT):
        notes = table.notes if start + _ROWS_OF_A_FLOAT >= len(body) else ()
        lines += [
            r"\begin{table}[htbp]",
            r"\centering\small\setlength{\tabcolsep}{4pt}",
            r"\addtocounter{table}{-1}\caption{Continued.}"
            if start
            else rf"\caption{{{latex_text(table.caption)}}}",
            r"\smallskip",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{columns}}}",
            *(r"\toprule", header, r"\midrule", *body[start : start + _ROWS_OF_A_FLOAT], r"\bottomrule"),
            r"\end{tabular}}",
            r"\par\smallskip\footnotesize\raggedright",
            *(rf"{latex_text(note)}\par" for note in notes),
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def holds_prose(column: pd.Series) -> bool:
    """Whether the column's entries are long enough to need several lines."""
    return any(len(str(entry)) > 36 and " " in str(entry) for entry in column)


def _latex_column(column: pd.Series) -> str:
    return "p{5.5cm}" if holds_prose(column) else "r" if holds_numbers(column) else "l"


def _grid(table: Table) -> list[list[str]]:
    return [list(map(str, row)) for row in [table.shown.columns, *table.shown.to_numpy()]]
