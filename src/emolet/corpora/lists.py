"""The lists and tables that come with a published corpus."""

from collections.abc import Iterator
from pathlib import Path

from emolet.errors import InputError


def read_list(
    path: Path, separator: str | None, cells: int, optional: int = 0, comment: str | tuple[()] = ()
) -> Iterator[tuple[str, list[str]]]:
    """The place and the first `cells` cells of each line, of which the last `optional` may be empty.

    A `separator` of None cuts at spaces.
    """
    try:
        # Only transcripts hold more than ASCII, and no reader uses them.
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None
    name = str(path)
    for number, line in enumerate(text.split("\n"), start=1):
        if line.strip() and not line.startswith(comment):
            found = [cell.strip(' \t"') for cell in line.split(separator, cells)[:cells]]
            found += [""] * (cells - len(found))
            if not all(found[: cells - optional]):
                raise InputError(f"{name}, line {number}: {line[:80]!r} is not as in the published file")
            yield f"{name}, line {number}", found
