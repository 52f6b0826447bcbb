from pathlib import Path

from emolet.config.measures import MEASURES
from emolet.corpora import SPLIT_FILE
from emolet.pipeline.gpus import claim_gpu
from emolet.pipeline.script import run


def main(
    measure: str,
    cell: Path,
    audio: list[Path],
    clips: list[Path],
    split: Path,
    output: Path,
    features: list[Path] = [],  # noqa: B006 (never changed)
    settings: dict | None = None,
    allow: str = "",
    device: str = "auto",
) -> None:
    """Take one measure of a trained cell. After its own AUDIO and CLIPS come those of any other datasets.

    ALLOW has the import paths of your own front-end and model, with a space between.
    """
    import pandas as pd

    from emolet.corpora.clips import Clips
    from emolet.corpora.pool import open_clips
    from emolet.measures.trained_cell import write_measure
    from emolet.training.features import cache_files

    claim_gpu()
    parts = pd.read_parquet(split / SPLIT_FILE)
    own = 1 + len(audio) - len(clips)  # A pool has the audio of several datasets.
    others = map(Clips, audio[own:], clips[1:], strict=True)
    write_measure(
        MEASURES[measure].parse(settings or {}),
        cell,
        open_clips(audio[:own], clips[0], parts, "test"),
        parts,
        cache_files(features, clips[0]),
        {folder.parent.name: other for folder, other in zip(clips[1:], others, strict=True)},
        allow.split(),
        device,
        output,
    )


run(main)
