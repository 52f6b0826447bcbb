import argparse

import pytest

from emolet.config.corpus import CorpusSettings
from emolet.corpora.catalogue import resolve_corpus
from emolet.corpora.check import check_corpus
from emolet.corpora.clips import Clips
from emolet.corpora.listing import local_root
from tests.small_corpus import build_clips


@pytest.fixture
def local(tmp_path):
    """The settings that read the test's folder as a corpus."""
    return lambda name, **given: resolve_corpus(name, CorpusSettings(path=tmp_path, **given))


@pytest.fixture
def table(tmp_path):
    """Write a table of labels, and return the settings that read it."""

    def write(text, **settings):
        path = tmp_path / "labels.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return resolve_corpus("calls", CorpusSettings(manifest=path, **settings))

    return write


@pytest.fixture
def corpus(record, table):
    """Write (file, label, speaker) rows as a table, with the files that do not exist yet."""

    def write(rows, header="file,label,speaker", **settings):
        written = table("\n".join([header, *(",".join(row) for row in rows)]), **settings)
        for name, *_ in rows:
            if not (written.manifest.parent / name).exists():
                record(name)
        return written

    return write


@pytest.fixture
def checked():
    return lambda settings: check_corpus(settings, local_root(settings))


@pytest.fixture
def built(tmp_path_factory):
    def build(settings):
        folder = tmp_path_factory.mktemp("store")
        build_clips(settings, None, folder)
        return Clips(folder, folder)

    return build


@pytest.fixture
def command():
    def run(module, *words):
        parser = argparse.ArgumentParser()
        module.add_arguments(parser)
        return module.run(parser.parse_args([str(word) for word in words]))

    return run
