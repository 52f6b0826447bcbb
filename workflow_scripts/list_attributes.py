from pathlib import Path

from emolet.config.corpus import CorpusSettings
from emolet.pipeline.datasets import require_planned_data
from emolet.pipeline.script import run


def main(corpus: CorpusSettings, output: Path, download: Path | None = None, digest: str = "") -> None:
    """List what else a corpus says of its clips, such as the other columns of its table of labels."""
    from emolet.corpora.attributes import write_attributes

    require_planned_data(corpus, "attributes", digest)
    write_attributes(corpus, download, output)


run(main)
