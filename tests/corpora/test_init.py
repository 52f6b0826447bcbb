from pathlib import Path

import pytest
import yaml

from emolet.cli import init
from emolet.config.corpus import CorpusSettings
from emolet.config.study import Study
from emolet.corpora.catalogue import resolve_corpus
from emolet.corpora.splits import make_split
from emolet.errors import InputError


@pytest.fixture(autouse=True)
def _in_the_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def study(command, built):
    """Run `emolet init`, and return its study with the clips that the study describes."""

    def run(*words):
        assert command(init, *words) == 0
        written = yaml.safe_load(Path("study.yaml").read_text(encoding="utf-8"))
        (name,) = written["datasets"]
        return written, built(resolve_corpus(name, CorpusSettings.parse(written["corpora"][name]))).manifest

    return run


def rows(speakers):
    return [(f"{n}.wav", ["sad", "angry"][n // speakers % 2], f"s{n % speakers}") for n in range(24)]


@pytest.mark.parametrize(
    ("speakers", "protocol", "folds"), [(2, "random", 5), (3, "speaker", 3), (12, "speaker", 5)]
)
def test_the_study_has_folds_that_the_table_supports(corpus, study, speakers, protocol, folds):
    corpus(rows(speakers))
    written, manifest = study("labels.csv")
    assert (written["protocols"], written["folds"]) == ([protocol], folds)
    assert Study.parse(written).system("lfst").training.degradation
    splits = [make_split(manifest, protocol, folds, seed) for seed in range(written["seeds"])]
    assert sum((split["part"] == "test").sum() for split in splits) == 24


def test_the_study_has_the_pretrained_probe_and_its_model_is_named(corpus, study, capsys):
    corpus(rows(3))
    assert study("labels.csv", "--name", "calls")[0]["systems"] == ["whisper_fast"]
    assert "emolet predict results/models/calls/whisper_fast.safetensors" in capsys.readouterr().out


def test_a_given_split_is_used_where_speakers_are_unknown(corpus, study):
    corpus([(*row[:2], "test" if row[2] == "s0" else "train") for row in rows(4)], "file,label,split")
    assert study("labels.csv")[0]["protocols"] == ["official"]


def test_a_folder_named_as_a_known_corpus_is_read_as_classes(record, study):
    for name, label, _ in rows(2):
        record(f"emodb/{label}/{name}")
    written, manifest = study("emodb")
    assert written["protocols"] == ["random"]
    assert set(manifest["label"]) == {"sad", "angry"}
    assert "overstates" in Path("study.yaml").read_text()


def test_text_stays_text(corpus, study):
    name = "Anrufe: März #1 {x} 'y'.csv"
    corpus(rows(3), "file,yes,speaker").manifest.rename(name)
    written, manifest = study(
        name, "--column", "label=yes", "--merge", "sad=no", "--merge", "angry=03", "--name", "010"
    )
    assert written["datasets"] == ["010"]
    assert written["corpora"]["010"]["manifest"] == name
    assert set(manifest["label"]) == {"no", "03"}


def test_the_options_that_settle_a_table_reach_the_study(corpus, study):
    labels, speakers = ["1", "2", "5", "unknown"], ["Nan", "Bo", "Cy", "?"]
    corpus([(f"{n}.wav", labels[n % 4], speakers[n // 6]) for n in range(24)], "file,label,talker")
    options = "--real-label unknown --real-speaker nan --numeric-labels --drop-incomplete"
    _, manifest = study("labels.csv", "--column", "speaker=talker", *options.split())
    assert (set(manifest["label"]), set(manifest["speaker"])) == (set(labels), set(speakers[:3]))


def test_a_layout_reaches_the_study(record, study):
    for name, label, speaker in rows(3):
        record(f"clips/{speaker}/{label}/{name}")
    written, manifest = study("clips", "--layout", "speaker/label")
    assert written["protocols"] == ["speaker"]
    assert set(manifest["label"]) == {"sad", "angry"}


def test_a_study_is_never_overwritten(corpus, command):
    Path("study.yaml").write_text("mine")
    with pytest.raises(InputError, match="exists already"):
        command(init, corpus(rows(3)).manifest)
    assert Path("study.yaml").read_text() == "mine"


def test_no_study_is_written_for_a_corpus_with_errors(corpus, command):
    settings = corpus(rows(3))
    Path("0.wav").unlink()
    with pytest.raises(InputError, match="not written"):
        command(init, settings.manifest)
    assert not Path("study.yaml").exists()
