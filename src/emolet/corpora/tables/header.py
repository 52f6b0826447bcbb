"""Finding a table's header, and what each of its columns is for."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

from emolet.config.corpus import Columns
from emolet.corpora.labels import fold, tidy
from emolet.corpora.tables.sheets import SEPARATORS, Rows
from emolet.errors import InputError

MAX_TITLE_ROWS = 50

# Without case, spaces or punctuation. A column named as its role wins over the others.
USUAL_NAMES = {
    "file": "(audio|wav)?file(name|path)?|(audio|wav)(name|path)?|path|recording",
    "label": "labels?|emotion(label)?|class",
    "speaker": "(speaker|spk|actor|subject|participant)(id|name)?",
    "group": "(group|call|conversation)(id)?",
    "start": "(start|begin|onset|offset)(time)?(s|sec|seconds)?",
    "end": "(end|stop)(time)?(s|sec|seconds)?",
    "channel": "channel",
    "split": "split|partition|subset",
    "language": "language|lang",
}
_OTHER_UNITS = "(time)?(ms|msec|millis|milliseconds|samples?|frames?|min|minutes)"
_HOW_TO_MAP = "with --column {role}=HEADER or the corpus's key `columns: {{{role}: HEADER}}`"


@dataclass
class Header:
    sheet: str
    row: int
    names: list[str]
    positions: dict[str, int]  # of the column of each role that the table has

    def __str__(self) -> str:
        used = ", ".join(f"{role} = '{self.names[at]}'" for role, at in self.positions.items())
        unused = [
            f"'{name}'" for at, name in enumerate(self.names) if name and at not in self.positions.values()
        ]
        return f"Columns: {used}" + (f"; not used: {', '.join(unused)}" if unused else "")


def find_header(sheets: dict[str, Rows], columns: Columns, required: tuple[str, ...], path: Path) -> Header:
    """The first row that names the `required` columns. Its sheet is left at the row after it."""
    found = []
    others: list[list[str]] = [[]]
    for sheet, rows in sheets.items():
        for row in range(1, MAX_TITLE_ROWS + 2):
            try:
                names = [tidy(cell) for cell in next(rows, [])]
            except csv.Error:  # quotes in a title, or around cells that another separator divides
                continue
            if all(_candidates(role, names, columns) for role in required):
                found.append((sheet, row, names))
                break
            others.append([name for name in names if name])
    if not found:
        raise InputError(f"{path} {_describe_absence(others, columns, required)}")
    if found[0][0] in SEPARATORS and len(required) == 1:
        # A header of one column is found under every separator.
        found = [max(found, key=lambda header: len(header[2]))]
    if len(found) > 1:
        raise InputError(
            f"{path} has more than one table, in {' and '.join(sheet for sheet, _, _ in found)}; "
            "choose one with --sheet or the corpus's `sheet` key"
        )
    sheet, row, names = found[0]
    return Header(sheet, row, names, _positions(names, columns, f"{path}, row {row}"))


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", fold(name))


def _candidates(role: str, names: list[str], columns: Columns) -> list[int]:
    if (given := getattr(columns, role)) is not None:
        return [at for at, name in enumerate(names) if name and fold(name) == fold(given)]
    taken = {fold(header) for header in columns.model_dump().values() if header}
    free = {at: _bare(name) for at, name in enumerate(names) if fold(name) not in taken}
    exact = [at for at, name in free.items() if name == role]
    return exact or [at for at, name in free.items() if re.fullmatch(USUAL_NAMES[role], name)]


def _positions(names: list[str], columns: Columns, where: str) -> dict[str, int]:
    positions = {}
    for role, given in columns.model_dump().items():
        candidates = _candidates(role, names, columns)
        if len(candidates) > 1:
            both = " and ".join(f"'{names[at]}'" for at in candidates)
            raise InputError(
                f"{where}: {both} could each be the {role} column; "
                f"rename one, or choose {_HOW_TO_MAP.format(role=role)}"
            )
        if candidates:
            positions[role] = candidates[0]
        elif given:
            raise InputError(f"{where}: there is no column '{given}' for {role}, only {', '.join(names)}")
        elif given is None and role in ("start", "end"):
            # Passing over such a column would label the whole file where a span was meant.
            for name in names:
                if re.fullmatch(role + _OTHER_UNITS, _bare(name)):
                    raise InputError(f"{where}: '{name}' is not in seconds; convert it and call it '{role}'")
    if len(ends := positions.keys() & {"start", "end"}) == 1:
        (has,), (lacks,) = ends, {"start", "end"} - ends
        raise InputError(
            f"{where}: '{names[positions[has]]}' is read as the {has} of spans, but none as the {lacks}; "
            f"add one, name it {_HOW_TO_MAP.format(role=lacks)}, "
            f"or label whole files with --column {has}="
        )
    return positions


def _describe_absence(rows: list[list[str]], columns: Columns, required: tuple[str, ...]) -> str:
    def lacking(names: list[str]) -> list[str]:
        return [role for role in required if not _candidates(role, names, columns)]

    nearest = min(rows, key=lambda names: (len(lacking(names)), -len(names)))
    if not nearest:
        return "is empty"
    missing = lacking(nearest)
    wanted = " or ".join(f"'{getattr(columns, role) or role}'" for role in missing)
    return (
        f"has no column {wanted}; the row most like a header is {', '.join(nearest)[:200]!r}. "
        f"Add a header, or name the column {_HOW_TO_MAP.format(role=missing[0])}"
    )
