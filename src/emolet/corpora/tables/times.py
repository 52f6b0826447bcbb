"""The `start` and `end` of spans, in seconds or as on a clock."""

import re
from collections.abc import Iterable

_NUMBER = r"(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,2})?"
_CLOCK = r"(\d+:){1,2}[0-5]\d([.,]\d+)?"
_GROUPED = r"[1-9]\d{0,2}[.,]\d{3}"


def decimal_mark(times: Iterable[str]) -> str:
    """A comma if some time can only be read with a decimal comma, and otherwise a point."""
    proofs = (time for time in times if "," in time and not re.fullmatch(_GROUPED, time))
    return "," if any(re.fullmatch(f"{_NUMBER}|{_CLOCK}", time) for time in proofs) else "."


def parse_time(text: str, mark: str) -> float | None:
    """Seconds from `12.5`, `1:02.5` or `0:01:02.5`, in a table whose decimal mark is `mark`."""
    if not text:
        return None
    if len(text) > 30 or not re.fullmatch(f"{_NUMBER}|{_CLOCK}", text):
        raise ValueError(f"'{text}' is not a time; write seconds, such as 62.5, or 1:02.5")
    if re.fullmatch(_GROUPED, text) and mark not in text:
        raise ValueError(
            f"'{text}' could be a fraction or thousands of seconds; write all times with a decimal point "
            "and without separators for thousands"
        )
    return sum(
        float(part) * 60**place for place, part in enumerate(reversed(text.replace(",", ".").split(":")))
    )
