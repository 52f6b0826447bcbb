import pandas as pd
import pytest
from tensorboard.backend.event_processing.event_file_loader import EventFileLoader
from tensorboard.util.tensor_util import make_ndarray

from emolet.training import curves
from tests.small_corpus import tiny_system, train


class Killed(Exception):
    pass


def test_a_resumed_run_has_each_epoch_once(clips, tmp_path):
    def kill(message):
        if message.startswith("epoch 3"):  # Logged, but not yet in the checkpoint.
            raise Killed

    def logged(tag):
        files = sorted((tmp_path / "tensorboard").iterdir())
        events = [event for file in files for event in EventFileLoader(str(file)).Load()]
        values = [(event.step, value) for event in events for value in event.summary.value]
        return [(step, make_ndarray(value.tensor).item()) for step, value in values if value.tag == tag]

    system = tiny_system("stft", "clean")
    with pytest.raises(Killed):
        train(system, clips, tmp_path, report=kill)
    assert [step for step, _ in logged("train/loss")] == [1, 2, 3]
    assert (tmp_path / "checkpoint.pt").exists()
    history = pd.read_csv(train(system, clips, tmp_path) / "history.csv")
    for tag, column in {"train/loss": "train_loss", "validation/uar": "validation_uar"}.items():
        steps, values = zip(*logged(tag), strict=True)
        assert steps == (1, 2, 3, 4) and values == pytest.approx(history[column].tolist())


def test_training_needs_no_tensorboard(clips, tmp_path, monkeypatch):
    monkeypatch.setattr(curves, "find_spec", lambda name: None)
    train(tiny_system("stft", "clean", training={"epochs": 1}), clips, tmp_path)
    assert (tmp_path / "cell.json").exists() and not (tmp_path / "tensorboard").exists()
