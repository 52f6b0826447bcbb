"""Training curves for TensorBoard, which are written if the extra `tensorboard` is installed."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path

CURVES_FOLDER = "tensorboard"
# The columns of a history that are measured on the validation set.
SCORES = ("loss", "accuracy", "macro_f1", "uar")

type Row = dict[str, float]


@contextmanager
def curves(folder: Path, history: Iterable[Row]) -> Iterator[Callable[[Row], None]]:
    """Gives a function that adds an epoch to the curves in `folder`.

    They start again from the checkpoint's `history`, since a killed run may have logged epochs beyond it.
    """
    shutil.rmtree(folder / CURVES_FOLDER, ignore_errors=True)
    if not find_spec("tensorboard"):
        yield lambda row: None
        return
    from tensorboard.summary import Writer

    with closing(Writer(str(folder / CURVES_FOLDER))) as writer:

        def add(row: Row) -> None:
            for name in row.keys() - {"epoch"}:
                tag = f"validation/{name}" if name in SCORES else f"train/{name.removeprefix('train_')}"
                writer.add_scalar(tag, float(row[name]), int(row["epoch"]))
            writer.flush()

        for row in history:
            add(row)
        yield add
