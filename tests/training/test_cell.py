import json
import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile

from emolet import InputError
from emolet.corpora.splits import make_split
from emolet.training import features, loop
from emolet.training.interruption import Interrupted
from emolet.training.loop import SECONDS_BETWEEN_CHECKPOINTS
from tests.small_corpus import RATE, assert_same_weights, clips_of, leave_at, tiny_system, train, write_corpus


def predictions(folder):
    return pd.read_parquet(folder / "predictions.parquet")


def record(folder):
    return json.loads((folder / "cell.json").read_text())


@pytest.mark.parametrize("kind", ["stft", "leaf", "lfst"])
def test_a_cell_learns_and_its_frontend_moves_if_it_can(kind, clips, tmp_path):
    train(tiny_system(kind, frontend={"bands": 24}, training={"epochs": 20}), clips, tmp_path)
    tested = predictions(tmp_path)
    assert (tested["label"] == tested["predicted"]).mean() > 0.8
    before, after = (
        stage["frequency"].to_numpy()
        for _, stage in pd.read_csv(tmp_path / "frontend.csv").groupby("stage", sort=False)
    )
    assert (np.abs(after / before - 1).max() > 0.01) == (kind != "stft")
    assert not (tmp_path / "checkpoint.pt").exists()


@pytest.mark.parametrize("kind", ["stft", "leaf"])
def test_degraded_views_change_training_and_repeat_exactly(kind, clips, tmp_path):
    default, again, *others = (
        train(tiny_system(kind, recipe, training={"epochs": 2}), clips, tmp_path / str(number))
        for number, recipe in enumerate(["default", "default", "robust", "clean"])
    )
    assert_same_weights(default, again)
    assert not any(predictions(default).equals(predictions(other)) for other in others)


def test_the_papers_recipe_trains(clips, tmp_path):
    train(tiny_system("lfst", "paper", training={"crop_seconds": None, "epochs": 8}), clips, tmp_path)
    losses = pd.read_csv(tmp_path / "history.csv")["train_loss"]
    assert losses.iloc[-1] < 0.9 * losses.iloc[0]


@pytest.mark.parametrize("kind", ["morlet", "lfst"])
def test_the_test_part_influences_nothing(kind, small_corpus, clips, tmp_path):
    split = make_split(clips.manifest, "speaker", 3, 0)
    spoiled = shutil.copytree(small_corpus.parent, tmp_path / "spoiled")
    table, random = pd.read_csv(small_corpus), np.random.default_rng(0)
    tested = table["file"].str.removesuffix(".wav").isin(split["clip_id"][split["part"] == "test"])
    table.loc[tested, "label"] = random.choice(["low", "high", "unheard"], tested.sum())
    table.to_csv(spoiled / "labels.csv", index=False)
    for file in table["file"][tested]:
        soundfile.write(spoiled / file, random.uniform(-1, 1, random.integers(2000, 9000)), RATE)

    one = train(tiny_system(kind), clips, tmp_path / "one", split)
    other = train(
        tiny_system(kind), clips_of(spoiled / "labels.csv", tmp_path / "clips"), tmp_path / "other", split
    )
    assert_same_weights(one, other)
    assert record(one)["best_epoch"] == record(other)["best_epoch"]
    assert not predictions(one)["p_low"].equals(predictions(other)["p_low"])


@pytest.mark.parametrize("kind", ["stft", "lfst"])
def test_a_killed_run_resumes_to_the_same_predictions(kind, clips, tmp_path, monkeypatch):
    monkeypatch.setitem(SECONDS_BETWEEN_CHECKPOINTS, "cpu", 0)

    def die_in_epoch_three(message):
        if message.startswith("epoch 3"):
            raise KeyboardInterrupt

    system, messages = tiny_system(kind), []
    with pytest.raises(KeyboardInterrupt):
        train(system, clips, tmp_path / "killed", report=die_in_epoch_three)
    assert not (tmp_path / "killed/cell.json").exists()
    resumed = train(system, clips, tmp_path / "killed", report=messages.append)
    unbroken = train(system, clips, tmp_path / "unbroken")
    assert messages[0] == "resuming after epoch 2" and messages[1].startswith("epoch 3")
    assert_same_weights(resumed, unbroken)
    assert predictions(resumed).equals(predictions(unbroken))


def test_the_order_of_rows_changes_nothing(small_corpus, clips, tmp_path):
    shuffled = shutil.copytree(small_corpus.parent, tmp_path / "shuffled") / "labels.csv"
    pd.read_csv(small_corpus).sample(frac=1, random_state=0).to_csv(shuffled, index=False)
    other = train(tiny_system("stft"), clips_of(shuffled, tmp_path / "clips"), tmp_path / "other")
    assert predictions(train(tiny_system("stft"), clips, tmp_path / "one")).equals(predictions(other))


def test_labels_that_only_follow_the_speaker_score_near_chance(tmp_path):
    table, random = write_corpus(tmp_path / "corpus", speakers=12, takes=2), np.random.default_rng(0)
    rows = pd.read_csv(table)
    number = rows["speaker"].str[1:].astype(int)
    # Each voice is a tone of its own, and neighbouring voices have different labels.
    for file, voice in zip(rows["file"], number, strict=True):
        tone = np.sin(2 * np.pi * 150 * 1.3**voice * np.arange(2400) / RATE)
        soundfile.write(table.parent / file, 0.5 * tone + 0.01 * random.standard_normal(2400), RATE)
    rows.assign(label=np.array(["a", "b", "c"])[number % 3]).to_csv(table, index=False)
    clips, system = (
        clips_of(table, tmp_path / "clips"),
        tiny_system("stft", frontend={"bands": 32}, training={"epochs": 15}),
    )

    def accuracy(protocol):
        tested = predictions(
            train(system, clips, tmp_path / protocol, make_split(clips.manifest, protocol, 3, 0))
        )
        return (tested["label"] == tested["predicted"]).mean()

    assert accuracy("speaker") <= 0.5 < 0.8 < accuracy("random")


def test_training_stops_early_and_keeps_the_best_epoch(clips, tmp_path):
    table = clips.manifest.copy()
    split = make_split(table, "speaker", 3, 0)
    # Validation labels that contradict training make every further epoch worse.
    wrong = table["label"].map({"low": "high", "middle": "low", "high": "middle"})
    misled = type(
        "Misled",
        (),
        vars(clips)
        | {"manifest": table.assign(label=wrong.where(split["part"] == "validation", table["label"]))},
    )
    train(
        tiny_system("stft", training={"epochs": 30, "patience": 3, "stop_on": "loss"}),
        misled,
        tmp_path,
        split,
    )
    history, written = pd.read_csv(tmp_path / "history.csv"), record(tmp_path)
    assert written["epochs"] == written["best_epoch"] + 3 < 30
    assert written["validation"]["loss"] == pytest.approx(history["validation_loss"].min())


@pytest.mark.parametrize("kind", ["stft", "leaf", "lfst"])
def test_a_diverged_cell_records_that_and_predicts_nothing(kind, clips, tmp_path):
    train(
        tiny_system(kind, training={"learning_rate": 1e30, "frontend_learning_rate": 1e30}), clips, tmp_path
    )
    assert record(tmp_path)["status"] == "diverged"
    assert not (tmp_path / "predictions.parquet").exists() and not (tmp_path / "model.safetensors").exists()


def test_a_split_with_one_class_to_train_on_is_refused(clips, tmp_path):
    split = clips.manifest.assign(part=np.where(clips.manifest["label"] == "low", "train", "validation"))
    with pytest.raises(InputError, match="needs two classes"):
        train(tiny_system("stft"), clips, tmp_path, split)


def test_features_too_large_for_memory_are_streamed_to_the_same_result(clips, tmp_path, monkeypatch):
    held = train(tiny_system("superlet"), clips, tmp_path / "held")
    monkeypatch.setattr(features, "_MOST_BYTES_IN_MEMORY", 0)
    monkeypatch.setattr(features, "_CLIPS_PER_ROW_GROUP", 7)
    streamed = train(tiny_system("superlet"), clips, tmp_path / "streamed")
    pd.testing.assert_frame_equal(predictions(streamed), predictions(held), atol=1e-3)


@pytest.mark.parametrize("kind", ["stft", "lfst"])
def test_a_job_asked_to_leave_within_an_epoch_resumes_exactly(kind, clips, tmp_path, monkeypatch):
    system, messages = tiny_system(kind), []
    train(system, clips, tmp_path / "unbroken")
    leave_at(monkeypatch, loop, 7)
    with pytest.raises(Interrupted, match=r"epoch [23], after step [1-9]"):
        train(system, clips, tmp_path / "broken")
    train(system, clips, tmp_path / "broken", report=messages.append)
    assert "resuming" in messages[0]
    assert_same_weights(tmp_path / "unbroken", tmp_path / "broken")
