"""A table of files and spans to predict. It is read as a corpus's table is, and needs no labels."""

from collections.abc import Iterator
from pathlib import Path

from emolet.config.corpus import CorpusSettings
from emolet.corpora.readers import table
from emolet.corpora.recording import Recording, sum_up
from emolet.errors import InputError
from emolet.inference.recordings import Cutter, Window

_UNUSED_ROLES = dict.fromkeys(("label", "speaker", "group", "split", "language"), "")


def read_spans(
    path: Path, columns: dict[str, str] | None = None, sheet: str | None = None, encoding: str = "utf-8"
) -> list[Recording]:
    """The table's rows. Its paths start from its own folder."""
    keys = {
        "manifest": path,
        "columns": _UNUSED_ROLES | (columns or {}),
        "sheet": sheet,
        "encoding": encoding,
    }
    listing = table.read(CorpusSettings.parse(keys), path.parent, labelled=False)
    if listing.errors:
        raise InputError("\n".join(f"{path}, {error}" for error in sum_up(listing.errors)))
    return listing.recordings


def names_channels(rows: list[Recording]) -> bool:
    return any(row.channel is not None for row in rows)


def span_recordings(
    path: Path, rows: list[Recording], cutter: Cutter
) -> Iterator[tuple[str, Iterator[Window]]]:
    """Each row of the table at `path`, as `Predictor.outcomes` takes it."""

    def windows(row: Recording) -> Iterator[Window]:
        try:
            yield from cutter.span(row)
        except InputError as error:
            raise InputError(f"{path}, row {row.row}: {error}") from None

    return ((str(row.file), windows(row)) for row in rows)
