from pathlib import Path

from emolet.corpora import SPLIT_FILE
from emolet.pipeline.script import run


def main(cell: list[Path], split: Path, folds: list[Path], output: Path, code: str = "") -> None:
    """Write a final cell's model to OUTPUT, calibrated on the predictions of the cells FOLDS.

    Of several final cells, the points of a sweep, it takes the best on validation.
    """
    from emolet.training.final_model import collect_model

    collect_model(cell, split / SPLIT_FILE, folds, code, output)


run(main)
