from pathlib import Path

from emolet.config.system import System
from emolet.corpora import SPLIT_FILE
from emolet.pipeline.gpus import training_device
from emolet.pipeline.script import reporter, run
from emolet.store.cells import GENERATED_FILE


def main(
    audio: list[Path],
    clips: Path,
    split: Path,
    settings: System,
    seed: int,
    output: Path,
    features: list[Path] = [],  # noqa: B006 (never changed)
    generated: Path | None = None,
    device: str = "auto",
    origin: dict | None = None,
    title: str = "",
) -> None:
    """Train one system on one split, and predict its test set.

    The paths are the folders of earlier rules. SETTINGS are a system's, as under `settings` in a cell.json.
    If CLIPS is a pool, AUDIO and FEATURES have a folder for each of its datasets.
    ORIGIN goes into the cell's provenance, and TITLE before each line of the log.
    """
    import pandas as pd

    from emolet.corpora.pool import open_clips
    from emolet.training.cell import train_cell
    from emolet.training.features import cache_files

    parts = pd.read_parquet(split / SPLIT_FILE)
    train_cell(
        settings,
        seed,
        open_clips(audio, clips, parts, "train"),
        parts,
        cache_files(features, clips),
        generated and generated / GENERATED_FILE,
        training_device(device),
        output,
        (origin or {}) | {"seed": seed, "fingerprint": output.name},
        reporter(title),
    )


run(main)
