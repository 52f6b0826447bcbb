"""Writing a study's result files."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import pandas as pd

from emolet.atomic import atomic_path, write_text
from emolet.evaluation.comparisons import Contest, read_contests
from emolet.evaluation.selection import compared_pairs, featured
from emolet.evaluation.summaries import cell_rows, difference_rows, mcnemar_rows, score_rows
from emolet.report.csv_files import write_csv
from emolet.report.markup import as_latex, as_markdown, as_text
from emolet.report.table3 import wide_tables
from emolet.store.cells import CellEntry


def write_tables(cells: Sequence[CellEntry], folder: Path) -> str:
    """Write the files that docs/statistics.md lists into `folder`, and return Table 3 as plain text."""
    contests = read_contests(cells)
    shown = featured(contests)
    # Everything is computed first, so that bad input leaves no mix of old and new files.
    frames = {
        "predictions.parquet": stacked(contests, lambda contest: contest.predictions),
        "splits.parquet": stacked(contests, lambda contest: contest.splits),
        "cells.csv": stacked(contests, cell_rows),
        "mcnemar.csv": stacked(contests, mcnemar_rows),
        "differences.csv": stacked(
            contests,
            lambda contest: difference_rows(contest, compared_pairs(contest, shown.get(contest, []))),
        ),
        "table3.csv": stacked(contests, score_rows),
    }
    tables = wide_tables(contests)

    write_text(folder / "table3.md", "# Table 3\n\n" + "\n".join(map(as_markdown, tables)))
    write_text(folder / "table3.tex", "% Needs \\usepackage{booktabs}.\n" + "\n".join(map(as_latex, tables)))
    for name, frame in frames.items():
        if name.endswith(".csv"):
            write_csv(frame, folder / name)
        else:
            with atomic_path(folder / name) as partial:
                frame.to_parquet(partial, index=False)
    return "\n".join(f"Table 3. {as_text(table)}" for table in tables)


def stacked(contests: Iterable[Contest], rows_of: Callable[[Contest], pd.DataFrame]) -> pd.DataFrame:
    """The rows of all contests, between the columns that say where each comes from."""
    frames = [rows_of(contest).assign(**contest.identity) for contest in contests]
    # An empty frame would blur the columns' types, so it only serves where no other gives the header.
    rows = pd.concat([frame for frame in frames if len(frame)] or frames[:1], ignore_index=True)
    first, last = ["dataset", "protocol"], ["synthetic", "simulated", "clustered"]
    return rows[[*first, *(column for column in rows if column not in first + last), *last]]
