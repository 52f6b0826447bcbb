from pathlib import Path

from emolet.config.builtin.distilled import DistilledSettings, WeightsCard
from emolet.config.pretraining import PretrainingSettings
from emolet.pipeline.gpus import training_device
from emolet.pipeline.script import reporter, run


def main(
    pieces: Path,
    targets: Path,
    settings: PretrainingSettings,
    card: WeightsCard,
    output: Path,
    start: DistilledSettings | None = None,
    device: str = "auto",
    title: str = "",
) -> None:
    """Pretrain a front-end with its encoder, from the weights START if any. CARD goes into the new file."""
    from emolet.training.pretraining.distillation import pretrain
    from emolet.training.pretraining.pieces import Pieces

    chosen = training_device(device)
    pretrain(settings, card, Pieces(pieces), targets, chosen, output, reporter(title), start)


run(main)
