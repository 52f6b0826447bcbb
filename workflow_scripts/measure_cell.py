from pathlib import Path

from emolet.config.measures import MEASURES
from emolet.corpora import SPLIT_FILE
from emolet.pipeline.gpus import claim_gpu
from emolet.pipeline.script import run
from emolet.store.cells import FEATURES_FILE


def main(
    measure: str,
    cell: Path,
    audio: list[Path],
    clips: list[Path],
    split: Path,
    output: Path,
    features: Path | None = None,
    settings: dict | None = None,
    frontend: str = "",
    device: str = "auto",
) -> None:
    """Take one measure of a trained cell. After its own AUDIO and CLIPS come those of any other datasets.

    FRONTEND is the import path of a front-end of your own.
    """
    import pandas as pd

    from emolet.corpora.clips import Clips
    from emolet.measures.trained_cell import write_measure

    claim_gpu()
    own, *others = map(Clips, audio, clips, strict=True)
    write_measure(
        MEASURES[measure].parse(settings or {}),
        cell,
        own,
        pd.read_parquet(split / SPLIT_FILE),
        features and features / FEATURES_FILE,
        {folder.parent.name: other for folder, other in zip(clips[1:], others, strict=True)},
        frontend or None,
        device,
        output,
    )


run(main)
