from pathlib import Path

from emolet.config.corpus import CorpusSettings
from emolet.pipeline.datasets import require_planned_data
from emolet.pipeline.script import run


def main(
    corpus: CorpusSettings, audio: Path, output: Path, download: Path | None = None, digest: str = ""
) -> None:
    """Check a corpus's labels and speakers, and write its manifest. DIGEST is the one to expect."""
    from emolet.corpora.clips import label_clips

    require_planned_data(corpus, "labels", digest)
    label_clips(corpus, download, audio, output)


run(main)
