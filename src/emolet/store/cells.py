"""What a cell leaves in its folder. The Snakefile imports this, so it imports nothing heavy."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

from pydantic import TypeAdapter

from emolet.corpora.digests import digest_of, read_digest
from emolet.errors import InputError
from emolet.store.migrations import current_settings

FORMAT_VERSION = 7
RECORD_FILE = "cell.json"
PREDICTIONS_FILE = "predictions.parquet"
HISTORY_FILE = "history.csv"
FRONTEND_FILE = "frontend.csv"
MODEL_FILE = "model.safetensors"
# What a cell trains on, in the folders of earlier rules.
FEATURES_FILE = "features.parquet"
GENERATED_FILE = "generated.parquet"
GAN_STATISTICS_FILE = "statistics.parquet"
# The key of a record that only published cells have.
PUBLICATION = "publication"
FINISHED = "finished"
DIVERGED = "diverged"
# The name of the baseline that answers with the commonest class of the training set.
MAJORITY = "majority"


@dataclass(frozen=True)
class CellEntry:
    """One cell of a study, and where its files are. Seed s tests fold s mod `folds`."""

    dataset: str
    protocol: str
    system: str
    seed: int
    folds: int
    folder: Path
    split: Path
    manifest: Path
    synthetic: bool = False
    simulated: bool = False
    # The corpus's reader, such as `emodb`, whatever the dataset is called.
    reader: str = ""
    # Parquet files that belong to the cell: each of its measures by name, and `gan`, the GAN's statistics.
    attachments: dict[str, Path] = field(default_factory=dict, compare=False)
    # In a sweep, the value of each swept setting.
    point: dict[str, Any] = field(default_factory=dict, compare=False)
    # The dataset's file of attributes, such as the other columns of its table of labels.
    attributes: Path | None = field(default=None, compare=False)

    @property
    def comparison(self) -> tuple[str, str, int]:
        """Cells that agree in this share the splits of each seed."""
        return self.dataset, self.protocol, self.folds


def dump_cell_list(cells: Iterable[CellEntry]) -> str:
    return json.dumps([vars(cell) for cell in cells], default=str)


def read_cell_list(path: Path) -> list[CellEntry]:
    """The cells of a study, as the rule `list_cells` wrote them."""
    return TypeAdapter(list[CellEntry]).validate_python(read_json(path))


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {error}. Delete its folder and run again.") from error


def read_record(folder: Path) -> dict[str, Any]:
    """The content of a cell's `cell.json`, checked, and with its settings in today's form."""
    path = folder / RECORD_FILE
    record = read_json(path)
    version = record.get("format_version") if isinstance(record, dict) else None
    if not isinstance(version, int):
        raise InputError(f"{path} has no format_version. Delete its folder and run again.")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format_version {version}, and this emolet reads up to {FORMAT_VERSION}. "
            "Upgrade emolet."
        )
    if record.get("status") not in (FINISHED, DIVERGED):
        raise InputError(f"{path}: status must be {FINISHED} or {DIVERGED}, not {record.get('status')!r}.")
    if "settings" in record:
        record["settings"] = current_settings(record["settings"], version)
    return record


def is_adapted(record: dict[str, Any]) -> bool:
    """Whether the cell heard unlabelled clips of each speaker that it was tested on."""
    return bool(record.get("settings", {}).get("model", {}).get("adapt"))


def flat_settings(settings: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """A record's settings under keys such as `training.epochs`."""
    return {f"{part}.{key}": value for part, values in settings.items() for key, value in values.items()}


def validation_rank(records: Iterable[dict[str, Any]]) -> tuple[float, float]:
    """Sorts systems by their finished cells' mean validation accuracy and then loss, the best first."""
    found = [record.get("validation", {}) for record in records]
    accuracy, loss = (fmean(cell.get(key, 0) for cell in found) for key in ("accuracy", "loss"))
    return -accuracy, loss


def best_on_validation[Cell](records: Mapping[Cell, dict[str, Any]]) -> Cell:
    """Of cells on one split, the one to keep. It has diverged only if all have.

    Other splits have no say, since their validation clips may be this one's test clips.
    """

    def rank(cell: Cell) -> tuple[Any, ...]:
        record = records[cell]
        # The name settles a tie, whatever the order of the cells.
        name = record.get("provenance", {}).get("system", "")
        return record["status"] != FINISHED, *validation_rank([record]), name

    return min(records, key=rank)


def chosen_folds(folders: Iterable[Path]) -> dict[Path, dict[str, Any]]:
    """Of one system's cells in one comparison, the finished one that each seed keeps, with its record."""
    by_seed: dict[str, dict[Path, dict[str, Any]]] = {}
    for folder in folders:
        by_seed.setdefault(folder.name.partition("-")[0], {})[folder] = read_record(folder)
    best = ((best_on_validation(records), records) for records in by_seed.values())
    return {folder: records[folder] for folder, records in best if records[folder]["status"] == FINISHED}


def protocol_names(cells: Iterable[CellEntry]) -> dict[tuple[str, str, int], str]:
    """By dataset, protocol and folds. After a protocol's first fold count come such as `speaker_10fold`."""
    first: dict[tuple[str, str], int] = {}
    return {
        (dataset, protocol, folds): protocol
        if first.setdefault((dataset, protocol), folds) == folds
        else f"{protocol}_{folds}fold"
        for dataset, protocol, folds in (cell.comparison for cell in cells)
    }


def collection_digest(model: Path, cells: Iterable[Path], folds: Iterable[Path], code: str) -> str:
    """Of a collected `model` and of all that it was made from, to the byte."""
    files = [model, *(cell / MODEL_FILE for cell in cells), *(fold / PREDICTIONS_FILE for fold in folds)]
    return digest_of([code, *(read_digest(file) if file.exists() else None for file in files)])
