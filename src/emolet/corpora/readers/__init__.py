"""The readers of a user's own corpus: `folders`, `unlabelled`, and `table`, which the other modules serve.

Like a module of `builtin`, each has `read(settings, root) -> Listing`. Readers are loaded by name, so that a
change to one leaves the fingerprints of other corpora alone. They run whenever the Snakefile is parsed, so
they list files and decode none.
"""

from emolet.config.corpus import CorpusSettings

UNLABELLED = "unlabelled"
# The readers of users' own corpora, whose labels are typed.
LAYOUTS = ("table", "folders", UNLABELLED)


def reader_module(settings: CorpusSettings) -> str:
    """The name of the module whose `read` lists the corpus of these resolved settings."""
    package = __name__ if settings.reader in LAYOUTS else "emolet.corpora.builtin"
    return f"{package}.{settings.reader}"
