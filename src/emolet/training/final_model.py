"""Handing over a final model: its cell's weights, calibrated on the study's out-of-fold predictions."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from emolet.atomic import write_json
from emolet.errors import InputError
from emolet.evaluation.calibration import correction
from emolet.store.cell_files import read_clips
from emolet.store.cells import FINISHED, MODEL_FILE, PREDICTIONS_FILE, collection_digest, read_record
from emolet.store.model_file import Calibration, read_contents, write_contents


def collect_model(cell: Path, split: Path, folds: Sequence[Path], code: str, path: Path) -> None:
    """Write the model of the final `cell` to `path`, and its record beside it.

    Args:
        split: the file of the cell's split. Its speakers are named in the record, and never in the model.
        folds: the cells whose predictions correct its temperature. Without any, it stays as it is.
        code: a digest of this code, for the record.
    """
    record = read_record(cell)
    if record["status"] != FINISHED:
        raise InputError(
            f"{path.stem} diverged in {cell}, so there is no model; lower training.learning_rate"
        )
    try:
        contents = read_contents(cell / MODEL_FILE)
    except InputError as error:
        raise InputError(f"{error}. Delete its folder and run again.") from None
    records = {fold: read_record(fold) for fold in folds}
    if finished := [fold for fold in folds if records[fold]["status"] == FINISHED]:
        tested = pd.concat(read_clips(fold / PREDICTIONS_FILE, ["label"]).to_pandas() for fold in finished)
        calibration = Calibration(
            protocol=records[finished[0]]["provenance"]["protocol"],
            clips=tested["clip_id"].nunique(),
            correction=correction(tested),
        )
        contents.header["temperature"] *= calibration.correction
        contents.header["calibration"] = calibration.model_dump()
    write_contents(path, contents)
    own = {
        "fingerprint": cell.name,
        "collected": collection_digest(path, cell, folds, code),
        "calibration": contents.header.get("calibration"),
        "speakers": sorted(set(read_clips(split, ["speaker"])["speaker"].to_pylist()) - {""}),
    }
    write_json(path.with_suffix(".json"), own | record)
