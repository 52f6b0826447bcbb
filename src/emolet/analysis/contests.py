"""Reading a study's cells into contests: all systems on one dataset under one protocol."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from emolet.analysis.cells import FINISHED, MAJORITY, PREDICTIONS_FILE, CellEntry, read_record
from emolet.errors import InputError

PREDICTION_COLUMNS = ["system", "seed", "clip_id", "speaker", "label", "predicted"]


@dataclass(frozen=True)
class Contest:
    """The cells that share a dataset and a protocol, and so the splits of each seed."""

    records: dict[CellEntry, dict[str, Any]]
    manifest: pd.DataFrame  # indexed by clip_id
    splits: pd.DataFrame  # seed, clip_id, speaker, part
    predictions: pd.DataFrame  # PREDICTION_COLUMNS and p_<class>, for the finished cells

    @property
    def identity(self) -> dict[str, Any]:
        """The columns that every file repeats, so that no row hides what speech it came from."""
        entry = next(iter(self.records))
        return {key: getattr(entry, key) for key in ("dataset", "protocol", "synthetic", "simulated")}

    @property
    def folds(self) -> int:
        return next(iter(self.records)).folds

    @property
    def systems(self) -> list[str]:
        return list(dict.fromkeys(entry.system for entry in self.records))

    def seeds(self, system: str) -> list[int]:
        """All seeds of a system, whether their cells finished or diverged."""
        return [entry.seed for entry in self.records if entry.system == system]

    def predictions_of(self, system: str) -> pd.DataFrame:
        if system == MAJORITY:
            return self._majority_predictions()
        return self.predictions[self.predictions["system"] == system]

    def paired(self, system: str, other: str) -> pd.DataFrame:
        """The predictions of `system`, beside a column `other`, for the seeds that both finished."""
        theirs = self.predictions_of(other)[["seed", "clip_id", "predicted"]]
        theirs = theirs.rename(columns={"predicted": "other"})
        return self.predictions_of(system).merge(theirs, on=["seed", "clip_id"])

    def _majority_predictions(self) -> pd.DataFrame:
        clips = self.splits.join(self.manifest["label"], on="clip_id")
        # `mode` sorts, so a tie goes to the first class by name, whatever the order of the rows.
        commonest = clips[clips["part"] == "train"].groupby("seed")["label"].agg(lambda x: x.mode()[0])
        return clips[clips["part"] == "test"].join(commonest.rename("predicted"), on="seed", how="inner")


def read_contests(cells: Sequence[CellEntry]) -> list[Contest]:
    """One contest for each dataset and protocol, in the order of their first cells."""
    if not cells:
        raise InputError("The study has no cells. Give it at least one of datasets, systems and seeds each.")
    grouped: dict[tuple[str, str], dict[tuple[str, int], CellEntry]] = {}
    for entry in cells:
        if entry.system == MAJORITY:
            raise InputError(f"systems: the name {MAJORITY!r} belongs to the baseline. Choose another.")
        # Grids may overlap, and a cell that two of them list counts once.
        known = grouped.setdefault((entry.dataset, entry.protocol), {})
        first = known.setdefault((entry.system, entry.seed), entry)
        if first.folder != entry.folder:
            raise InputError(
                f"{first.folder} and {entry.folder} both claim {entry.system!r}, seed {entry.seed}, on "
                f"{entry.dataset!r} under {entry.protocol!r}. Give each system its own name."
            )
    return [_read_contest(list(entries.values())) for entries in grouped.values()]


def _read_contest(entries: list[CellEntry]) -> Contest:
    manifest = _read_clips(entries[0].manifest, ["speaker", "label"]).set_index("clip_id")
    records = {entry: read_record(entry.folder) for entry in entries}
    splits: dict[int, pd.DataFrame] = {}
    predictions = []
    for entry, record in records.items():
        if entry.seed not in splits:
            splits[entry.seed] = _read_split(entry, manifest)
        if record["status"] == FINISHED:
            predictions.append(_read_predictions(entry, splits[entry.seed], manifest))
    if not predictions:
        predictions = [pd.DataFrame(columns=PREDICTION_COLUMNS, dtype="string").astype({"seed": int})]
    return Contest(
        records,
        manifest,
        splits=pd.concat(splits.values(), ignore_index=True),
        predictions=pd.concat(predictions, ignore_index=True),
    )


def _read_split(entry: CellEntry, manifest: pd.DataFrame) -> pd.DataFrame:
    split = _read_clips(entry.split, ["speaker", "part"])
    if unknown := set(split["clip_id"].tolist()) - set(manifest.index.tolist()):
        raise InputError(f"{entry.split} lists the clip {min(unknown)!r}, which {entry.manifest} lacks.")
    return split.assign(seed=entry.seed)[["seed", "clip_id", "speaker", "part"]]


def _read_predictions(entry: CellEntry, split: pd.DataFrame, manifest: pd.DataFrame) -> pd.DataFrame:
    """A cell's predictions, which pair with other systems' only if they are for the same clips and labels."""
    path = entry.folder / PREDICTIONS_FILE
    found = _read_clips(path, ["speaker", "label", "predicted"])
    expected = manifest["label"].loc[split["clip_id"][split["part"] == "test"]].to_dict()
    if odd := found.set_index("clip_id")["label"].to_dict().items() ^ expected.items():
        raise InputError(
            f"{path} does not match the test clips and labels of seed {entry.seed}, first at the clip "
            f"{min(odd)[0]!r}. Delete its folder and run again."
        )
    probabilities = [column for column in found if column.startswith("p_")]
    return found.assign(system=entry.system, seed=entry.seed)[PREDICTION_COLUMNS + probabilities]


def _read_clips(path: Path, text_columns: list[str]) -> pd.DataFrame:
    """A Parquet file with one row a clip, sorted by clip_id."""
    try:
        with pq.ParquetFile(path) as file:
            clips = file.read().to_pandas()
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"Cannot read {path}: {error}. Delete its folder and run again.") from error
    for column in ["clip_id", *text_columns]:
        if column not in clips or not pd.api.types.is_string_dtype(clips[column]) or clips[column].hasnans:
            raise InputError(f"{path} needs a column {column!r} with text in every row.")
    repeated = clips["clip_id"][clips["clip_id"].duplicated()]
    if len(repeated):
        raise InputError(f"{path} lists the clip {repeated.iloc[0]!r} more than once.")
    return clips.sort_values("clip_id", ignore_index=True)
