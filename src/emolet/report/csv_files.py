"""Writing a table as CSV, with users' text kept as text."""

from pathlib import Path

import pandas as pd

from emolet.atomic import write_text
from emolet.report.spreadsheet import without_formula


def write_csv(rows: pd.DataFrame, path: Path) -> None:
    safe = rows.reset_index(drop=True).convert_dtypes().apply(_without_formulas)
    header = [without_formula(str(name)) for name in rows.columns]
    write_text(path, safe.to_csv(index=False, header=header, lineterminator="\n"))


def _without_formulas(column: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(column):
        return column
    return column.map(lambda cell: without_formula(cell) if isinstance(cell, str) else cell)
