import json

import numpy as np
import pytest

import emolet
from emolet.cli.main import main
from emolet.inference import onnx_export
from tests.small_corpus import RATE, buzz

onnxruntime = pytest.importorskip("onnxruntime")


@pytest.mark.parametrize(
    ("kind", "recipe"),
    [("logmel", "paper"), *((kind, "default") for kind in ("morlet", "leaf", "lfst", "lmorlet_joint"))],
)
def test_onnxruntime_predicts_the_same_at_any_length(kind, recipe, cell_of, tmp_path):
    model = cell_of(kind, recipe) / "model.safetensors"
    assert main(["export", str(model), "-o", str(tmp_path / "model.onnx")]) == 0
    session, loaded = onnxruntime.InferenceSession(tmp_path / "model.onnx"), emolet.load(model)
    assert json.loads(session.get_modelmeta().custom_metadata_map["labels"]) == loaded.labels
    for seconds in (0.005, 0.02, 0.333, 2, 29):
        wave = buzz(150, seconds, np.random.default_rng(0))
        expected = loaded.predict(wave, RATE).filter(like="p_")
        assert np.abs(session.run(None, {"wave": wave[None]})[0] - expected).max(axis=None) < 1e-3
    assert np.isfinite(session.run(None, {"wave": np.zeros((1, 999), np.float32)})[0]).all()
    assert b"site-packages" not in (tmp_path / "model.onnx").read_bytes()


def test_a_graph_that_disagrees_is_not_written(cell_of, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(onnx_export, "TOLERANCE", -1)
    assert (
        main(["export", str(cell_of("stft") / "model.safetensors"), "-o", str(tmp_path / "model.onnx")]) == 1
    )
    assert "differs from the model" in capsys.readouterr().err and not list(tmp_path.iterdir())
