from pathlib import Path

from emolet.config.system import System
from emolet.corpora import SPLIT_FILE
from emolet.pipeline.gpus import training_device
from emolet.pipeline.script import reporter, run
from emolet.store.cells import FEATURES_FILE, GENERATED_FILE


def main(
    audio: Path,
    clips: Path,
    split: Path,
    settings: System,
    seed: int,
    output: Path,
    features: Path | None = None,
    generated: Path | None = None,
    device: str = "auto",
    origin: dict | None = None,
    title: str = "",
) -> None:
    """Train one system on one split, and predict its test set.

    The paths are the folders of earlier rules. SETTINGS are a system's, as under `settings` in a cell.json.
    ORIGIN goes into the cell's provenance, and TITLE before each line of the log.
    """
    import pandas as pd

    from emolet.corpora.clips import Clips
    from emolet.training.cell import train_cell

    train_cell(
        settings,
        seed,
        Clips(audio, clips),
        pd.read_parquet(split / SPLIT_FILE),
        features and features / FEATURES_FILE,
        generated and generated / GENERATED_FILE,
        training_device(device),
        output,
        (origin or {}) | {"seed": seed, "fingerprint": output.name},
        reporter(title),
    )


run(main)
