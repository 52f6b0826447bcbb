import numpy as np
import pytest
import torch
from scipy.signal import welch

from emolet import InputError
from emolet.analysis.cells import flat_settings
from emolet.config.study import Study
from emolet.config.training import TrainingSettings
from emolet.models.classifier import build_classifier
from emolet.training.degradation import degraded

RATE = 16000


def changed(wave, lengths=None, **chances):
    lengths = torch.full((len(wave),), wave.shape[1]) if lengths is None else lengths
    return degraded(wave, lengths, RATE, TrainingSettings(**chances), np.random.default_rng(0))


def test_noise_spans_its_range_of_levels_and_colours():
    tone = torch.sin(torch.arange(RATE) * 2 * torch.pi * 7000 / RATE)
    noisy = changed(tone.expand(200, -1), noise=1)
    signal = (noisy @ tone / tone.square().sum())[:, None] * tone
    snr = 20 * (signal.norm(dim=1) / (noisy - signal).norm(dim=1)).log10()
    assert (snr.min().item(), snr.max().item()) == pytest.approx((5, 40), abs=1)
    hertz, power = welch((noisy - signal).numpy(), RATE)
    band = (hertz > 300) & (hertz < 6000)
    slopes = np.polyfit(np.log(hertz[band]), np.log(power[:, band].T), 1)[0]
    assert (slopes.min(), slopes.max()) == pytest.approx((-2, 0), abs=0.1)


def test_a_narrow_channel_passes_the_middle_and_loses_the_top():
    hiss = torch.randn(50, RATE)
    hertz, before = welch(hiss.numpy(), RATE)
    gains = 10 * np.log10(welch(changed(hiss, narrowing=1).numpy(), RATE)[1] / before)
    middle = gains[:, (hertz >= 1000) & (hertz <= 1500)]
    assert np.ptp(middle, axis=1).max() < 0.5 and (gains[:, hertz == 7500] < middle - 7).all()


def test_each_clip_has_its_chance_and_keeps_its_peak_padding_and_silence():
    lengths = torch.randint(1, 400, (300,))
    valid = torch.arange(400) < lengths[:, None]
    wave = torch.randn(300, 400) * valid
    wave[:10] = 0
    found = changed(wave, lengths, noise=0.5, narrowing=0.5)
    assert (found == wave).all(1)[10:].float().mean().item() == pytest.approx(0.25, abs=0.06)
    assert not found[~valid].any()
    torch.testing.assert_close(found.abs().amax(1), wave.abs().amax(1))


@pytest.mark.parametrize("name", ["stft", "lfst", "ktransform_linear"])
def test_every_system_on_maps_gives_up_its_cache_for_the_robust_recipe(name):
    plain, robust = Study().system(name), Study().system(f"{name}+robust")
    assert robust.reads_waves and robust.cached is None
    assert robust.training.model_copy(update={"noise": 0, "narrowing": 0}) == plain.training


def test_systems_on_arrays_keep_theirs():
    study = Study(recipe="robust")
    assert study.system("dual_stream") == Study().system("dual_stream")
    assert study.system("lfst_whisper").cached == Study().system("whisper").frontend


def test_generated_maps_cannot_join_degraded_waves():
    with pytest.raises(InputError, match="recipe `robust`"):
        Study(gan={"method": "gan"}).system("stft+robust")


@pytest.mark.parametrize("recipe", ["default", "robust", "paper"])
def test_an_ablation_differs_from_lfst_in_its_part_alone(recipe):
    whole, ablated = (
        flat_settings(Study(recipe=recipe).system(name).model_dump()) for name in ("lfst", "lfst_no_kappa")
    )
    assert [key for key in whole if whole[key] != ablated[key]] == ["model.kappa"]


def test_a_fixed_front_end_stays_in_evaluation_mode():
    fixed, learned = (
        build_classifier(Study().system(name), RATE, 2).train() for name in ("stft+robust", "leaf")
    )
    assert fixed.encoder.training and learned.frontend.training and not fixed.frontend.training
