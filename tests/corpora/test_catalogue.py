import hashlib
import json
import os
import shutil
import subprocess
import sys

import pytest

from emolet.config.corpus import CorpusSettings
from emolet.corpora import digests
from emolet.corpora.catalogue import (
    download_key,
    is_simulated,
    is_synthetic,
    reader_module,
    resolve_corpus,
    source_identity,
)
from emolet.errors import InputError

ROWS = [("data/x/1.wav", "sad", "a"), ("data/y/1.wav", "angry", "b")]


def resolve(name, **given):
    return resolve_corpus(name, CorpusSettings.parse(given))


def test_known_corpora_have_their_defaults(tmp_path):
    assert resolve("ravdess").trim_silence is True
    assert resolve("ravdess", trim_silence="false").trim_silence is False
    assert resolve("emodb").trim_silence is False
    assert resolve("iemocap", path=tmp_path).folds == 5
    assert reader_module(resolve("mine", path=tmp_path)) == "emolet.corpora.readers.folders"
    assert [is_synthetic(resolve(name)) for name in ("demo", "emodb")] == [True, False]
    assert resolve_corpus("emodb", resolve("emodb")) == resolve("emodb")


def test_only_what_is_not_local_is_downloaded(tmp_path):
    assert download_key(resolve("emodb")) == "md5-9d21362dbc5676ef3ab4745d83ced0db"
    assert download_key(resolve("emodb", checksum="AB" * 32)) == "sha256-" + "ab" * 32
    assert download_key(resolve("emodb", path=tmp_path)) is None
    assert download_key(resolve("demo")) is None


def test_the_telephone_version_shares_the_download_but_not_the_clips(tmp_path):
    plain, phone = resolve("emodb"), resolve("emodb_telephone")
    assert (is_simulated(plain), is_simulated(phone)) == (False, True)
    assert download_key(plain) == download_key(phone)
    assert source_identity(plain, tmp_path) != source_identity(phone, tmp_path)


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("emo-db", {}, "did you mean 'emodb'"),
        ("mine", {"reader": "ravdes"}, "did you mean 'ravdess'"),
        ("emodb", {"path": "nowhere"}, "corpora.emodb.path: there is no folder"),
        ("mine", {"manifest": "nowhere.csv"}, "corpora.mine.manifest: there is no file"),
        ("iemocap", {}, "cannot be downloaded"),
        ("demo", {"path": "."}, "no use for it"),
        ("emodb", {"sheet": "labels"}, "no use for it"),
        ("emodb", {"checksum": "md5:12"}, "not an MD5"),
        ("emodb", {"channel": "-1"}, "not a channel"),
    ],
)
def test_a_wrong_entry_is_refused(name, given, message):
    with pytest.raises(InputError, match=message):
        resolve(name, **given)


def test_identity_survives_a_move_and_another_order(tmp_path, tmp_path_factory, corpus):
    cache, elsewhere = tmp_path_factory.mktemp("cache"), tmp_path_factory.mktemp("moved")
    before = source_identity(corpus(ROWS), cache)
    assert source_identity(corpus(ROWS[::-1], folds=3), cache) == before
    shutil.copytree(tmp_path, elsewhere, dirs_exist_ok=True, copy_function=shutil.copy)
    assert source_identity(resolve("mine", manifest=elsewhere / "labels.csv"), cache) == before
    assert tmp_path.name not in json.dumps(before)


def test_identity_changes_with_a_label_a_speaker_a_setting_a_faulty_row_or_a_file(tmp_path, corpus, record):
    versions = [
        lambda: corpus(ROWS),
        lambda: corpus([ROWS[0], (ROWS[1][0], "happy", "b")]),
        lambda: corpus([ROWS[0], (ROWS[1][0], "angry", "c")]),
        lambda: corpus(ROWS, trim_silence=True),
        lambda: corpus([*ROWS, ("3.wav", "", "c")]),
        lambda: record(ROWS[0][0], like="other") and corpus(ROWS),
    ]
    identities = {json.dumps(source_identity(version(), tmp_path / "cache")) for version in versions}
    assert len(identities) == len(versions)


def test_digests_are_remembered_until_a_file_changes(tmp_path, record, monkeypatch):
    monkeypatch.setattr(digests, "SETTLING_NS", -(10**9))
    file, memory = record("a.wav"), tmp_path / "digests.json"
    first = {str(file): hashlib.sha256(file.read_bytes()).hexdigest()}
    assert digests.file_digests([str(file)], memory) == first
    with monkeypatch.context() as patch:
        patch.delattr(hashlib, "file_digest")
        assert digests.file_digests([str(file)], memory) == first
    record("a.wav", like="other")
    os.utime(file, (1, 1))
    assert digests.file_digests([str(file)], memory) == {
        str(file): hashlib.sha256(file.read_bytes()).hexdigest()
    }


def test_what_the_snakefile_calls_imports_nothing_heavy(tmp_path, corpus):
    script = """
import pathlib, sys
from emolet.corpora.catalogue import CorpusSettings, resolve_corpus, source_identity
for name, settings in [("demo", CorpusSettings()), ("mine", CorpusSettings(manifest="labels.csv"))]:
    source_identity(resolve_corpus(name, settings), pathlib.Path("cache"))
print(sorted({"numpy", "pandas", "pooch", "scipy", "soundfile", "torch"} & set(sys.modules)))
"""
    corpus(ROWS)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    assert (
        subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment).strip()
        == b"[]"
    )
