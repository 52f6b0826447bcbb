import numpy as np
import pandas as pd
import pytest
import torch
from scipy.signal import welch

from emolet.config.study import Study
from emolet.config.training import Degradation
from emolet.frontends.base import build_frontend
from emolet.models.classifier import build_classifier
from emolet.store.cells import flat_settings
from emolet.training.degradation import Views, degraded, draw_views, room_response
from emolet.training.examples import Batch
from emolet.training.features import read_examples, write_features
from tests.small_corpus import tiny_system

RATE = 16000


def changed(wave, count, **chances):
    random = np.random.default_rng(0)
    return np.array([degraded(wave, RATE, Degradation(**chances), random) for _ in range(count)])


def test_noise_spans_its_range_of_levels_and_is_seldom_steady():
    tone = np.sin(np.arange(RATE, dtype=np.float32))
    noise = changed(tone, 200, noise=1) - tone
    snr = 20 * np.log10(tone.std() / noise.std(1))
    assert (snr.min(), snr.max()) == pytest.approx((10, 40), abs=1)
    swing = np.ptp(20 * np.log10(noise.reshape(200, 10, -1).std(2)), axis=1)
    assert swing.min() < 2 and np.median(swing) > 6


def test_a_narrow_channel_passes_the_middle_and_loses_the_top():
    hiss = np.random.default_rng(1).standard_normal(RATE, np.float32)
    hertz, before = welch(hiss, RATE)
    gains = 10 * np.log10(welch(changed(hiss, 50, narrowing=1), RATE)[1] / before)
    assert np.abs(gains[:, (hertz >= 1000) & (hertz <= 1500)]).max() < 0.5
    assert gains[:, hertz == 7500].max() < -18


def test_a_room_has_its_reverberation_time_and_its_echo_follows_the_sound():
    response = room_response(RATE, np.random.default_rng(0))
    decay = 10 * np.log10(np.cumsum(response[:0:-1] ** 2)[::-1])  # Schroeder's backward integral.
    assert 2 * np.argmax(decay < decay[0] - 30) == pytest.approx(len(response), rel=0.1)
    (echoed,) = changed(np.eye(1, RATE, RATE - 2000, np.float32)[0], 1, echo=1)
    assert np.abs(echoed[:-2000]).max() < 1e-6 < np.abs(echoed[-1000:]).mean()


def test_no_view_is_clean_and_each_is_drawn_by_its_share(clips):
    settings = Degradation(noise=0.01, echo=0.01, views=3, clean_share=0.4)
    views = Views.of(clips, settings)
    waveforms = np.array([views.wave(7, view) for view in range(4)])
    assert len(np.unique(waveforms.round(3), axis=0)) == 4 and np.abs(waveforms).max(1) == pytest.approx(1)
    assert np.array_equal(views.select(np.array([9, 7])).wave(1, 2), waveforms[2])
    shares = np.bincount(draw_views(9999, settings, np.random.default_rng(0))) / 9999
    assert shares == pytest.approx([0.4, 0.2, 0.2, 0.2], abs=0.02)


def test_a_cached_front_end_and_a_learned_one_hear_the_same_views(clips, tmp_path):
    fixed, learned, path = tiny_system("stft"), tiny_system("lfst"), tmp_path / "features.parquet"
    degradation, frontend = fixed.training.degradation, build_frontend(fixed.frontend, clips.sample_rate)
    write_features(fixed.cached, clips, path, degradation)
    assert pd.read_parquet(path)["clip_id"].equals(clips.manifest["clip_id"])
    cached, waveforms = (
        read_examples(system, clips, cache, frontend.hop, torch.device("cpu"), degradation).select(
            np.arange(5, 30)
        )
        for system, cache in ((fixed, path), (learned, None))
    )
    rows = np.array([3, 3, 3, 20])
    batch = Batch(rows, np.zeros(4, int), cached.frames[rows], views=np.array([0, 1, degradation.views, 2]))
    expected, heard = cached.inputs(batch).cached.values, waveforms.inputs(batch)
    torch.testing.assert_close(frontend(heard.wave, heard.lengths).values, expected)
    assert not torch.allclose(expected[0], expected[1])


@pytest.mark.parametrize("name", ["stft", "lfst", "ktransform_linear", "dual_stream", "svm", "lfst_whisper"])
def test_all_systems_are_degraded_alike_and_keep_their_cache_and_gan(name):
    default, clean = Study().system(name), Study().system(f"{name}+clean")
    assert default.training.degradation == Study().system("logmel").training.degradation is not None
    assert clean.training.degradation is Study().system(f"{name}+paper").training.degradation is None
    assert (default.cached, default.gan) == (clean.cached, clean.gan)
    assert Study().system(f"{name}+robust").training.lowest_snr_db < default.training.lowest_snr_db


def test_other_sounds_than_speech_are_degraded_only_when_asked():
    assert Study().system("stft", speech=False) == Study().system("stft+clean")
    assert Study().system("stft+robust", speech=False) == Study().system("stft+robust")


@pytest.mark.parametrize("recipe", ["default", "clean", "paper"])
def test_an_ablation_differs_from_lfst_in_its_part_alone(recipe):
    whole, ablated = (
        flat_settings(Study(recipe=recipe).system(name).model_dump()) for name in ("lfst", "lfst_no_kappa")
    )
    assert [key for key in whole if whole[key] != ablated[key]] == ["model.kappa"]


def test_a_fixed_front_end_stays_in_evaluation_mode():
    fixed, learned = (build_classifier(Study().system(name), RATE, 2).train() for name in ("stft", "leaf"))
    assert fixed.encoder.training and learned.frontend.training and not fixed.frontend.training
