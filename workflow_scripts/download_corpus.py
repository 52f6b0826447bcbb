from pathlib import Path

from emolet.config.corpus import CorpusSettings
from emolet.pipeline.script import run


def main(corpus: CorpusSettings, output: Path) -> None:
    """Fetch a corpus from its addresses, verify it, and unpack it into OUTPUT/files."""
    from emolet.corpora.download import download_corpus

    download_corpus(corpus, output)


run(main)
