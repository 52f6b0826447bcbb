import hashlib
import os
import pkgutil
import shutil
import subprocess
import sys

import pytest

from emolet.config.corpus import CorpusSettings
from emolet.config.study import Study
from emolet.corpora import builtin, digests
from emolet.corpora.builtin import CORPORA
from emolet.corpora.catalogue import (
    download_key,
    is_simulated,
    is_synthetic,
    needs_local_copy,
    resolve_corpus,
)
from emolet.corpora.readers import reader_module
from emolet.errors import InputError
from emolet.pipeline.plan import plan_study

ROWS = [("data/x/1.wav", "sad", "a"), ("data/y/1.wav", "angry", "b")]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path_factory.mktemp("study"))


def identity(corpus):
    """The folder of its manifest."""
    study = Study(corpora={"mine": corpus}, protocols=["official"], systems=["lfst"], measures=[])
    plan = plan_study(study)
    return plan.jobs[plan.cells[0]].inputs["clips"][0]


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


def test_every_corpus_is_listed_and_either_needs_a_copy_or_is_known_before_its_download(tmp_path):
    assert {module.name for module in pkgutil.iter_modules(builtin.__path__)} == CORPORA.keys()
    local = {name for name in CORPORA if needs_local_copy(name, CorpusSettings())}
    assert local == {"iemocap", "cremad", "banglaser", "docc10", "tedlium", "css10"}
    assert not needs_local_copy("iemocap_telephone", CorpusSettings(path=tmp_path))
    with pytest.raises(InputError, match="did you mean 'docc10'"):
        needs_local_copy("doc10", CorpusSettings())
    keys = {download_key(resolve(name)) for name in CORPORA.keys() - local}
    assert len(keys) == len(CORPORA) - len(local)


def test_a_mirror_keeps_the_download_where_checksums_vouch_for_it():
    mirrored = resolve("fsdkaggle2018", url="https://example.org/fsd/")
    assert mirrored.url[2] == "https://example.org/fsd/FSDKaggle2018.meta.zip"
    assert download_key(mirrored) == download_key(resolve("fsdkaggle2018"))
    assert download_key(resolve("birdvox", url="https://example.org/")) != download_key(resolve("birdvox"))


def test_the_telephone_version_shares_the_download_but_not_the_clips(tmp_path):
    plain, phone = resolve("emodb"), resolve("emodb_telephone")
    assert (is_simulated(plain), is_simulated(phone)) == (False, True)
    assert download_key(plain) == download_key(phone)
    assert [resolve(name).sample_rate for name in ("birdvox", "birdvox_telephone")] == [24_000, None]
    assert identity(plain) != identity(phone)


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("emo-db", {}, "did you mean 'emodb'"),
        ("mine", {"reader": "ravdes"}, "did you mean 'ravdess'"),
        ("emodb", {"path": "nowhere"}, "corpora.emodb.path: there is no folder"),
        ("mine", {"manifest": "nowhere.csv"}, "corpora.mine.manifest: there is no file"),
        ("iemocap", {}, "cannot be downloaded"),
        ("banglaser", {}, "cannot be downloaded.*data.mendeley.com/datasets/t9h6p943xy"),
        ("demo", {"path": "."}, "no use for it"),
        ("emodb", {"sheet": "labels"}, "no use for it"),
        ("emodb", {"checksum": "md5:12"}, "not an MD5"),
        ("emodb", {"url": "/data/emodb.zip"}, "goes under `path`"),
        ("librispeech", {"url": "https://example.org/dev-clean.tar.gz"}, "one for each address.*1, not 3"),
        ("tedlium", {"url": "https://example.org/ted.tgz"}, "one for each address.*1, not 0"),
        ("mine", {"path": ".", "url": "https://example.org/a.zip"}, "no use for it"),
        ("librispeech", {"drop_labels": ["cluster_1"]}, "no use for it"),
        ("emodb", {"clusters": 4, "merge_labels": {"anger": "fear"}}, "none to merge"),
        ("emodb", {"cluster_share": 0.2}, "without `clusters`"),
        ("emodb", {"layout": "label"}, "no use for it"),
        ("emodb", {"drop_incomplete": True}, "no use for it"),
        ("mine", {"path": ".", "layout": "speaker"}, "needs a level `label`"),
        ("mine", {"path": ".", "layout": "speakr/label"}, "did you mean 'speaker'"),
        ("mine", {"path": ".", "layout": "label/label"}, "label twice"),
        ("emodb", {"channel": "-1"}, "not a channel"),
    ],
)
def test_a_wrong_entry_is_refused(name, given, message):
    with pytest.raises(InputError, match=message):
        resolve(name, **given)


def test_identity_survives_a_move_and_another_order(tmp_path, tmp_path_factory, corpus):
    elsewhere = tmp_path_factory.mktemp("moved")
    before = identity(corpus(ROWS))
    assert identity(corpus(ROWS[::-1], folds=3)) == before
    shutil.copytree(tmp_path, elsewhere, dirs_exist_ok=True, copy_function=shutil.copy)
    assert identity(resolve("mine", manifest=elsewhere / "labels.csv")) == before


def test_identity_changes_with_a_label_a_speaker_a_setting_a_faulty_row_or_a_file(tmp_path, corpus, record):
    versions = [
        lambda: corpus(ROWS),
        lambda: corpus([ROWS[0], (ROWS[1][0], "happy", "b")]),
        lambda: corpus([ROWS[0], (ROWS[1][0], "angry", "c")]),
        lambda: corpus(ROWS, trim_silence=True),
        lambda: corpus([*ROWS, ("3.wav", "", "c")]),
        lambda: corpus([*ROWS, ("3.wav", "NA", "c")], real_labels=["NA"]),
        lambda: corpus([*ROWS, ("3.wav", "NA", "c")], drop_incomplete=True),
        lambda: record(ROWS[0][0], like="other") and corpus(ROWS),
    ]
    identities = {identity(version()) for version in versions}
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


def test_a_folder_is_listed_again_only_after_a_change(tmp_path, record, local, monkeypatch):
    monkeypatch.setattr(digests, "SETTLING_NS", -(10**9))

    def content(**given):
        return digests.corpus_contents(local("mine", **given), tmp_path, tmp_path / ".cache")

    record("sad/1.wav")
    file = record("angry/2.wav")
    seen = [content()]
    with monkeypatch.context() as patch:
        patch.delattr(digests, "list_recordings")
        assert content() == seen[0]
    seen.append(content(merge_labels={"sad": "low"}))
    record("angry/2.wav", like="other")
    os.utime(file, (1, 1))
    seen.append(content())
    file.parent.rename(tmp_path / "happy")
    seen.append(content())
    record("sad/3.wav")
    seen.append(content())
    assert len(set(seen)) == len(seen)


def test_what_the_snakefile_calls_imports_nothing_heavy(tmp_path, corpus):
    script = """
import sys
from emolet.pipeline.plan import Study, plan_study
corpora = {"demo": {}, "birdvox": {}, "mine": {"manifest": "labels.csv", "clusters": 2}}
plan_study(Study.parse({"corpora": corpora, "protocols": ["official"]}))
print(sorted({"h5py", "numpy", "pandas", "pooch", "scipy", "soundfile", "torch"} & set(sys.modules)))
"""
    corpus(ROWS)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    assert (
        subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment).strip()
        == b"[]"
    )
