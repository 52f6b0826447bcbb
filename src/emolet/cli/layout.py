"""Tables, times and sizes for a terminal."""

from collections.abc import Sequence


def columns(rows: Sequence[Sequence[object]], names: int) -> str:
    """The first `names` columns are aligned left, and the rest right."""
    texts = [list(map(str, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    return "\n".join(
        "  ".join(
            text.ljust(widths[place]) if place < names else text.rjust(widths[place])
            for place, text in enumerate(row)
        ).rstrip()
        for row in texts
    )


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:,.1f} h"


def size(megabytes: float) -> str:
    if megabytes < 10:
        return f"{megabytes:.1f} MB"
    return f"{megabytes:.0f} MB" if megabytes < 1000 else f"{megabytes / 1000:,.1f} GB"
