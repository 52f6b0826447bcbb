from pathlib import Path

from emolet.config.kinds import FrontendSettings
from emolet.config.training import Degradation, GANSettings
from emolet.corpora import MANIFEST_FILE, SPLIT_FILE
from emolet.pipeline.gpus import training_device
from emolet.pipeline.script import reporter, run
from emolet.store.cells import FEATURES_FILE, GAN_STATISTICS_FILE, GENERATED_FILE


def main(
    clips: Path,
    split: Path,
    features: Path,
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

    from emolet.training.gan.generation import write_generated

    write_generated(
        settings,
        frontend,
        seed,
        pd.read_parquet(clips / MANIFEST_FILE),
        pd.read_parquet(split / SPLIT_FILE),
        features / FEATURES_FILE,
        training_device(device),
        output / GENERATED_FILE,
        output / GAN_STATISTICS_FILE,
        reporter(title),
        degradation,
    )


run(main)
