from pathlib import Path

from emolet.pipeline.script import run


def main(
    clips: Path,
    protocol: str,
    folds: int,
    seed: int,
    output: Path,
    dataset: str = "",
    rare_labels: dict | None = None,
) -> None:
    """Deal the clips into training, validation and test sets. The protocol `final` has no test set.

    If CLIPS is a pool, `cross_corpus` tests on DATASET, and `single_corpus` on all the others.
    RARE_LABELS gives the share of a class that training and validation keep.
    """
    from emolet.corpora.splits import write_split

    write_split(clips, protocol, folds, seed, output, dataset, rare_labels)


run(main)
