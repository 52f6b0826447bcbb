"""The ready model: its file, its name in each command, and its study."""

import selectors
import shutil
import socket
from pathlib import Path

import huggingface_hub.constants
import pandas as pd
import pytest

import emolet
from emolet.cli.main import main
from emolet.config.system import System
from emolet.corpora.builtin import CORPORA
from emolet.encoders.source import encoder_folder, local_folder
from emolet.pipeline.config_files import parse_study, read_config
from emolet.pipeline.paths import ROOT
from emolet.store.model_file import ModelCard, read_contents
from emolet.store.ready_models import READY_MODELS, model_path

FILE = READY_MODELS["starter"]


@pytest.fixture(scope="module")
def card():
    header = read_contents(FILE).header
    return ModelCard.model_validate({key: header[key] for key in header.keys() - {"format_version"}})


@pytest.fixture
def with_whisper(card):
    if not local_folder(card.system.frontend.encoder, card.system.frontend.revision):
        pytest.skip("Whisper has not been downloaded")


def test_the_file_is_small_and_comes_from_the_shipped_study(card):
    study = parse_study(read_config([str(ROOT / "config/starter.yaml")]), None)
    assert FILE.stat().st_size < 2e6 and card.labels == ("angry", "happy", "neutral", "sad")
    assert isinstance(card.system, System) and card.system == study.system("starter")
    assert {heard["reader"] for heard in card.provenance["trained_on"]} == set(study.datasets)


def test_the_card_credits_what_it_heard_and_is_scored_on_what_it_did_not(card):
    page, heard = (ROOT / "docs/starter.md").read_text(encoding="utf-8"), card.provenance["trained_on"]
    for corpus in heard:
        facts = CORPORA[corpus["reader"]]
        assert (corpus["credit"], corpus["licence"]) == (facts.credit, facts.licence)
        assert facts.credit in page and "NC" not in facts.licence
    for score in card.provenance["scores"]:
        assert score["corpus"] not in {corpus["reader"] for corpus in heard}
        assert f"{100 * score['uar']:.1f} [" in page


def test_a_users_own_file_of_that_name_comes_first_and_a_folder_does_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("starter").mkdir()
    assert model_path(Path("starter")) == FILE
    Path("starter").rmdir()
    shutil.copy(FILE, "starter")
    assert model_path(Path("starter")) == Path("starter")


@pytest.mark.parametrize("command", [["predict", "starter", "call.wav"], ["export", "starter"]])
def test_offline_the_error_names_the_way_on(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    assert main(command) != 0
    error = capsys.readouterr().err
    assert "hf download openai/whisper-base --revision e37978b" in error and "--encoder" in error


def test_a_download_survives_the_endless_timeout_of_a_mirror(tmp_path, monkeypatch):
    def download(*_, **__):
        """It waits for a socket as the hub's client does."""
        ours, theirs = socket.socketpair()
        with ours, theirs, selectors.DefaultSelector() as selector:
            selector.register(ours, selectors.EVENT_WRITE)
            selector.select(huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT)
        return tmp_path

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_ETAG_TIMEOUT", 1_500_000_000)
    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    assert encoder_folder("someone/encoder", None) == tmp_path


def test_it_labels_new_speakers_plain_and_adapted(with_whisper, real_data):
    emotions = {"01": "neutral", "03": "happy", "04": "sad", "05": "angry"}
    files = [file for file in (real_data / "ravdess/Actor_02").glob("03-*") if file.name[6:8] in emotions]
    model = emolet.load("starter")
    for adapt in (False, True):
        predicted = model.predict_files(files, adapt=adapt)["predicted"]
        assert (predicted == [emotions[file.name[6:8]] for file in files]).mean() > 0.45


def test_evaluate_warns_of_the_clips_that_it_heard(with_whisper, real_data, tmp_path, capsys):
    files = sorted((real_data / "emodb/wav").glob("03*W?.wav"))[:3]
    pd.DataFrame({"file": files, "label": "anger"}).to_csv(tmp_path / "labels.csv", index=False)
    assert main(["evaluate", "starter", str(tmp_path / "labels.csv")]) == 0
    assert "trained on 3 of these 3 clips" in capsys.readouterr().err
