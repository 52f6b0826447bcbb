"""Reading and checking the small files of cells. They stay in Arrow, since a report reads hundreds."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from emolet.errors import InputError
from emolet.store.cells import PREDICTIONS_FILE, CellEntry


def read_table(path: Path) -> pd.DataFrame:
    """A Parquet or CSV file."""
    if path.suffix != ".csv":
        return _read_parquet(path).to_pandas(use_threads=False)
    try:
        return pd.read_csv(path)
    except (OSError, ValueError) as error:
        raise _unreadable(path, error) from error


def read_clips(path: Path, text_columns: list[str]) -> pa.Table:
    """A Parquet file with one row a clip, sorted by clip_id."""
    clips = _read_parquet(path).replace_schema_metadata()
    for name in ["clip_id", *text_columns]:
        column = clips[name] if name in clips.column_names else None
        if column is None or column.type not in (pa.string(), pa.large_string()) or column.null_count:
            raise InputError(f"{path} needs a column {name!r} with text in every row.")
    if len(clips["clip_id"].unique()) < len(clips):
        ids = clips["clip_id"].to_pandas()
        raise InputError(f"{path} lists the clip {ids[ids.duplicated()].iloc[0]!r} more than once.")
    return clips.sort_by("clip_id")


def read_split(entry: CellEntry, labels: dict[str, str]) -> tuple[pa.Table, set[tuple[str, str]]]:
    """The cell's split, and its test clips with their labels."""
    split = read_clips(entry.split, ["speaker", "part"]).select(["clip_id", "speaker", "part"])
    parts = dict(zip(split["clip_id"].to_pylist(), split["part"].to_pylist(), strict=True))
    if unknown := parts.keys() - labels.keys():
        raise InputError(f"{entry.split} lists the clip {min(unknown)!r}, which {entry.manifest} lacks.")
    tested = {(clip, labels[clip]) for clip, part in parts.items() if part == "test"}
    return split.add_column(0, "seed", [np.full(len(split), entry.seed)]), tested


def read_predictions(entry: CellEntry, tested: set[tuple[str, str]]) -> pa.Table:
    """A cell's predictions, which pair with other systems' only if they are for the same clips and labels."""
    path = entry.folder / PREDICTIONS_FILE
    found = read_clips(path, ["speaker", "label", "predicted"])
    if odd := set(zip(found["clip_id"].to_pylist(), found["label"].to_pylist(), strict=True)) ^ tested:
        raise InputError(
            f"{path} does not match the test clips and labels of seed {entry.seed}, first at the clip "
            f"{min(odd)[0]!r}. Delete its folder and run again."
        )
    found = found.append_column("system", pa.repeat(entry.system, len(found)))
    return found.append_column("seed", [np.full(len(found), entry.seed)])


def _read_parquet(path: Path) -> pa.Table:
    try:
        with pq.ParquetFile(path) as file:
            return file.read(use_threads=False)
    except (OSError, pa.ArrowException) as error:
        raise _unreadable(path, error) from error


def _unreadable(path: Path, error: Exception) -> InputError:
    return InputError(f"Cannot read {path}: {error}. Delete its folder and run again.")
