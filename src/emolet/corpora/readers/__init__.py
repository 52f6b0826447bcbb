"""One module a corpus or layout. Each has `read(settings, root) -> Listing`.

Readers are loaded by name, so that a change to one leaves the fingerprints of other corpora alone. They
run whenever the Snakefile is parsed, so they list files and decode none.
"""

from emolet.config.corpus import CorpusSettings

# The readers of users' own corpora, whose labels are typed.
LAYOUTS = ("table", "folders")


def reader_module(settings: CorpusSettings) -> str:
    package = __name__ if settings.reader in LAYOUTS else "emolet.corpora.builtin"
    return f"{package}.{settings.reader}"
