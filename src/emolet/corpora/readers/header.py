"""Finding a table's header, and what each of its columns is for."""

import csv
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from emolet.config.corpus import Columns
from emolet.corpora.readers.sheets import SEPARATORS, Rows
from emolet.corpora.readers.times import TIME_ROLES
from emolet.corpora.recording import quoted
from emolet.corpora.vocabulary import fold_case, tidy, words
from emolet.errors import InputError

MAX_TITLE_ROWS = 50

_SECONDS = "(time)?(s|sec|seconds)?"
_MILLISECONDS = "ms|msecs?|millis|milliseconds?"
_OTHER_UNITS = "samples?|frames?|mins?|minutes|mm|us|ns"
_UNIT = f"(time)?(in)?(s|secs?|seconds|h*m+s+(ms|f*)|minsec|{_MILLISECONDS}|{_OTHER_UNITS})?"

# Without case, spaces or punctuation. A column named as its role wins, and then the first pattern that fits.
USUAL_NAMES = {
    "file": ["(audio|wav)?file(name|path)?|(audio|wav)(name|path)?|path|recording"],
    "label": ["labels?|emotion(label)?|class"],
    "speaker": ["(speaker|spk|actor|subject|participant)(id|name)?"],
    "group": ["(group|call|conversation)(id)?"],
    "start": [f"(start|begin|onset){_SECONDS}", f"offset{_SECONDS}", f"(start|begin|onset){_UNIT}"],
    "end": [f"(end|stop){_SECONDS}", f"(end|stop){_UNIT}"],
    "duration": [f"dur(ation)?{_SECONDS}", f"dur(ation)?{_UNIT}"],
    "channel": ["channel"],
    "split": ["split|partition|subset"],
    "language": ["language|lang"],
}


@dataclass
class TableHeader:
    """Where a table's header is (`row` counts from 1), its cells, and the role of each column."""

    sheet: str
    row: int
    names: list[str]
    positions: dict[str, int]  # of the column of each role that the table has
    per_second: int  # how many of its times make a second

    def __str__(self) -> str:
        used = ", ".join(f"{role} = '{self.names[at]}'" for role, at in self.positions.items())
        taken = self.positions.values()
        unused = [f"'{name}'" for at, name in enumerate(self.names) if name and at not in taken]
        return f"Columns: {used}" + (f"; not used: {', '.join(unused)}" if unused else "")


def find_header(
    sheets: dict[str, Rows], columns: Columns, required: tuple[str, ...], path: Path
) -> TableHeader:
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
    where = f"{path}, row {row}"
    # A column without a header can be given a role by its number.
    for at, name in enumerate(names):
        if not name and f"column {at + 1}" in dict(columns).values():
            names[at] = f"column {at + 1}"
    positions = _positions(names, columns, where)
    timed = [names[at] for role, at in positions.items() if role in TIME_ROLES]
    return TableHeader(sheet, row, names, positions, _per_second(timed, where))


def advise(**headers: str) -> str:
    """How to give columns their roles, on the command line and in a study."""
    options = " ".join(f"--column {shlex.quote(f'{role}={header}')}" for role, header in headers.items())
    keys = ", ".join(
        f"{role}: {header if header == 'HEADER' else repr(header)}" for role, header in headers.items()
    )
    return f"with {options} or the corpus's key `columns: {{{keys}}}`"


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", fold_case(name))


def _candidates(role: str, names: list[str], columns: Columns) -> list[int]:
    if (given := getattr(columns, role)) is not None:
        return [at for at, name in enumerate(names) if name and fold_case(name) == fold_case(given)]
    taken = {fold_case(header) for header in columns.model_dump().values() if header}
    free = {at: _bare(name) for at, name in enumerate(names) if fold_case(name) not in taken}
    patterns = [role, *USUAL_NAMES[role]]
    # An offset ends what has an onset, and otherwise starts what has a duration.
    starts = _candidates("start", names, columns) if role == "end" else []
    if any(_bare(names[at]).startswith("onset") for at in starts):
        patterns.append(f"offset{_UNIT}")
    for pattern in patterns:
        if matches := [at for at, name in free.items() if re.fullmatch(pattern, name)]:
            return matches
    return []


def _positions(names: list[str], columns: Columns, where: str) -> dict[str, int]:
    positions: dict[str, int] = {}
    for role, given in columns.model_dump().items():
        if role == "duration" and ("start" not in positions or "end" in positions):
            continue
        candidates = _candidates(role, names, columns)
        if len(candidates) > 1:
            both = " and ".join(f"'{names[at]}'" for at in candidates)
            raise InputError(
                f"{where}: {both} could each be the {role} column; "
                f"rename one, or choose {advise(**{role: 'HEADER'})}"
            )
        if candidates:
            positions[role] = candidates[0]
        elif given:
            raise InputError(f"{where}: there is no column '{given}' for {role}, only {', '.join(names)}")
    timed = [role for role in TIME_ROLES if role in positions]
    if len(timed) == 1:
        has, lacks = ("start", "end") if "start" in timed else ("end", "start")
        raise InputError(
            f"{where}: '{names[positions[has]]}' is read as the {has} of spans, but none as the {lacks}; "
            f"add one, name it {advise(**{lacks: 'HEADER'})}, "
            f"or label whole files with --column {has}="
        )
    return positions


def _per_second(headers: list[str], where: str) -> int:
    """How many of the numbers in the columns of times make a second, as their headers say."""
    units = set()
    for name in headers:
        unit = re.sub("^(start|begin|onset|offset|end|stop|duration)(time)?", "", "".join(words(name)[-1:]))
        # `t_min` is the start of an interval in Praat.
        if re.fullmatch(_OTHER_UNITS, unit) and not re.fullmatch("(t|x|time)min", _bare(name)):
            raise InputError(
                f"{where}: '{name}' is not in seconds or milliseconds; convert and rename it, "
                f"or label whole files {advise(start='', end='')}"
            )
        units.add(1000 if re.fullmatch(_MILLISECONDS, unit) else 1)
    if len(units) > 1:
        raise InputError(f"{where}: only one of {quoted(headers)} is named as milliseconds; use one unit")
    return max(units, default=1)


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
        f"Add a header, or name the column {advise(**{missing[0]: 'HEADER'})}"
    )
