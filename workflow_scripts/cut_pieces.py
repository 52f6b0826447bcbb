from pathlib import Path

from emolet.config.pretraining import PieceSettings
from emolet.pipeline.script import run


def main(audio: list[Path], settings: PieceSettings, output: Path) -> None:
    """Cut decoded AUDIO into the pieces of pretraining. Its folders are in the order of `speeds`."""
    from emolet.corpora.clips import Clips
    from emolet.training.pretraining.pieces import write_pieces

    write_pieces(settings, dict(zip(settings.speeds, map(Clips, audio), strict=True)), output)


run(main)
