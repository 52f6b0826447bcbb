"""The weights of `lfst_pretrained`: where they come from, and what they are worth."""

import pandas as pd
import pytest

import emolet
from emolet.config.corpus import CorpusSettings
from emolet.config.pretraining import PretrainingSettings
from emolet.config.study import Study
from emolet.corpora.builtin import CORPORA
from emolet.corpora.catalogue import resolve_corpus
from emolet.encoders.weights import SHIPPED_WEIGHTS, read_header
from emolet.errors import InputError
from emolet.pipeline.config_files import parse_study, read_config
from emolet.pipeline.paths import ROOT
from tests.pipeline.study import plan_of
from tests.small_corpus import build_clips, train


def test_they_are_small_and_come_from_the_shipped_study():
    study = parse_study(read_config([str(ROOT / "config/pretraining.yaml")]), None)
    assert SHIPPED_WEIGHTS.stat().st_size < 10e6
    header = read_header(SHIPPED_WEIGHTS)
    assert PretrainingSettings.parse(header["settings"]) == study.pretraining["lfst_longer"]
    assert PretrainingSettings.parse(header["start"]["settings"]) == study.pretraining["lfst_long"]


def test_they_heard_only_open_corpora_which_the_manual_credits():
    heard = Study().system("lfst_pretrained").frontend.card.heard
    assert {corpus.reader for corpus in heard} == {"banglaser", "cremad", "librispeech"}
    page = (ROOT / "docs/results.md").read_text(encoding="utf-8")
    for corpus in heard:
        facts = CORPORA[corpus.reader]
        assert corpus.licence == facts.licence and "NC" not in facts.licence
        assert facts.credit in corpus.credit and facts.credit in page


def test_they_are_not_tested_on_a_corpus_that_they_heard():
    with pytest.raises(InputError, match="lfst_pretrained heard librispeech"):
        plan_of(datasets=["librispeech"], systems=["lfst_pretrained"])


def test_they_tell_the_emotions_of_a_new_speaker_from_few_clips(real_data, tmp_path):
    corpus = resolve_corpus("emodb", CorpusSettings(path=real_data / "emodb", max_clips=180))
    folder = train(
        Study(recipe="clean").system("lfst_pretrained"), build_clips(corpus, None, tmp_path), tmp_path
    )
    tested = pd.read_parquet(folder / "predictions.parquet")
    assert (tested["label"] == tested["predicted"]).mean() > 0.65  # Guessing gets 1 in 7.

    again = emolet.load(folder / "model.safetensors").predict_file(
        real_data / f"emodb/wav/{tested['clip_id'][0]}.wav"
    )
    assert again["p_anger"][0] == pytest.approx(tested["p_anger"][0], abs=1e-4)
