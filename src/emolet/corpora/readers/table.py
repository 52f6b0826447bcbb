"""A corpus described by a table of labels: one row a file, or a span or channel of one."""

import csv
from pathlib import Path

from emolet.config.corpus import CorpusSettings, parse_channel
from emolet.corpora.labels import fold, tidy
from emolet.corpora.recording import PARTS, Listing, Recording
from emolet.corpora.tables.header import Header, find_header
from emolet.corpora.tables.paths import locate_files
from emolet.corpora.tables.sheets import SEPARATORS, Rows, open_sheets
from emolet.corpora.tables.times import decimal_mark, parse_time
from emolet.errors import InputError

MAX_ROWS = 1_000_000

# Where these columns exist, every row must fill them: an unknown speaker could be on both sides of a split.
_FILLED = ("file", "label", "speaker", "group", "split")
_SPREADSHEET_ERRORS = ("#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!")


def read(settings: CorpusSettings, root: Path) -> Listing:
    table = settings.manifest
    assert table is not None
    listing = Listing()
    required = ("file",) if settings.clusters else ("file", "label")
    with open_sheets(table, settings.sheet, settings.encoding) as sheets:
        header = find_header(sheets, settings.columns, required, table)
        rows = _read_rows(sheets[header.sheet], header, table, listing.errors)
    if not rows and not listing.errors:
        raise InputError(f"{table} has a header but no rows")

    # A column that nobody has filled in is as good as none.
    filled = [role for role in _FILLED if role in required or any(row.get(role) for row in rows.values())]
    files, notes = locate_files({row["file"] for row in rows.values() if row["file"]}, root)
    mark = decimal_mark(row.get(role, "") for row in rows.values() for role in ("start", "end"))
    for number, row in rows.items():
        try:
            _require(row, filled)
            listing.recordings.append(_describe(row, number, files[row["file"]], mark))
        except ValueError as error:
            listing.errors.append(f"row {number}: {error}")
    listing.notes += [str(header), *notes]
    return listing


def _read_rows(sheet: Rows, header: Header, table: Path, errors: list[str]) -> dict[int, dict[str, str]]:
    """The cells of each row by role, under the number that a spreadsheet shows beside the row."""
    rows = {}
    number = header.row
    is_text = header.sheet in SEPARATORS
    try:
        for number, cells in enumerate(sheet, start=header.row + 1):
            row = {role: cells[at] if at < len(cells) else "" for role, at in header.positions.items()}
            # A file's name may really hold two spaces in a row.
            row = {
                role: text.replace("\0", "").strip() if role == "file" else tidy(text)
                for role, text in row.items()
            }
            if is_text and "".join(cells[len(header.names) :]).strip():
                errors.append(
                    f"row {number} has more cells than the header; quote values that hold {header.sheet}"
                )
            elif any(row.values()) and not _repeats_header(row, header):
                rows[number] = row
            if len(rows) + len(errors) > MAX_ROWS:
                raise InputError(f"{table} has more than the limit of {MAX_ROWS:,} rows")
    except csv.Error as error:
        raise InputError(f"{table}, row {number + 1}: a quotation mark is out of place ({error})") from None
    return rows


def _repeats_header(row: dict[str, str], header: Header) -> bool:
    """As happens where tables were joined."""
    return all(tidy(row[role]) == header.names[at] for role, at in header.positions.items())


def _require(row: dict[str, str], roles: list[str]) -> None:
    if missing := [role for role in roles if not row[role] or row[role] in _SPREADSHEET_ERRORS]:
        held = ", ".join(f"'{text}'" for text in row.values() if text)
        raise ValueError(
            f"no {' and no '.join(missing)} (the row holds {held}); fill it in or delete the row"
        )


def _describe(row: dict[str, str], number: int, file: Path, mark: str) -> Recording:
    start, end = (parse_time(row.get(role, ""), mark) for role in ("start", "end"))
    if (start is None) != (end is None):
        raise ValueError("only one of start and end is given; give both, or neither for the whole file")
    if end is not None and end <= (start or 0):
        raise ValueError(f"the span ends at {end:g} s, which is not after its start")
    split = fold(row.get("split", ""))
    if split and split not in PARTS:
        raise ValueError(f"the split '{row['split']}' is not train, validation or test")
    return Recording(
        file,
        label=row.get("label", ""),
        speaker=row.get("speaker", ""),
        group=row.get("group", ""),
        start=start,
        end=end,
        channel=parse_channel(row["channel"]) if row.get("channel") else None,
        part=PARTS.get(split, ""),
        language=row.get("language", ""),
        row=number,
    )
