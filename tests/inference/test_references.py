"""The reference systems, from training to prediction."""

import io
import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import load_file

import emolet
from emolet.cli.main import main
from emolet.config.study import Study
from emolet.corpora.splits import make_split
from emolet.frontends.features import pretrained
from emolet.models.classifier import build_classifier
from emolet.store.model_file import write_model
from emolet.training.cell import train_cell
from emolet.training.features import write_features
from tests.small_corpus import COLUMNS, RATE, buzz, clips_of, tiny_system
from tests.tiny_encoders import save_wav2vec2, save_whisper

SYSTEMS = ("opensmile", "whisper", "lfst_whisper")


class Bench:
    """Trains with the encoder's weights out of reach, once the features are cached."""

    def __init__(self, table, folder):
        self.folder, self.encoder = folder, folder / "encoder"
        save_whisper(self.encoder)
        self.clips = clips_of(table, folder / "clips")
        self.split = make_split(self.clips.manifest, "speaker", 3, 0)

    def system(self, name, **model):
        keys = {"encoder": str(self.encoder)}
        if name in ("lfst", "lfst_whisper"):
            return tiny_system(name, model=keys | model, training={"epochs": 2})
        views = {"views": 4}  # As many as the fused model has, so that the probe alone is comparable.
        return Study(frontend=keys | {"feature_set": "egemaps"}, model=model, training=views).system(name)

    def cell(self, name, variant="", **model):
        system, folder = self.system(name, **model), self.folder / (name + variant)
        cache = f"{system.cached.kind}-{getattr(system.cached, 'halve_after', None)}" if system.cached else ""
        features = system.cached and self.folder / "caches" / cache / "features.parquet"
        if features and not features.exists():
            write_features(system.cached, self.clips, features, system.training.degradation)
        if not folder.exists():
            with pytest.MonkeyPatch.context() as patch:
                patch.delattr(pretrained, "load_network")
                device = torch.device("cpu")
                train_cell(system, 0, self.clips, self.split, features, None, device, folder, {}, print)
        return folder


@pytest.fixture(scope="module")
def bench(small_corpus, tmp_path_factory):
    return Bench(small_corpus, tmp_path_factory.mktemp("references"))


@pytest.mark.parametrize("name", [*SYSTEMS, "whisper_fast"])
def test_original_files_get_the_stored_probabilities(name, bench, small_corpus):
    cell = bench.cell(name)
    stored, model = pd.read_parquet(cell / "predictions.parquet"), emolet.load(cell / "model.safetensors")
    found = pd.concat(model.predict_file(small_corpus.parent / f"{clip}.wav") for clip in stored["clip_id"])
    np.testing.assert_allclose(found[COLUMNS], stored[COLUMNS], atol=1e-4)
    assert (stored["predicted"] == stored["label"]).mean() > 0.9


def test_export_refuses_arrays_that_no_graph_holds(bench, capsys):
    cell = bench.cell("opensmile")
    assert main(["export", str(cell / "model.safetensors"), "-o", str(cell / "a.onnx")]) != 0
    assert "cannot be exported" in capsys.readouterr().err and not (cell / "a.onnx").exists()


@pytest.mark.parametrize("name", SYSTEMS[1:])
def test_the_exported_graph_holds_whisper_for_any_length(name, bench, tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    model = bench.cell(name) / "model.safetensors"
    assert main(["export", str(model), "-o", str(tmp_path / "a.onnx")]) == 0
    session, loaded = onnxruntime.InferenceSession(tmp_path / "a.onnx"), emolet.load(model)
    for seconds in (0.005, 0.333, 30, 30.001, 61):
        wave = buzz(150, seconds, np.random.default_rng(0))
        expected = loaded.predict(wave, RATE, window=60)[COLUMNS]
        np.testing.assert_allclose(session.run(None, {"wave": wave[None]})[0], expected, atol=1e-3)
    assert b"site-packages" not in (tmp_path / "a.onnx").read_bytes()


@pytest.mark.parametrize("rate", [11025, 16000, 48000])
def test_the_graph_of_whisper_gives_its_features_at_any_rate(rate, tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    from emolet.inference.onnx_graphs import as_model
    from emolet.inference.onnx_whisper import whisper_graph

    save_whisper(tmp_path, seconds=2)
    keys = {"feed_forward": rate > 16000, "halve_after": 1 if rate >= 16000 else None}
    frontend = pretrained.PretrainedEncoder(rate, str(tmp_path), encoder_layers=2, **keys)
    session = onnxruntime.InferenceSession(as_model(whisper_graph(frontend), {}).SerializeToString())
    for samples in (7, rate // 2, 2 * rate, 2 * rate + 2, 5 * rate + 1):
        wave = 0.1 * torch.randn(1, samples)
        np.testing.assert_allclose(
            session.run(None, {"prepared": wave.numpy()})[0], frontend(wave).values, atol=1e-3
        )


@pytest.mark.parametrize("name", SYSTEMS[1:])
def test_the_encoder_stays_outside_and_must_be_the_same(name, bench, small_corpus, tmp_path, capsys):
    model, sound = bench.cell(name) / "model.safetensors", str(small_corpus.parent / "0-0-0.wav")
    assert not [key for key in load_file(model) if "conv1" in key or "fc1" in key]
    shutil.copytree(bench.encoder, tmp_path / "moved")
    save_whisper(tmp_path / "other", seed=1)
    assert main(["predict", str(model), sound, "--encoder", str(tmp_path / "moved")]) == 0
    assert main(["predict", str(model), sound, "--encoder", str(tmp_path / "other")]) != 0
    assert "not those of the encoder that this model was trained with" in capsys.readouterr().err


def test_fusion_lies_between_stee_alone_and_the_probe_alone(bench):
    def probabilities(*cell, **model):
        return pd.read_parquet(bench.cell(*cell, **model) / "predictions.parquet")[COLUMNS]

    alone = (
        probabilities("lfst_whisper", "0", probe_share=0),
        probabilities("lfst_whisper", "1", probe_share=1),
    )
    np.testing.assert_allclose(alone[0], probabilities("lfst"), atol=1e-4)
    # The probe alone has its own calibration, so its logits are the same but for one factor.
    fused, probe = (np.diff(np.log(one.to_numpy())) for one in (alone[1], probabilities("whisper")))
    np.testing.assert_allclose(fused / np.abs(fused).max(), probe / np.abs(probe).max(), atol=1e-5)


def test_refitting_changes_the_weights_and_not_the_validation_scores(bench):
    cells = bench.cell("whisper"), bench.cell("whisper", "once", refit=False)
    records = [json.loads((cell / "cell.json").read_text()) for cell in cells]
    models = [emolet.load(cell / "model.safetensors") for cell in cells]
    assert records[0]["validation"] == records[1]["validation"]
    assert models[0].card.temperature == models[1].card.temperature
    assert not torch.equal(*(model.classifier.probe.layers[0].weights for model in models))


def test_refitting_keeps_the_scale_that_the_temperature_was_fitted_for(bench):
    cells = bench.cell("whisper"), bench.cell("whisper", "once", refit=False)
    logits = [np.log(pd.read_parquet(cell / "predictions.parquet")[COLUMNS]) for cell in cells]
    assert logits[0].std(axis=1).mean() == pytest.approx(logits[1].std(axis=1).mean(), rel=0.1)


@pytest.mark.parametrize("name", SYSTEMS[:2])
def test_the_test_part_does_not_touch_the_weights(name, bench):
    whole, split = bench.cell(name), bench.split
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bench, "split", split[split["part"] != "test"])
        without = bench.cell(name, "untested")
    weights = [load_file(cell / "model.safetensors") for cell in (whole, without)]
    assert all(torch.equal(tensor, weights[1][key]) for key, tensor in weights[0].items())


def test_cached_features_are_the_same_on_any_number_of_threads(bench, tmp_path):
    settings, before = bench.system("whisper_fast").cached, torch.get_num_threads()
    try:
        for threads in (1, 3):
            torch.set_num_threads(threads)
            write_features(settings, bench.clips, tmp_path / str(threads))
    finally:
        torch.set_num_threads(before)
    assert (tmp_path / "1").read_bytes() == (tmp_path / "3").read_bytes()


@pytest.mark.parametrize("name", ["whisper_fast", "lfst", "wav2vec2"])
def test_the_command_imports_little_and_predicts_as_python_does(name, bench, small_corpus, tmp_path, capsys):
    if name == "wav2vec2":
        save_wav2vec2(tmp_path)
        system = Study(frontend={"encoder": str(tmp_path)}).system("whisper")
        card = emolet.load(bench.cell("whisper") / "model.safetensors").card
        classifier = build_classifier(system, RATE, len(card.labels))
        write_model(model := tmp_path / "probe", classifier, card.model_copy(update={"system": system}))
    else:
        model = bench.cell(name) / "model.safetensors"
    arguments = ["predict", str(model), str(small_corpus.parent / "0-0-0.wav"), "missing.wav"]
    capsys.readouterr()
    assert main(arguments) == 1
    command = [sys.executable, "-X", "importtime", "-m", "emolet", *arguments]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert run.returncode == 1 and "Traceback" not in run.stderr
    tables = (pd.read_csv(io.StringIO(text)) for text in (run.stdout, capsys.readouterr().out))
    pd.testing.assert_frame_equal(*tables, atol=1e-4)
    imported = {line.rpartition("| ")[2].strip() for line in run.stderr.splitlines()}
    heavy = imported & {"transformers", "pandas", "scipy", "torch._decomp.decompositions"}
    assert bool(heavy) == (name == "wav2vec2")
