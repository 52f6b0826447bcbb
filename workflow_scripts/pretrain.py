from pathlib import Path

from emolet.config.builtin.distilled import WeightsCard
from emolet.config.pretraining import PretrainingSettings
from emolet.pipeline.gpus import training_device
from emolet.pipeline.script import reporter, run


def main(
    pieces: Path,
    targets: Path,
    settings: PretrainingSettings,
    card: WeightsCard,
    output: Path,
    device: str = "auto",
    title: str = "",
) -> None:
    """Pretrain a front-end with its encoder. CARD goes into the file of weights."""
    from emolet.training.pretraining.distillation import pretrain
    from emolet.training.pretraining.pieces import Pieces

    pretrain(settings, card, Pieces(pieces), targets, training_device(device), output, reporter(title))


run(main)
