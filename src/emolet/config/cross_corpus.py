"""The protocol `cross_corpus`: its settings, and the names of its cells."""

from pydantic import Field

from emolet.config.settings import Settings

CROSS_CORPUS = "cross_corpus"
# The protocol of the matrix's other cells: train on the cell's dataset alone, and test on all the others.
SINGLE_CORPUS = "single_corpus"
POOLED_PROTOCOLS = (CROSS_CORPUS, SINGLE_CORPUS)
# The dataset of the final models that train on all datasets together.
POOLED = "pooled"


class CrossCorpusSettings(Settings):
    """Without `classes`, all that the datasets share. `matrix` also trains on each dataset alone."""

    classes: tuple[str, ...] | None = Field(None, min_length=2)
    """The classes to keep: by default all that the datasets share."""
    matrix: bool = True
    """Whether to train on each dataset alone too."""
