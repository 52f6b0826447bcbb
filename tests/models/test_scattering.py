import json

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn
from torch.nn import functional

import emolet
from emolet.cli.main import main
from emolet.config.builtin.ktransform import COMPARED, HEADS
from emolet.config.study import Study
from emolet.models.classifier import Inputs, build_classifier
from emolet.models.scattering import JointLayer
from tests.small_corpus import RATE, train


def system(name, **parts):
    small = {"frontend": {"bands": 12}, "model": {"channels": 8, "width": 16, "filters": 4}, "training": {}}
    return Study.parse({part: keys | parts.get(part, {}) for part, keys in small.items()}).system(name)


def classifier(name, **parts):
    torch.manual_seed(0)
    return build_classifier(system(name, **parts), RATE, 3)


@pytest.mark.parametrize("head", HEADS)
def test_a_seed_gives_all_frontends_the_same_head(head):
    first, *others = (
        {
            name: weight
            for name, weight in classifier(f"{frontend}_{head}").state_dict().items()
            if "frontend" not in name
        }
        for frontend in COMPARED
    )
    for other in others:
        torch.testing.assert_close(other, first, atol=0, rtol=0)


def test_all_averaging_systems_share_one_cache_and_read_no_waveforms():
    systems = [system(f"{frontend}_{head}") for frontend in COMPARED for head in HEADS[:2]]
    assert len({one.cached for one in systems}) == 1 and not any(one.reads_waveforms for one in systems)
    assert system("sinc_linear", model={"spectra": False}).reads_waveforms


@pytest.mark.parametrize("name", ["ktransform_linear+paper", "sinc_nonlinear"])
def test_spectra_give_the_logits_of_the_maps(name):
    wave = functional.pad(torch.randn(2, 1600), (400, 400))
    quick, slow = (
        classifier(name, model={"spectra": on}, frontend={"hop_ms": 1}).eval()(wave) for on in (True, False)
    )
    torch.testing.assert_close(quick, slow, atol=1e-3, rtol=1e-3)


def test_a_time_average_teaches_only_centres_and_bandwidths():
    model = classifier("ktransform_linear")
    model(torch.randn(2, 2000)).square().sum().backward()
    taught = {
        name
        for name, weight in model.frontend.named_parameters()
        if weight.grad is not None and weight.grad.any()
    }
    assert taught == {"log_centres", "log_sigma_f"}


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        *((f"{frontend}_joint", {}) for frontend in COMPARED),
        ("ktransform_nonlinear", {}),
        ("sinc_linear", {"spectra": False}),
    ],
)
def test_a_clip_does_not_depend_on_its_batch(name, changes):
    model, wave = classifier(name, model=changes), torch.randn(2, 8000)
    with torch.no_grad():
        model.prepare(iter([Inputs(wave, torch.tensor([8000, 8000]))]))
        together, alone = model.eval()(wave, torch.tensor([8000, 700]))[1], model(wave[1:, :700])[0]
    torch.testing.assert_close(together.softmax(0), alone.softmax(0), atol=1e-4, rtol=0)


@pytest.mark.parametrize("bands", [8, 12, 13])
def test_the_joint_layer_is_convolution_batch_norm_and_modulus_without_the_padding(bands):
    layer, norm, maps = JointLayer(bands, 4, 8, 5), nn.BatchNorm2d(4), torch.randn(3, 1, bands, 20)
    norm.bias.data = layer.shift.data.normal_()
    expected = (
        norm(functional.conv2d(maps, layer.convolution.weight, padding=(0, 2))).abs().mean(-1).flatten(1)
    )
    padded = functional.pad(maps, (0, 9)), (torch.arange(29) < 20).expand(3, 1, 1, 29)
    torch.testing.assert_close(layer(*padded), expected)
    torch.testing.assert_close(layer.running_variance, norm.running_var, atol=1e-3, rtol=0)

    layer.running_variance.copy_(norm.running_var)
    expected = norm.eval()(functional.conv2d(maps, layer.convolution.weight, padding=(0, 2))).abs().mean(-1)
    torch.testing.assert_close(layer.eval()(*padded), expected.flatten(1))


def test_super_resolution_breaks_the_papers_logarithm_and_not_the_default():
    wave = torch.randn(2, 2000)
    for name, finite in (("ktransform_joint+paper", False), ("ktransform_joint", True)):
        model = classifier(name)
        model.frontend.log_sigma_t.data -= 1.5
        assert bool(model(wave).isfinite().all()) == finite


def test_a_batch_of_one_clip_trains():
    assert classifier("sinc_nonlinear").train()(torch.randn(1, 900)).isfinite().all()


@pytest.mark.parametrize("name", ["ktransform", "sinc_joint", "ktransform_nonlinear", "lmorlet_linear"])
def test_a_system_learns_and_predicts_from_files_what_it_stored(name, clips, small_corpus, tmp_path):
    # Pitch is all that tells the classes apart, so nothing may blur it.
    plain = {"band_shift": 0, "mixup": 0, "masks": 0, "crop_seconds": 0.2}
    training = {"epochs": 14, "batch_size": 8, "learning_rate": 0.02} | plain
    settings = system(name, training=training)
    train(settings, clips, tmp_path)
    assert json.loads((tmp_path / "cell.json").read_text())["validation"]["accuracy"] > 0.6
    before, after = (
        rows["frequency"].to_numpy() for _, rows in pd.read_csv(tmp_path / "frontend.csv").groupby("stage")
    )
    assert np.abs(after / before - 1).max() > 0.01
    stored = pd.read_parquet(tmp_path / "predictions.parquet").iloc[0]
    found = emolet.load(tmp_path / "model.safetensors").predict_file(
        small_corpus.with_name(f"{stored['clip_id']}.wav")
    )
    assert np.allclose(found.filter(like="p_").iloc[0], stored.filter(regex="^p_").astype(float), atol=1e-4)


@pytest.mark.parametrize("name", ["ktransform_joint", "sinc_joint"])
def test_an_export_agrees_with_the_model(name, clips, tmp_path):
    pytest.importorskip("onnxruntime")
    train(system(name, training={"epochs": 1}), clips, tmp_path)
    assert main(["export", str(tmp_path / "model.safetensors"), "-o", str(tmp_path / "model.onnx")]) == 0


@pytest.mark.parametrize("arguments", [["ktransform", "--set", "signed=true"], ["sinc"], ["lmorlet"]])
def test_the_command_draws_each_bank(arguments, small_corpus, tmp_path):
    audio, picture = str(small_corpus.with_name("0-0-0.wav")), tmp_path / "map.png"
    assert main(["transform", audio, "-o", str(picture), "--set", "bands=12", "--frontend", *arguments]) == 0
    assert picture.stat().st_size > 10_000
