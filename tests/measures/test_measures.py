from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import soundfile
import torch
from hypothesis import given
from hypothesis import strategies as st

import emolet
from emolet.audio.preprocessing import Preprocessing, prepare
from emolet.config.measures import CostSettings, ExampleSettings, ImportanceSettings, RobustnessSettings
from emolet.config.study import Study
from emolet.corpora.splits import make_split
from emolet.errors import InputError
from emolet.frontends.array import ArrayFrontend
from emolet.measures.cost import cost
from emolet.measures.disturbances import with_noise
from emolet.measures.example import example
from emolet.measures.importance import importance
from emolet.measures.robustness import robustness, shared_classes
from emolet.measures.trained_cell import TrainedCell
from emolet.store.model_file import read_model
from tests.small_corpus import RATE, clips_of, tiny_system, train, write_corpus
from tests.tiny_encoders import save_whisper

UNDISTURBED = dict.fromkeys(("pauses", "click", "quiet", "echo"), False)
CLEAN_ONLY = {"snrs": (), "telephone": False, **UNDISTURBED}


class PitchTwice(ArrayFrontend):
    def __init__(self, sample_rate):
        super().__init__(sample_rate, features=3)

    def summarise(self, wave):
        pitch = np.abs(np.fft.rfft(wave.numpy(), RATE)).argmax()
        return np.array([[pitch], [np.log(pitch + 1)], [1]])

    def feature_names(self):
        return ["hertz", "octaves", "one"]

    def feature_families(self):
        return ["pitch", "pitch", "constant"]


@pytest.fixture(scope="module")
def trained_of(clips, tmp_path_factory):
    split = make_split(clips.manifest, "speaker", 3, 0)

    @cache
    def trained(name):
        folder = tmp_path_factory.mktemp(name)
        if name == "pitch":
            frontend = {"kind": "custom", "import_path": f"{__name__}:PitchTwice", "output": "array"}
            own = {"frontend": frontend, "model": {"kind": "svm", "kernel": "rbf"}}
            system = Study.parse({"definitions": {name: own}}).system(name)
        elif name == "whisper":
            save_whisper(folder / "encoder")
            system = Study(frontend={"encoder": str(folder / "encoder")}).system(name)
        else:
            system = tiny_system(name, training={"epochs": 12 if name == "stft" else 1})
        train(system, clips, folder, split)
        model = read_model(folder / "model.safetensors", system.import_paths)
        features = folder / "features.parquet" if system.cached else None
        return TrainedCell(*model, 0, clips, split, features, {}, torch.device("cpu"))

    return trained


def test_cost_counts_a_second_of_audio(trained_of):
    lfst, stft = trained_of("lfst"), trained_of("stft")
    short, long, fixed = (
        cost(trained, CostSettings(seconds=seconds)).iloc[0]
        for trained, seconds in ((lfst, 2), (lfst, 8), (stft, 2))
    )
    assert short["frontend_parameters"] == 2 + 11 + 12 + 12 * 3 and fixed["frontend_parameters"] == 0
    assert short["parameters"] - short["frontend_parameters"] == fixed["parameters"]
    assert long["multiplications"] == pytest.approx(short["multiplications"], rel=0.1)
    assert short["multiplications"] > fixed["multiplications"] > 0 and short["latency_ms"] > 0
    assert long["peak_memory_mb"] > short["peak_memory_mb"] > 4e-6 * short["parameters"]


def test_cost_takes_in_a_pretrained_encoder_and_admits_what_it_cannot_count(trained_of, tmp_path):
    row = cost(trained_of("whisper"), CostSettings()).iloc[0]
    encoder = save_whisper(tmp_path)
    assert row["frontend_parameters"] == encoder.num_parameters() < row["parameters"]
    assert row["multiplications"] > 50 * 3 * (4 * 16 * 16 + 2 * 16 * 24)
    assert np.isnan(cost(trained_of("pitch"), CostSettings())["multiplications"][0])


def test_all_systems_show_the_same_example(trained_of):
    settings, trained = ExampleSettings(seconds=0.4), trained_of("lfst")
    other = trained_of("stft")
    other = replace(other, seed=1, split=make_split(other.clips.manifest, "random", 3, 1))
    row, clips = example(trained, settings).iloc[0], trained.clips
    assert row["clip_id"] == example(other, settings)["clip_id"][0]
    start, size = clips.manifest.set_index("clip_id").loc[row["clip_id"], ["offset", "samples"]]
    level, kappa = trained.classifier.frontend(torch.tensor(clips.audio[None, start : start + size])).values[
        0
    ]
    np.testing.assert_allclose(row["values"], torch.stack([level.log(), kappa]), rtol=1e-3, atol=1e-6)
    assert abs(size - 0.4 * RATE) < 100 and len(row["frequencies"]) == 12


@given(st.floats(-20, 60), st.text(), st.integers(2, 3000))
def test_noise_has_its_snr_and_belongs_to_the_clip(snr_db, clip_id, samples):
    wave = np.sin(np.arange(samples, dtype=np.float32))
    noise = with_noise(wave, clip_id, snr_db) - wave
    assert 10 * np.log10(np.sum(wave**2) / np.sum(noise**2)) == pytest.approx(snr_db, abs=1e-3)
    assert np.array_equal(noise, with_noise(wave, clip_id, snr_db) - wave)
    assert not np.array_equal(noise, with_noise(wave, f"{clip_id}2", snr_db) - wave)


def test_each_condition_predicts_as_a_user_would(trained_of, small_corpus):
    trained = trained_of("stft")
    table = robustness(trained, RobustnessSettings(snrs=(60, -30), **UNDISTURBED)).fillna({"snr_db": 0})
    found = {
        key: rows.set_index("clip_id")["predicted"] for key, rows in table.groupby(["condition", "snr_db"])
    }
    stored = pd.read_parquet(trained.features.with_name("predictions.parquet")).set_index("clip_id")
    assert list(found) == [("clean", 0), ("noise", -30), ("noise", 60), ("telephone", 0)]
    assert list(found["clean", 0]) == list(found["noise", 60]) == list(stored["predicted"])
    assert (
        (found["noise", -30] == stored["label"]).mean() < 0.6 < (found["clean", 0] == stored["label"]).mean()
    )
    model, line = (
        emolet.load(trained.features.with_name("model.safetensors")),
        Preprocessing(sample_rate=RATE, telephone=True),
    )
    for clip, predicted in found["telephone", 0].items():
        wave = prepare(*soundfile.read(small_corpus.parent / f"{clip}.wav"), line)
        assert model.labels[model.classifier(torch.from_numpy(wave)[None]).argmax()] == predicted


def test_another_corpus_with_other_names_and_another_rate(trained_of, tmp_path):
    table = write_corpus(tmp_path / "other", speakers=2)
    text = table.read_text().replace(",low,", ",LOW,").replace(",high,", ",piercing,").replace(",s", ",t")
    table.write_text(text.replace(",middle,", ",odd,"))
    other = clips_of(table, tmp_path / "clips", sample_rate=16000)
    trained = trained_of("pitch")
    trained = replace(
        trained, others={"b": other}, card=trained.card.model_copy(update={"provenance": {"folds": 3}})
    )
    with pytest.raises(InputError, match="same_labels"):
        robustness(trained, RobustnessSettings(**CLEAN_ONLY))

    def round_of(same):
        settings = RobustnessSettings(**CLEAN_ONLY, same_labels=same)
        tables = pd.concat(robustness(replace(trained, seed=seed), settings) for seed in range(3))
        return tables[tables["other_dataset"] == "b"]

    rows = round_of({"piercing": "high"})
    assert rows["clip_id"].is_unique and rows["label"].value_counts().to_dict() == {"low": 8, "high": 8}
    assert (rows["predicted"] == rows["label"]).all()
    # These clips sound like `middle`, which is now no shared class.
    rows = round_of({"odd": "high"})
    assert len(rows) == 16 and set(rows["predicted"]) <= {"low", "high"}


def test_the_same_corpus_under_another_name_gives_only_its_test_part(trained_of):
    trained = trained_of("pitch")
    table = robustness(replace(trained, others={"again": trained.clips}), RobustnessSettings(**CLEAN_ONLY))
    clean, other = (set(rows["clip_id"]) for _, rows in table.groupby("condition"))
    assert clean == other


def test_emodb_and_ravdess_share_six_classes():
    emodb = ["anger", "boredom", "disgust", "fear", "happiness", "neutral", "sadness"]
    ravdess = ["neutral", "calm", "happy", "sad", "Angry", "fearful", "disgust", "surprised"]
    matches = shared_classes(emodb, ravdess, {})
    assert set(matches.values()) == set(emodb) - {"boredom"} and matches["Angry"] == "anger"
    assert shared_classes(emodb, ravdess, {"bored": "calm"}) == matches | {"calm": "boredom"}


def test_importance_finds_the_family_that_matters(trained_of):
    trained = trained_of("pitch")
    table = importance(trained, ImportanceSettings(repeats=40)).set_index("name")
    assert list(table["level"]) == ["family"] * 2 + ["feature"] * 3 and table["family"]["octaves"] == "pitch"
    assert table["drop"]["one"] == table["drop"]["constant"] == table["drop_std"]["one"] == 0
    # From no mistake to chance.
    assert table["drop"]["pitch"] == pytest.approx(2 / 3, abs=0.05)
    assert table["drop"]["pitch"] > max(table["drop"]["hertz"], table["drop"]["octaves"])
    assert set(importance(trained, ImportanceSettings(most_features=2))["level"]) == {"family"}
