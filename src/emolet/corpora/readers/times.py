"""The spans of a table: in seconds or milliseconds, as on a clock, or as pandas writes them."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from emolet.corpora.vocabulary import NUMBER, is_placeholder

TIME_ROLES = ("start", "end", "duration")
DAY = 86_400

_NUMBER = f"(?![-+]){NUMBER}"
_CLOCK = r"(\d+:){1,2}[0-5]\d([.,]\d+)?"
_TIMEDELTA = rf"(?P<days>\d+) days?(,? (?P<clock>{_CLOCK}))?"
_ISO = r"P(?:(\d+)D)?T(?:(\d+)H)?(?:(\d+)M)?(\d+\.?\d*)S"
_GROUPED = r"[1-9]\d{0,2}[.,]\d{3}"


@dataclass
class Notation:
    """How one table writes its times."""

    mark: str  # the decimal mark
    per_second: float  # how many of its plain numbers make a second
    open_ends: bool  # whether an empty end means the end of the file

    def span(self, row: dict[str, str]) -> tuple[float | None, float | None]:
        """A row's start and end in seconds. None is the start or the end of the file."""
        last = "duration" if "duration" in row else "end"
        start, end = (parse_time(row.get(role, ""), self.mark, self.per_second) for role in ("start", last))
        if start is not None and end is None and (self.open_ends or row[last] == "NaT"):
            return start or None, None
        if start is None and (end is None or last == "duration"):
            return None, None
        if start is None or end is None:
            problem = f"only one of start and {last} is given; give both"
            if placeholder := row["start" if start is None else last]:
                problem = f"'{placeholder}' is not a time; give both times"
            raise ValueError(f"{problem}, or neither for the whole file")
        if last == "duration":
            end = round(start + end, 9)
        if end <= start:
            raise ValueError(f"the span ends at {end:g} s, which is not after its start")
        return start, end


def find_notation(rows: Collection[dict[str, str]], per_second: int) -> Notation:
    """How `rows`, each with its cells by role, write times. By the header, `per_second` make a second."""
    times = {row.get(role, "") for row in rows for role in TIME_ROLES}
    proofs = (time for time in times if "," in time and not re.fullmatch(_GROUPED, time))
    mark = "," if any(re.fullmatch(f"{_NUMBER}|{_CLOCK}", time) for time in proofs) else "."
    # pandas writes NaT, which is audformat's end of the file, as an empty cell.
    notation = Notation(mark, per_second, any(re.fullmatch(f"{_TIMEDELTA}|{_ISO}", time) for time in times))
    if not any(times):
        return notation
    lengths = []
    for row in rows:
        with suppress(ValueError):
            start, end = notation.span(row)
            if end is not None:
                lengths.append(end - (start or 0))
    # Spreadsheets count durations in days, and pandas leaves them so. No clip lasts under a millisecond.
    if lengths and max(lengths) < 0.001 and per_second == 1:
        return Notation(mark, 1 / DAY, open_ends=True)
    return notation


def parse_time(text: str, mark: str, per_second: float = 1) -> float | None:
    """Seconds from `12.5`, `1:02.5` or `0 days 00:01:02.5`, in a table whose decimal mark is `mark`."""
    if not text:
        return None
    if len(text) <= 40:
        if re.fullmatch(_GROUPED, text) and mark not in text:
            raise ValueError(
                f"'{text}' could be a fraction or thousands of seconds; write all times with a decimal point "
                "and without separators for thousands"
            )
        if re.fullmatch(_NUMBER, text):
            number = float(text.replace(",", "."))
            return number if per_second == 1 else round(number / per_second, 6)
        if re.fullmatch(_CLOCK, text):
            return _seconds(text.replace(",", ".").split(":"))
        if delta := re.fullmatch(_TIMEDELTA, text):
            return int(delta["days"]) * DAY + (parse_time(delta["clock"] or "", mark) or 0.0)
        if iso := re.fullmatch(_ISO, text):
            days, *clock = iso.groups("0")
            return int(days) * DAY + _seconds(clock)
    if is_placeholder(text, "label") or text == "None":
        return None
    raise ValueError(f"'{text}' is not a time; write seconds, such as 62.5, or 1:02.5")


def _seconds(clock: list[str]) -> float:
    return sum(float(part) * 60**place for place, part in enumerate(reversed(clock)))
