"""Writing a study's result files."""

from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from emolet.analysis.cells import CellEntry
from emolet.analysis.contests import Contest, read_contests
from emolet.analysis.markup import as_latex, as_markdown, as_text
from emolet.analysis.spreadsheet import without_formula
from emolet.analysis.summaries import cell_rows, difference_rows, mcnemar_rows, score_rows
from emolet.analysis.table3 import wide_tables
from emolet.atomic import atomic_path, write_text


def write_tables(cells: Sequence[CellEntry], folder: Path) -> str:
    """Write the files that docs/statistics.md lists into `folder`, and return Table 3 as plain text."""
    contests = read_contests(cells)
    # Everything is computed first, so that bad input leaves no mix of old and new files.
    frames = {
        "predictions.parquet": _stacked(contests, lambda contest: contest.predictions),
        "splits.parquet": _stacked(contests, lambda contest: contest.splits),
        "cells.csv": _stacked(contests, cell_rows),
        "mcnemar.csv": _stacked(contests, mcnemar_rows),
        "differences.csv": _stacked(contests, difference_rows),
        "table3.csv": _stacked(contests, score_rows),
    }
    systems = list(dict.fromkeys(entry.system for entry in cells))
    tables = wide_tables(frames["table3.csv"], frames["differences.csv"], systems)

    write_text(folder / "table3.md", "# Table 3\n\n" + "\n".join(map(as_markdown, tables)))
    write_text(folder / "table3.tex", "% Needs \\usepackage{booktabs}.\n" + "\n".join(map(as_latex, tables)))
    for name, frame in frames.items():
        with atomic_path(folder / name) as partial:
            if partial.suffix == ".parquet":
                frame.to_parquet(partial, index=False)
            else:
                frame.convert_dtypes().apply(_without_formulas).to_csv(partial, index=False)
    return "\n".join(f"Table 3. {as_text(table)}" for table in tables)


def _stacked(contests: list[Contest], rows_of: Callable[[Contest], pd.DataFrame]) -> pd.DataFrame:
    frames = [rows_of(contest).assign(**contest.identity) for contest in contests]
    # An empty frame would blur the columns' types, so it only serves where no other gives the header.
    stacked = pd.concat([frame for frame in frames if len(frame)] or frames[:1], ignore_index=True)
    first, last = ["dataset", "protocol"], ["synthetic", "simulated", "clustered"]
    return stacked[[*first, *(column for column in stacked if column not in first + last), *last]]


def _without_formulas(column: pd.Series) -> pd.Series:
    if not isinstance(column.dtype, pd.StringDtype):
        return column
    return column.map(without_formula, na_action="ignore")
