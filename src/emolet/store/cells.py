"""What a cell leaves in its folder. The Snakefile imports this, so it imports nothing heavy."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from emolet.atomic import atomic_path, write_json
from emolet.errors import InputError
from emolet.store.migrations import current_settings

FORMAT_VERSION = 4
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


def flat_settings(settings: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """A record's settings under keys such as `training.epochs`."""
    return {f"{part}.{key}": value for part, values in settings.items() for key, value in values.items()}


def collect_model(folder: Path, path: Path) -> None:
    """Copy a cell's model to `path`, and its record beside it."""
    from safetensors import SafetensorError, safe_open

    record = read_record(folder)
    if record["status"] != FINISHED:
        raise InputError(
            f"{path.stem} diverged in {folder}, so there is no model; lower training.learning_rate"
        )
    try:
        safe_open(folder / MODEL_FILE, "numpy")
    except (OSError, SafetensorError) as error:
        raise InputError(
            f"Cannot read {folder / MODEL_FILE}: {error}. Delete its folder and run again."
        ) from None
    with atomic_path(path) as partial:
        partial.write_bytes((folder / MODEL_FILE).read_bytes())
    write_json(path.with_suffix(".json"), {"fingerprint": folder.name, **record})
