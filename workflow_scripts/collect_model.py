from pathlib import Path

from emolet.pipeline.script import run
from emolet.store.cells import collect_model


def main(cell: Path, output: Path) -> None:
    """Copy a cell's model to OUTPUT, and its record beside it."""
    collect_model(cell, output)


run(main)
