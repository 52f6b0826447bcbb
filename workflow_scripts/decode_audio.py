from pathlib import Path

from emolet.config.corpus import CorpusSettings
from emolet.pipeline.datasets import require_planned_data
from emolet.pipeline.script import run


def main(corpus: CorpusSettings, output: Path, download: Path | None = None, digest: str = "") -> None:
    """Decode every clip of a corpus, and prepare it as models hear it. DIGEST is the one to expect."""
    from emolet.corpora.clips import decode_audio

    require_planned_data(corpus, "audio", digest)
    decode_audio(corpus, download, output)


run(main)
