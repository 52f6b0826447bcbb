"""Speech Commands v0.01, which the K-transform paper used. It differs from v0.02 only in its download."""

from pathlib import Path

from emolet.config.corpus import CorpusSettings
from emolet.corpora.builtin import LARGE_CORPUS_DEFAULTS, Corpus, speech_commands
from emolet.corpora.recording import Listing

CORPUS = Corpus(
    title="Speech Commands v0.01",
    language="English",
    credit="Warden, 2017",
    licence="CC BY 4.0",
    clips=speech_commands.FIRST_VERSION_CLIPS,
    seconds=speech_commands.FIRST_VERSION_CLIPS,
    speakers=1881,
    defaults={
        "url": "https://storage.googleapis.com/download.tensorflow.org/data/speech_commands_v0.01.tar.gz",
        "checksum": "sha256:743935421bb51cccdb6bdd152e04c5c70274e935c82119ad7faeec31780d811d",
        **LARGE_CORPUS_DEFAULTS,
    },
    public=True,
)


def read(settings: CorpusSettings, root: Path) -> Listing:
    return speech_commands.read(settings, root)
