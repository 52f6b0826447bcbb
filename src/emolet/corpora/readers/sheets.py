"""The cells of a CSV, TSV or XLSX file, as text."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from emolet.config.settings import unknown
from emolet.errors import InputError

MAX_TEXT_BYTES = 200_000_000
MAX_WORKBOOK_BYTES = 500_000_000  # unpacked
SEPARATORS = {"commas": ",", "semicolons": ";", "tabs": "\t", "bars": "|"}
# Stands for a formula whose value was never computed, as in workbooks that programs write.
UNCOMPUTED = "=FORMULA()"

Rows = Iterator[list[str]]


@contextmanager
def open_sheets(path: Path, sheet: str | None, encoding: str) -> Iterator[dict[str, Rows]]:
    """The places where the table may be: each sheet of a workbook, or a text cut at each usual separator.

    The header tells which it is. Rows are read on demand, and empty ones are kept so that numbers hold.
    """
    suffix = path.suffix.lower()
    if suffix in (".xls", ".xlsb", ".ods", ".numbers"):
        raise InputError(f"{path} is in a format that cannot be read; save it as XLSX or CSV")
    try:
        if suffix in (".xlsx", ".xlsm"):
            stale = _inspect(path)
            with closing(_workbook(path, True)) as values, closing(_workbook(path, False)) as formulas:
                yield {
                    f"sheet '{name}'": _worksheet_rows(values[name], formulas[name], stale)
                    for name in _sheet_names(values, path, sheet)
                }
        else:
            text = _text(path, encoding)
            # Strict, because a quote that is never closed would swallow the rows after it.
            yield {
                name: csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
                for name, separator in SEPARATORS.items()
            }
    except (OSError, zipfile.BadZipFile, ParseError) as error:
        raise InputError(f"{path} cannot be read as a table: {error}") from None


def _text(path: Path, encoding: str) -> str:
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_TEXT_BYTES / 1e6:g} MB for a table")
    try:
        return path.read_text(encoding=encoding).removeprefix("\N{BYTE ORDER MARK}")
    except LookupError:
        raise InputError(f"encoding: '{encoding}' is unknown; cp1252 and utf-16 are examples") from None
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {encoding} text ({error}); save it as 'CSV UTF-8' or XLSX, or name its "
            "encoding, such as cp1252 or utf-16, with --encoding or the corpus's `encoding` key"
        ) from None


def _inspect(path: Path) -> bool:
    """Check a workbook's size, and say whether it asks for its formulas to be computed when it is opened."""
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
            raise InputError(f"{path} unpacks to more than the limit of {MAX_WORKBOOK_BYTES / 1e6:g} MB")
        # openpyxl reports this flag as set where it is absent.
        book = "xl/workbook.xml"
        return book in archive.namelist() and b'fullCalcOnLoad="1"' in archive.read(book)


def _workbook(path: Path, data_only: bool) -> Any:
    import openpyxl  # slow to import, and the Snakefile reads tables

    try:
        return openpyxl.load_workbook(path, read_only=True, data_only=data_only)
    except (KeyError, ValueError) as error:
        raise InputError(f"{path} is not an XLSX workbook: {error}") from None


def _sheet_names(workbook: Any, path: Path, wanted: str | None) -> list[str]:
    sheets = {sheet.title: sheet for sheet in workbook.worksheets}
    if wanted is None:
        return [name for name, sheet in sheets.items() if sheet.sheet_state == "visible"]
    if wanted not in sheets:
        raise InputError(f"{path}: {unknown('sheet', wanted, sheets)}")
    return [wanted]


def _worksheet_rows(values: Any, formulas: Any, stale: bool) -> Rows:
    """The rows of a sheet, of which openpyxl shows either the stored `values` or the `formulas`."""
    for sheet in (values, formulas):
        sheet.reset_dimensions()  # some programs declare too few rows, and openpyxl would stop there
    # XlsxWriter stores 0 for every formula, and asks for them to be computed.
    no_value = (None, 0) if stale else (None,)
    for row, sources in zip(values.iter_rows(), formulas.iter_rows(), strict=True):
        yield [
            UNCOMPUTED
            if source.data_type == "f" and cell.data_type == "n" and cell.value in no_value
            else _shown(cell)
            for cell, source in zip(row, sources, strict=True)
        ]


def _shown(cell: Any) -> str:
    """A cell as its user sees it: speaker 3 in the format `00` is `03`."""
    if cell.value is None:
        return ""
    if isinstance(cell.value, bool):
        return str(cell.value).upper()
    if isinstance(cell.value, int | float) and float(cell.value).is_integer():
        width = len(cell.number_format) if re.fullmatch("0+", cell.number_format) else 0
        return str(int(cell.value)).zfill(width)
    return str(cell.value)
