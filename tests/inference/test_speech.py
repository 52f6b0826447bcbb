"""A model that trained on speech, on the recordings that people really have."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

import emolet
from emolet.cli.main import main
from emolet.config.measures import RobustnessSettings
from emolet.corpora.clips import Clips
from emolet.corpora.splits import make_split
from emolet.measures import disturbances
from emolet.measures.robustness import robustness
from emolet.measures.trained_cell import TrainedCell
from emolet.store.model_file import read_model
from tests.small_corpus import HISS, RATE, clips_of, tiny_system, train, utterance

STORED = Path(__file__).parent / "stored"


@pytest.fixture(scope="module")
def cell(speech_cell):
    return speech_cell


@pytest.fixture(scope="module")
def model(cell):
    return emolet.load(cell / "model.safetensors")


def rewritten(source, target, weights=None, **changes):
    with safe_open(source, "pt") as file:
        header = json.loads(file.metadata()["emolet"]) | changes
    save_file(weights or load_file(source), target, {"emolet": json.dumps(header)})
    return target


def test_training_hears_the_speech_and_keeps_a_clip_without_any_whole(cell):
    samples = Clips(cell / "clips", cell / "clips").manifest.set_index("clip_id")["samples"]
    assert samples["5"] == len(HISS)
    assert samples["4"] == pytest.approx(soundfile.info(cell / "4.wav").frames - len(HISS), abs=0.1 * RATE)


def test_a_corpus_of_other_sounds_is_noticed_or_declared(cell, small_corpus, tmp_path, capsys):
    assert not clips_of(small_corpus, tmp_path / "tones").preprocessing.speech
    assert "`speech: false`" in capsys.readouterr().err
    whole = clips_of(cell / "labels.csv", tmp_path / "whole", speech=False).manifest
    assert list(whole["samples"]) == [soundfile.info(file).frames for file in whole["file"]]


def test_a_test_clips_original_file_gets_the_stored_probabilities(cell, model):
    stored = pd.read_parquet(cell / "predictions.parquet").query("clip_id != '5'")
    found = pd.concat(model.predict_file(cell / f"{clip}.wav") for clip in stored["clip_id"])
    assert np.allclose(found["p_sad"], stored["p_sad"], atol=1e-4)


@pytest.mark.parametrize("style", ["angry", "sad"])
def test_pauses_a_click_and_gain_leave_the_prediction(model, style):
    wave = utterance(style, 99)
    expected = model.predict(wave, RATE).iloc[0]
    assert expected["predicted"] == style
    for changed in (
        disturbances.with_pauses(wave, "a", RATE, noisy=False),
        disturbances.with_pauses(wave, "a", RATE, noisy=True),
        disturbances.with_click(wave, "a", RATE),
        disturbances.quiet(wave, "a"),
    ):
        assert model.predict(changed, RATE)["p_sad"][0] == pytest.approx(expected["p_sad"], abs=0.05)


def test_a_file_or_window_without_speech_has_empty_fields(cell, model, capsys):
    assert main(["predict", str(cell / "model.safetensors"), str(cell / "5.wav")]) == 0
    assert capsys.readouterr().out.splitlines()[1] == f"{cell / '5.wav'},0.000,2.000,,,"
    table = model.predict(np.r_[HISS, utterance("sad", 99)], RATE, window=2)
    assert list(table["predicted"].fillna("")) == ["", "sad"]


def test_a_class_that_is_not_speech_can_be_predicted(cell, tmp_path):
    table = pd.read_csv(cell / "labels.csv").assign(file=lambda rows: rows["file"].map(cell.joinpath))
    for row in range(1, 48, 2):
        soundfile.write(tmp_path / f"{row}.wav", np.roll(HISS, row), RATE)
        table.loc[row, ["file", "label"]] = tmp_path / f"{row}.wav", "hiss"
    table.to_csv(tmp_path / "labels.csv", index=False)
    clips = clips_of(tmp_path / "labels.csv", tmp_path / "clips", speech=True)
    model = emolet.load(train(tiny_system("logmel", "clean"), clips, tmp_path) / "model.safetensors")
    assert model.predict(HISS, RATE)["predicted"][0] == "hiss"


def test_the_exported_graph_finds_the_speech_too(cell, model, tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    assert main(["export", str(cell / "model.safetensors"), "-o", str(tmp_path / "model.onnx")]) == 0
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    wave = disturbances.with_click(utterance("sad", 99), "a", RATE)
    for one in (disturbances.with_pauses(wave, "a", RATE, noisy=True).astype(np.float32), HISS):
        (probabilities,) = session.run(None, {"wave": one[None]})
        np.testing.assert_allclose(probabilities, model.predict(one, RATE).filter(like="p_"), atol=1e-3)


def test_the_measure_disturbs_each_test_clip_in_every_way(cell, tmp_path):
    soundfile.write(tmp_path / "hum.wav", np.sin(np.arange(RATE) * 0.1), 2 * RATE)
    clips = Clips(cell / "clips", cell / "clips")
    split, features = make_split(clips.manifest, "speaker", 3, 0), cell / "features.parquet"
    subject = TrainedCell(
        *read_model(cell / "model.safetensors"), 0, clips, split, features, {}, torch.device("cpu")
    )
    table = robustness(subject, RobustnessSettings(snrs=(20,), real_noise=tmp_path))
    right = (table["label"] == table["predicted"]).groupby(table["condition"], sort=False)
    assert list(right.size().index) == [
        *(
            "clean",
            "noise",
            "real_noise",
            "silent_pauses",
            "noisy_pauses",
            "click",
            "quiet",
            "echo",
            "telephone",
        )
    ]
    assert set(right.size()) == {16} and right.mean().drop(["echo", "telephone"]).min() > 0.85
    (tmp_path / "hum.wav").unlink()
    with pytest.raises(emolet.InputError, match=r"real_noise: .* holds no audio"):
        robustness(subject, RobustnessSettings(snrs=(), real_noise=tmp_path))


def test_real_noise_has_its_snr_however_sparse_it_is():
    wave, knock = utterance("sad", 0), np.pad(HISS[:80], 10 * RATE)
    noise = disturbances.with_real_noise(wave, "a", 20, [knock]) - wave
    assert 20 * np.log10(np.linalg.norm(wave) / np.linalg.norm(noise)) == pytest.approx(20, abs=1e-3)


@pytest.mark.parametrize(
    ("provenance", "cuts", "labels_noise"),
    [
        ({"dataset": "emodb"}, True, False),
        ({"dataset": "mine"}, True, True),
        ({"dataset": "birdvox"}, False, True),
        ({"dataset": "demo", "synthetic": True}, False, True),
    ],
)
def test_a_released_model_is_kept_from_pauses_if_it_may_be_of_speech(
    provenance, cuts, labels_noise, tmp_path
):
    old = emolet.load(
        rewritten(STORED / "version3-lfst.safetensors", tmp_path / "old", provenance=provenance)
    )
    wave = utterance("happy", 0)
    as_trained = old.classifier(torch.tensor((wave - wave.mean()) / np.abs(wave - wave.mean()).max())[None])
    plain, paused = (
        old.predict(one, RATE).filter(like="p_").to_numpy()
        for one in (wave, np.r_[HISS / 300, wave, HISS / 300])
    )
    assert np.allclose(plain, (as_trained / old.card.temperature).softmax(1), atol=1e-5)
    assert (np.abs(paused - plain).max() < 0.03) == cuts
    assert old.predict(HISS, RATE)["predicted"].notna()[0] == labels_noise


def test_any_damage_to_a_model_file_is_noticed(cell, tmp_path, capsys):
    source, damaged = cell / "model.safetensors", tmp_path / "damaged"
    content = source.read_bytes()
    for place in (len(content) - 1, len(content) - 4000, content.index(b"angry"), content.index(b"F32")):
        swapped = b"I" if content[place : place + 3] == b"F32" else bytes([content[place] ^ 1])
        damaged.write_bytes(content[:place] + swapped + content[place + 1 :])
        assert main(["predict", str(damaged), str(cell / "0.wav")]) == 1
        assert f"{damaged} is damaged" in capsys.readouterr().err
    for changes in ({"format_version": 3}, {"checksum": None}):
        with pytest.raises(emolet.InputError, match="checksum"):
            emolet.load(rewritten(source, damaged, **changes))


def test_a_file_without_a_checksum_never_predicts_nan(tmp_path):
    source = STORED / "version3-lfst.safetensors"
    weights = load_file(source)
    weights["conditioning.spread"][:] = torch.nan
    with pytest.raises(emolet.InputError, match="not finite"):
        emolet.load(rewritten(source, tmp_path / "old", weights))
    weights["conditioning.spread"][:] = 0
    with pytest.raises(emolet.InputError, match="may be damaged"):
        emolet.load(rewritten(source, tmp_path / "old", weights)).predict(HISS, RATE)
