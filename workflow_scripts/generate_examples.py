from pathlib import Path

from emolet.config.kinds import FrontendSettings
from emolet.config.training import Degradation, GANSettings
from emolet.corpora import MANIFEST_FILE, SPLIT_FILE
from emolet.pipeline.gpus import training_device
from emolet.pipeline.script import reporter, run
from emolet.store.cells import GAN_STATISTICS_FILE, GENERATED_FILE


def main(
    clips: Path,
    split: Path,
    features: list[Path],
    settings: GANSettings,
    frontend: FrontendSettings,
    seed: int,
    output: Path,
    degradation: Degradation | None = None,
    device: str = "auto",
    title: str = "",
) -> None:
    """Make more training examples from the features of one training set."""
    import pandas as pd

    from emolet.training.features import cache_files
    from emolet.training.gan.generation import write_generated

    caches = cache_files(features, clips)
    assert caches
    write_generated(
        settings,
        frontend,
        seed,
        pd.read_parquet(clips / MANIFEST_FILE),
        pd.read_parquet(split / SPLIT_FILE),
        caches,
        training_device(device),
        output / GENERATED_FILE,
        output / GAN_STATISTICS_FILE,
        reporter(title),
        degradation,
    )


run(main)
