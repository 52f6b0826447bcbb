"""A corpus described by a table of labels: one row a file, or a span or channel of one."""

import csv
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from emolet.audio.formats import AUDIO_SUFFIXES, extracted_videos
from emolet.config.corpus import CorpusSettings, parse_channel
from emolet.corpora.readers.header import TableHeader, find_header
from emolet.corpora.readers.sheets import SEPARATORS, UNCOMPUTED, Rows, open_sheets
from emolet.corpora.readers.times import Notation, find_notation
from emolet.corpora.readers.unused_columns import is_index, suspect_columns
from emolet.corpora.recording import SET_NAMES, Listing, Recording, quoted
from emolet.corpora.vocabulary import fold_case, is_placeholder, tidy
from emolet.errors import InputError

MAX_ROWS = 1_000_000

_FORMULA = re.compile(r"=\$?[A-Za-z][\w.$]*[(\d]")


def read(settings: CorpusSettings, root: Path, labelled: bool = True) -> Listing:
    """List the rows of the table `settings.manifest`, whose paths start from `root`."""
    table = settings.manifest
    assert table is not None
    listing = Listing()
    required = ("file", "label") if labelled and not settings.clusters else ("file",)
    with open_sheets(table, settings.sheet, settings.encoding) as sheets:
        header = find_header(sheets, settings.columns, required, table)
        rows, unused = _read_rows(sheets[header.sheet], header, table, listing.errors)
    if not rows and not listing.errors:
        raise InputError(f"{table} has a header but no rows")

    files, notes = _locate_files({row["file"] for row in rows.values() if row["file"]}, root)
    if suspects := list(suspect_columns(header, list(rows.values()), unused, settings.columns, files)):
        raise InputError("\n".join(f"{table}: {suspect}" for suspect in suspects))

    notation = find_notation(rows.values(), header.per_second)
    others = _attribute_columns(header, unused)
    for place, (number, row) in enumerate(rows.items()):
        try:
            _require_values(row)
            recording = _describe(row, number, files[row["file"]], notation)
            recording.attributes = {name: cells[place] for name, cells in others.items()}
            listing.recordings.append(recording)
        except ValueError as error:
            listing.errors.append(f"row {number}: {error}")
    if "label" in header.positions:
        listing.label_column = header.names[header.positions["label"]]
    listing.notes += [str(header), *notes]
    return listing


def _read_rows(
    sheet: Rows, header: TableHeader, table: Path, errors: list[str]
) -> tuple[dict[int, dict[str, str]], dict[int, list[str]]]:
    """The cells of each row by role, under the number that a spreadsheet shows beside the row.

    Also the cells of those rows in each column that has no role.
    """
    rows = {}
    unused: dict[int, list[str]] = {
        at: [] for at in range(len(header.names)) if at not in header.positions.values()
    }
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
                for at, column in unused.items():
                    column.append(cells[at].strip() if at < len(cells) else "")
            if len(rows) + len(errors) > MAX_ROWS:
                raise InputError(f"{table} has more than the limit of {MAX_ROWS:,} rows")
    except csv.Error as error:
        raise InputError(f"{table}, row {number + 1}: a quotation mark is out of place ({error})") from None
    return rows, unused


def _attribute_columns(header: TableHeader, unused: dict[int, list[str]]) -> dict[str, list[str]]:
    """The columns without a role that have a header. Of two with one header, the later gets its number."""
    columns: dict[str, list[str]] = {}
    for at, cells in unused.items():
        if (name := header.names[at]) and not is_index(at, header, unused):
            cells = ["" if cell == UNCOMPUTED else cell for cell in cells]
            columns[f"{name} (column {at + 1})" if name in columns else name] = cells
    return columns


def _repeats_header(row: dict[str, str], header: TableHeader) -> bool:
    """As happens where tables were joined."""
    return all(tidy(row[role]) == header.names[at] for role, at in header.positions.items())


def _require_values(row: dict[str, str]) -> None:
    # A file's name may really start like a formula.
    if roles := [
        role for role, text in row.items() if text == UNCOMPUTED or (role != "file" and _FORMULA.match(text))
    ]:
        raise ValueError(
            f"a formula with no stored value stands for the {' and the '.join(roles)}; "
            "open the table in a spreadsheet program and save it, or write values"
        )
    if not row["file"]:
        raise ValueError(
            f"no file (the row holds {quoted(filter(None, row.values()))}); "
            "fill it in, also where cells are merged, or delete the row"
        )


def _describe(row: dict[str, str], number: int, file: Path, notation: Notation) -> Recording:
    start, end = notation.span(row)
    split = fold_case(row.get("split", ""))
    if split not in SET_NAMES and not is_placeholder(split):
        raise ValueError(f"the split '{row['split']}' is not train, validation or test")
    return Recording(
        file,
        label=row.get("label", ""),
        speaker=row.get("speaker", ""),
        group=row.get("group", ""),
        start=start,
        end=end,
        channel=parse_channel(row["channel"]) if row.get("channel") else None,
        part=SET_NAMES.get(split, ""),
        language=row.get("language", ""),
        row=number,
    )


def _locate_files(typed: Iterable[str], root: Path) -> tuple[dict[str, Path], list[str]]:
    """The file that each typed path means, and notes on folders that were taken to have moved.

    A path that fits no file, or several, is kept as typed, and so is reported as missing.
    """
    finder = _Finder(root)
    paths = {text: posixpath.normpath(text.strip('"').replace("\\", "/")) for text in typed}
    files = {text: finder.find(path) for text, path in paths.items()}

    notes = []
    absolute = {text: path for text, path in paths.items() if re.match("/|[A-Za-z]:/", path)}
    if absolute and not any(files[text] for text in absolute):
        # All paths lose the same folders, so that angry/1.wav and sad/1.wav cannot become one file.
        shared = posixpath.commonprefix([posixpath.dirname(path) + "/" for path in absolute.values()])
        for cut in (slash.end() for slash in re.finditer("/", shared)):
            moved = {text: finder.find(path[cut:].lstrip("/")) for text, path in absolute.items()}
            if any(moved.values()):
                files |= moved
                notes.append(f"Paths under {shared[:cut]} are read from {root.absolute()}")
                break
    return {text: file or root / paths[text] for text, file in files.items()}, notes


class _Finder:
    """Finds a path as Windows and macOS do, in any letter case, and as they show it, without its suffix."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.folders: dict[Path, dict[str, list[Path]]] = {}

    def find(self, path: str) -> Path | None:
        try:
            file = self.root / path
            return file if file.is_file() else self._find_loosely(file)
        except OSError:  # such as a name that is too long
            return None

    def _find_loosely(self, path: Path) -> Path | None:
        parent = path.parent if path.parent.is_dir() else self._find_loosely(path.parent)
        if parent is None or not parent.is_dir():
            return None
        if parent not in self.folders:
            self.folders[parent] = defaultdict(list)
            entries = list(parent.iterdir())
            extracted = extracted_videos(entries)
            for entry in entries:
                self.folders[parent][fold_case(entry.name)].append(entry)
                if entry.suffix.lower() in AUDIO_SUFFIXES and entry not in extracted:
                    self.folders[parent][fold_case(entry.stem)].append(entry)
        matches = self.folders[parent].get(fold_case(path.name), [])
        return matches[0] if len(matches) == 1 else None
