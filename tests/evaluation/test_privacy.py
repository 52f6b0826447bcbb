"""Which datasets count as public."""

from pathlib import Path

import pandas as pd
import pytest

from emolet.config.corpus import CorpusSettings
from emolet.corpora.builtin import CORPORA, Corpus
from emolet.corpora.catalogue import resolve_corpus
from emolet.store.privacy import Openness, audio_digest, names_digest, openness

COMMITTED = Path(__file__).parents[2] / "results/published"
MIRROR = "https://example.org/corpus.zip"


def level(name, **settings):
    return openness(resolve_corpus(name, CorpusSettings(**settings)))


def test_a_download_is_public_only_if_it_is_the_official_one():
    assert level("demo") == level("fsdd") == level("ravdess_telephone") == Openness.AUDIO
    assert level("mine", reader="emodb", max_clips=9) == level("emodb", url=MIRROR) == Openness.AUDIO
    assert level("emodb", url=MIRROR, checksum="0" * 32) == level("fsdd", url=MIRROR) == Openness.PRIVATE


def test_a_corpus_that_a_user_lists_is_private_whatever_its_licence(monkeypatch):
    monkeypatch.setitem(
        CORPORA, "calls", Corpus("Calls", "English", "us", "CC BY 4.0", 60, defaults={"url": MIRROR})
    )
    assert level("calls") == Openness.PRIVATE


def test_restrictive_and_unclear_licences_are_private():
    licences = {facts.licence for facts in CORPORA.values() if facts.public}
    assert licences == {"MIT", "ODbL", "CC BY 4.0", "CC BY-SA 4.0", "CC BY-NC-SA 4.0"}
    assert level("fsdkaggle2018") == level("birdvox") == Openness.PRIVATE


def test_other_recordings_in_the_layout_of_cremad_are_private(tmp_path, small_corpus):
    (tmp_path / "1001_DFA_ANG_XX.wav").write_text("another voice")
    assert level("cremad", path=tmp_path) == level("cremad", manifest=small_corpus) == Openness.PRIVATE


def test_a_local_copy_is_public_as_far_as_it_equals_the_corpus(tmp_path, small_corpus, monkeypatch):
    files = [tmp_path / f"{name}.wav" for name in ("03a01Fa", "08b02Wc")]
    for file in files:
        file.write_text(file.stem)
    for name in ("emodb", "banglaser", "iemocap"):
        assert level(name, path=tmp_path) == level(name, manifest=small_corpus) == Openness.PRIVATE
    digests = {"names_digest": names_digest(file.stem for file in files), "audio_digest": audio_digest(files)}
    monkeypatch.setitem(CORPORA, "emodb", CORPORA["emodb"]._replace(**digests))
    assert level("emodb", path=tmp_path, drop_labels=["anger"]) == Openness.AUDIO
    files[0].write_text("another voice")
    assert level("emodb", path=tmp_path) == Openness.NAMES
    files[0].rename(tmp_path / "77a01Fa.wav")
    assert level("emodb", path=tmp_path) == Openness.PRIVATE


@pytest.mark.parametrize("name", ["emodb", "ravdess", "cremad", "fsdd_clean"])
def test_the_digests_of_names_are_those_of_the_committed_corpora(name):
    clips = pd.read_parquet(COMMITTED / name / "manifest.parquet")
    assert names_digest(clips["clip_id"]) == CORPORA[name.removesuffix("_clean")].names_digest


@pytest.mark.parametrize("name", ["emodb", "fsdd"])
def test_real_copies_are_recognised(real_data, name):
    assert level(name, path=real_data / name) == Openness.AUDIO
