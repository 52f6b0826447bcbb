import json

import numpy as np
import pytest
import soxr
import torch
import transformers
from safetensors.torch import load_file, save_file
from torch.nn.functional import avg_pool1d

from emolet.config.builtin.references import PretrainedSettings
from emolet.encoders.source import FAMILIES, read_config
from emolet.encoders.whisper import WhisperEncoder, WhisperSettings
from emolet.errors import InputError
from emolet.frontends.features.pretrained import PretrainedEncoder
from emolet.pipeline.fingerprints import Code
from tests.small_corpus import buzz
from tests.tiny_encoders import save_wav2vec2, save_whisper


def sound(seconds, rate=16000, pitch=150):
    return torch.from_numpy(buzz(pitch, seconds, np.random.default_rng(0), rate))[None]


def moments(states):
    """`[features, layers]` of `[layers, T, width]`."""
    return torch.cat([states.mean(1), states.std(1, correction=0)], 1).T


@torch.no_grad()
def whisper_states(encoder, wave):
    """By transformers' own forward pass, which takes only waves of the encoder's full length."""
    extractor = transformers.WhisperFeatureExtractor(chunk_length=1)
    mel = extractor(wave[0].numpy(), sampling_rate=16000, return_tensors="pt").input_features
    return torch.cat(encoder(mel, output_hidden_states=True).hidden_states[1:])


@pytest.mark.parametrize("saving", [{}, {"max_shard_size": "20KB"}])
def test_whisper_agrees_with_transformers(tmp_path, saving):
    encoder, wave = save_whisper(tmp_path, seconds=1, **saving), sound(1)
    inner = []
    encoder.layers[2].activation_fn.register_forward_hook(lambda _, __, output: inner.append(output))
    states = whisper_states(encoder, wave)
    outputs = PretrainedEncoder(encoder=str(tmp_path), feed_forward=False)(wave).values[0, 0]
    torch.testing.assert_close(outputs, moments(states), atol=1e-4, rtol=1e-4)
    last = PretrainedEncoder(encoder=str(tmp_path), encoder_layers=1)(wave).values[0, 0]
    torch.testing.assert_close(last, moments(torch.cat([states[2:], inner[0]], -1)), atol=1e-4, rtol=1e-4)


def test_whispers_encoder_may_be_saved_alone(tmp_path):
    save_whisper(tmp_path / "whole").save_pretrained(tmp_path / "alone")
    values = [
        PretrainedEncoder(encoder=str(tmp_path / name))(sound(0.3)).values for name in ("whole", "alone")
    ]
    assert torch.equal(*values)


def test_a_long_clip_is_pooled_over_all_its_pieces(tmp_path):
    encoder, pieces = save_whisper(tmp_path, seconds=1), [sound(1, pitch=pitch) for pitch in (90, 200, 700)]
    found = PretrainedEncoder(encoder=str(tmp_path), feed_forward=False)(torch.cat(pieces, 1)).values[0, 0]
    expected = moments(torch.cat([whisper_states(encoder, piece) for piece in pieces], 1))
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("family", FAMILIES[1:])
def test_the_wav2vec2_family_agrees_with_transformers(tmp_path, family, capfd):
    model, wave = save_wav2vec2(tmp_path, family), sound(0.5)
    inputs = (wave - wave.mean()) / (wave.var(correction=0) + 1e-7).sqrt()
    if family == "wav2vec2-bert":
        extractor = transformers.SeamlessM4TFeatureExtractor()
        inputs = extractor(wave[0].numpy(), sampling_rate=16000, return_tensors="pt").input_features
    with torch.no_grad():
        expected = moments(torch.cat(model(inputs, output_hidden_states=True).hidden_states[1:]))
    capfd.readouterr()
    frontend = PretrainedEncoder(encoder=str(tmp_path))
    found = frontend(wave).values[0, 0]
    assert found.shape == (2 * (16 + 24), 3) and not capfd.readouterr().err
    torch.testing.assert_close(torch.cat([found[:16], found[40:56]]), expected, atol=1e-4, rtol=1e-3)
    assert frontend(torch.zeros(1, 1)).values.isfinite().all()


def test_any_rate_length_and_batch(tmp_path):
    save_whisper(tmp_path)
    narrow, wide = (PretrainedEncoder(rate, str(tmp_path)) for rate in (8000, 16000))
    wave = sound(0.6, 8000)
    resampled = torch.from_numpy(soxr.resample(wave[0].numpy(), 8000, 16000))[None]
    assert torch.equal(narrow(wave).values, wide(resampled).values)
    batch = torch.cat([sound(2, 8000), torch.cat([wave, torch.ones(1, 11200)], 1)])
    assert torch.equal(narrow(batch, torch.tensor([16000, 4800])).values[1:], narrow(wave).values)
    assert all(wide(wave).values.isfinite().all() for wave in (torch.zeros(1, 1), sound(30.001)))


def test_a_folders_content_decides_its_identity(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def identity(folder):
        return Code().of_settings(PretrainedSettings(kind="pretrained", encoder=folder))

    save_whisper(tmp_path / "one")
    save_whisper(tmp_path / "copy")
    before = identity("one")
    assert before == identity("copy")
    save_whisper(tmp_path / "one", seed=1)
    assert identity("one") != before


def test_pickles_foreign_code_and_broken_folders_are_refused(tmp_path):
    def refused(message):
        with pytest.raises(InputError, match=message):
            PretrainedEncoder(encoder=str(tmp_path))(sound(0.2))

    save_whisper(tmp_path)
    config_file, weights_file = tmp_path / "config.json", tmp_path / "model.safetensors"
    config, weights = json.loads(config_file.read_text()), load_file(weights_file)
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config_file.write_text(json.dumps(config | {"auto_map": {"AutoModel": "own.A", "AutoConfig": "own.B"}}))
    PretrainedEncoder(encoder=str(tmp_path))(sound(0.2))
    assert "auto_map" not in read_config(tmp_path) and not (tmp_path / "ran").exists()

    config_file.write_text(json.dumps(config | {"model_type": "bert"}))
    refused("must be one of whisper")
    config_file.write_text(json.dumps(config | {"encoder_layers": 4}))
    refused("do not fit its config: see layers.3")
    config_file.write_text(json.dumps(config | {"encoder_attention_heads": "two"}))
    refused("whole number under 'encoder_attention_heads'")
    config_file.write_text(json.dumps(config))
    weights = {name: tensor.clone() for name, tensor in weights.items()}
    save_file(weights | {"model.encoder.conv1.bias": torch.zeros(3)}, weights_file)
    refused("see conv1.bias")
    weights_file.write_bytes(b"cut")
    refused("damaged")
    weights_file.unlink()
    torch.save(weights, tmp_path / "pytorch_model.bin")
    refused("never read")


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="nowhere' is no folder"):
        PretrainedEncoder(encoder=str(tmp_path / "nowhere"))


@pytest.mark.parametrize("save", [save_whisper, save_wav2vec2])
def test_an_earlier_last_layer_gives_the_same_values_of_fewer_layers(tmp_path, save):
    save(tmp_path)
    every, early = (PretrainedEncoder(encoder=str(tmp_path), last_layer=last) for last in (None, 2))
    assert torch.equal(early(sound(0.5)).values, every(sound(0.5)).values[..., :2])
    with pytest.raises(InputError, match="last_layer is 4"):
        PretrainedEncoder(encoder=str(tmp_path), last_layer=4)


@pytest.mark.parametrize("bands", [80, 128])
def test_whispers_spectrogram_agrees_with_transformers(bands):
    waves = torch.cat([sound(0.733), 1e-3 * sound(0.733, pitch=400)])
    extractor = transformers.WhisperFeatureExtractor(feature_size=bands)
    expected = extractor(waves.numpy(), sampling_rate=16000, padding=False, return_tensors="pt")
    log_mel = WhisperEncoder(WhisperSettings(8, 1, 8, 1, num_mel_bins=bands), 1).log_mel
    with torch.autocast("cpu"):  # As a teacher runs it on a GPU.
        torch.testing.assert_close(log_mel(waves).mT, expected.input_features, atol=1e-4, rtol=0)


@torch.no_grad()
def test_halving_agrees_with_pooling_between_the_layers_of_transformers(tmp_path):
    encoder, wave = save_whisper(tmp_path, seconds=1), sound(1)
    encoder.layers[0].register_forward_hook(lambda _, __, output: avg_pool1d(output.mT, 2).mT)
    frontend = PretrainedEncoder(encoder=str(tmp_path), feed_forward=False, halve_after=1)
    expected = moments(whisper_states(encoder, wave))
    torch.testing.assert_close(frontend(wave).values[0, 0], expected, atol=1e-4, rtol=1e-4)
    batch = torch.cat([wave, torch.cat([sound(0.46), torch.ones(1, 8640)], 1)])  # 23 frames
    assert torch.equal(frontend(batch, torch.tensor([16000, 7360])).values[1:], frontend(sound(0.46)).values)


def test_halving_needs_whisper_and_a_layer_that_runs(tmp_path):
    save_whisper(tmp_path / "whisper")
    save_wav2vec2(tmp_path / "other")
    with pytest.raises(InputError, match="halve_after is 3, and only 2 layers"):
        PretrainedEncoder(encoder=str(tmp_path / "whisper"), last_layer=2, halve_after=3)
    with pytest.raises(InputError, match="halve_after is only for Whisper"):
        PretrainedEncoder(encoder=str(tmp_path / "other"), halve_after=1)
