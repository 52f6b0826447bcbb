from pathlib import Path

from emolet.config.pretraining import TeacherSettings
from emolet.pipeline.gpus import training_device
from emolet.pipeline.script import reporter, run


def main(
    pieces: Path, settings: TeacherSettings, output: Path, device: str = "auto", title: str = ""
) -> None:
    """Compute a teacher's targets for all pieces. TITLE goes before each line of the log."""
    from emolet.training.pretraining.pieces import Pieces
    from emolet.training.pretraining.targets import write_targets

    write_targets(settings, Pieces(pieces), training_device(device), output, reporter(title))


run(main)
