"""Handing over a final model: its cell's weights, calibrated on the study's out-of-fold predictions."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from emolet.atomic import write_json
from emolet.errors import InputError
from emolet.evaluation.calibration import correction
from emolet.store.cell_files import read_clips
from emolet.store.cells import (
    FINISHED,
    MODEL_FILE,
    PREDICTIONS_FILE,
    best_on_validation,
    chosen_folds,
    collection_digest,
    read_record,
)
from emolet.store.model_file import Calibration, read_contents, write_contents


def collect_model(cells: Sequence[Path], split: Path, folds: Sequence[Path], code: str, path: Path) -> None:
    """Write the model of a final cell to `path`, and its record beside it.

    Args:
        cells: the final cell, or one for each point of a sweep. Their validation set chooses, as in a fold.
        split: the file of the cell's split. Its speakers are named in the record, and never in the model.
        folds: the cells whose predictions correct its temperature. Without any, it stays as it is.
        code: a digest of this code, for the record.
    """
    records = {cell: read_record(cell) for cell in cells}
    cell = best_on_validation(records)
    record = records[cell]
    if record["status"] != FINISHED:
        raise InputError(
            f"{path.stem} diverged in {cell}, so there is no model; lower training.learning_rate"
        )
    try:
        contents = read_contents(cell / MODEL_FILE)
    except InputError as error:
        raise InputError(f"{error}. Delete its folder and run again.") from None
    if finished := chosen_folds(folds):
        tested = pd.concat(read_clips(fold / PREDICTIONS_FILE, ["label"]).to_pandas() for fold in finished)
        calibration = Calibration(
            protocol=next(iter(finished.values()))["provenance"]["protocol"],
            clips=tested["clip_id"].nunique(),
            correction=correction(tested),
        )
        contents.header["temperature"] *= calibration.correction
        contents.header["calibration"] = calibration.model_dump()
    write_contents(path, contents)
    own = {
        "fingerprint": cell.name,
        "collected": collection_digest(path, cells, folds, code),
        "calibration": contents.header.get("calibration"),
        "speakers": sorted(set(read_clips(split, ["speaker"])["speaker"].to_pylist()) - {""}),
    }
    write_json(path.with_suffix(".json"), own | record)
