from pathlib import Path

from emolet.pipeline.script import run


def main(clips: Path, protocol: str, folds: int, seed: int, output: Path) -> None:
    """Deal the clips into training, validation and test sets. The protocol `final` has no test set."""
    from emolet.corpora.splits import write_split

    write_split(clips, protocol, folds, seed, output)


run(main)
