from pathlib import Path

from emolet.config.kinds import FrontendSettings
from emolet.config.training import Degradation
from emolet.pipeline.script import run
from emolet.store.cells import FEATURES_FILE


def main(
    audio: Path, frontend: FrontendSettings, output: Path, degradation: Degradation | None = None
) -> None:
    """Compute a fixed front-end's features of every clip, and of its degraded views."""
    from emolet.corpora.clips import Clips
    from emolet.training.features import write_features

    write_features(frontend, Clips(audio), output / FEATURES_FILE, degradation)


run(main)
