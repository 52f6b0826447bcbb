import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import chirp, firwin

from emolet import InputError
from emolet.frontends.baselines.learnable_morlet import LearnableMorlet
from emolet.frontends.baselines.sinc import SincNet
from emolet.frontends.engine import responses as engine
from emolet.frontends.ktransform.power_spectrum import PowerSpectrum
from emolet.frontends.ktransform.presets import PRESETS
from emolet.frontends.ktransform.transform import KTransform
from tests.references.ktransform import gabor_spectrogram, quadratic_form
from tests.references.superlets import relative_error

pytestmark = pytest.mark.filterwarnings("error")
RATE = 8000
BANKS = {
    "ktransform": lambda **options: KTransform.from_preset("mel", RATE, signed=False, **options),
    "sinc": lambda **options: SincNet(RATE, **options),
    "lmorlet": lambda **options: LearnableMorlet(RATE, **options),
}
every = pytest.mark.parametrize("bank", BANKS.values(), ids=BANKS)


def signal(samples=2000):
    time = np.arange(samples) / RATE
    wave = chirp(time, 100, time[-1], 3900) + 0.05 * np.random.default_rng(0).standard_normal(samples)
    wave[samples // 3] += 4
    return np.float32(wave)


def values(bank, wave):
    return bank(torch.from_numpy(np.float32(wave))[None]).values[0, 0].detach().numpy()


def worst_band(bank, wave):
    rate, described = (
        bank.sample_rate,
        {name: row.detach().double().numpy() for name, row in bank.describe().items()},
    )
    kernels = zip(
        described["frequency"],
        described["sigma_t_ms"] / 1000,
        described["sigma_f_hz"],
        described["correlation"],
        described["offset_ms"] / 1000,
        strict=True,
    )
    samples = np.arange(0, len(wave), bank.hop)
    expected = [quadratic_form(wave, rate, samples, *kernel) for kernel in kernels]
    return np.max(list(map(relative_error, values(bank, wave), expected, strict=True)))


def scatter(bank, amount):
    with torch.no_grad():
        for parameter in bank.parameters():
            parameter += amount * torch.randn_like(parameter)
    return bank


@given(
    centre=st.floats(20, 4000),
    sigma_t=st.floats(2e-4, 1.5e-3),
    log_area=st.floats(-2, 2),
    correlation=st.floats(-0.9, 0.9),
    shift=st.floats(-0.9, 0.9),
    learnable=st.booleans(),
)
def test_a_band_is_the_quadratic_form_of_its_arguments(
    centre, sigma_t, log_area, correlation, shift, learnable
):
    sigma_f = min(np.exp(log_area) / (4 * np.pi * sigma_t * np.sqrt(1 - correlation**2)), 2000)
    bank = KTransform(
        RATE,
        [centre],
        [sigma_t],
        [sigma_f],
        [correlation],
        50,
        offsets=[shift * sigma_t],
        learnable=learnable,
    )
    expected = quadratic_form(
        signal(), RATE, np.arange(0, 2000, 50), centre, sigma_t, sigma_f, correlation, shift * sigma_t
    )
    assert relative_error(values(bank, signal())[0], expected) < 0.01


@pytest.mark.parametrize("amount", [0.5, 4])
def test_bands_stay_exact_wherever_learning_takes_them(amount):
    bank = scatter(KTransform.from_preset("mel", RATE, 24, hop=50, sigma_t_ms=1), amount)
    assert worst_band(bank, signal()) < 0.01


def test_bands_are_exact_on_speech(speech):
    bank = scatter(KTransform.from_preset("mel", 16000, 16, sigma_t_ms=1), 0.7)
    assert worst_band(bank, speech[:24000]) < 0.01


def test_learning_reaches_well_to_both_sides_of_the_limit():
    bank = KTransform(RATE, [500, 1500], 0.002, 1 / (4 * np.pi * 0.002))
    with torch.no_grad():
        for parameter in (bank.log_sigma_t, bank.log_sigma_f):
            parameter += torch.tensor([-9.0, 9.0])
    assert bank.describe()["area"].tolist() == pytest.approx([0.2, 5], rel=1e-3)


def test_at_the_limit_it_is_the_gabor_spectrogram():
    centres, sigma_t = np.array([150, 1000, 3900]), np.array([0.008, 0.002, 0.0005])
    found = values(KTransform(RATE, centres, sigma_t, 1 / (4 * np.pi * sigma_t), hop=7), signal())
    for row, centre, spread in zip(found, centres, sigma_t, strict=True):
        assert relative_error(row, gabor_spectrogram(signal(), RATE, centre, spread)[::7]) < 1e-4


def test_it_parts_two_tones_and_two_clicks_that_no_spectrogram_parts_at_once():
    """Each pair is averaged over its relative phase, which removes the interference of either transform."""
    sigma_t, centres = 0.004, np.array([1000 - 16, 1000, 1000 + 16])
    time, gap = np.arange(-1600, 1600) / RATE, 26
    tones = [np.cos(2 * np.pi * 984 * time) + sign * np.cos(2 * np.pi * 1016 * time) for sign in (1, -1)]
    clicks = [np.eye(1, 3200, 1600 - gap)[0] + sign * np.eye(1, 3200, 1600 + gap)[0] for sign in (1, -1)]

    def valley(transform):
        """The level between the components over that at them, for the pair that is parted worse."""
        across, along = sum(map(transform, tones))[:, 1600], sum(map(transform, clicks))[1]
        return max(across[1] / across[0], along[1600] / along[1600 - gap])

    spectrograms = [
        valley(lambda wave, s=s: np.array([gabor_spectrogram(wave, RATE, centre, s) for centre in centres]))
        for s in np.geomspace(sigma_t / 4, 4 * sigma_t, 25)
    ]
    sharp = KTransform(RATE, centres, sigma_t / 2.2, 1 / (4 * np.pi * sigma_t) / 2.2, hop=1, learnable=False)
    assert min(spectrograms) > 1 and valley(lambda wave: values(sharp, wave)) < 0.5


def test_only_super_resolution_is_negative_and_the_option_rules_it_out():
    free, kept = (
        KTransform.from_preset("spectrogram", RATE, 8, interference_free=on) for on in (False, True)
    )
    for bank in (free, kept):
        bank.log_sigma_t.data -= 1
    assert values(free, signal()).min() < -0.01 * values(free, signal()).max()
    assert values(kept, signal()).min() >= 0 and scatter(kept, 1).describe()["area"].min() > 0.9999


def test_gradients_are_those_of_the_values():
    bank = KTransform(RATE, [700, 3000], [0.002, 0.001], [25, 150], [0.4, -0.3], 100, offsets=2e-4).double()
    names, wave = [name for name, _ in bank.named_parameters()], torch.from_numpy(signal(600))[None]

    def transform(*parameters):
        return RATE * torch.func.functional_call(bank, dict(zip(names, parameters, strict=True)), wave).values

    assert torch.autograd.gradcheck(transform, tuple(bank.parameters()))
    assert all(part.all() for part in torch.autograd.grad(bank(wave).values.sum(), list(bank.parameters())))


@pytest.mark.parametrize("preset", PRESETS)
def test_a_tone_peaks_at_its_frequency_and_twice_the_amplitude_quadruples_k(preset):
    bank, tone = (
        KTransform.from_preset(preset, RATE, 40, 300, hop=400),
        np.sin(2 * np.pi * np.arange(4000) / 8),
    )
    once, twice = (values(bank, amplitude * tone)[:, 5] for amplitude in (0.3, 0.6))
    assert bank.frequencies()[once.argmax()].item() == pytest.approx(1000, rel=0.05)
    assert twice.max() == pytest.approx(4 * once.max(), rel=1e-4)


def test_presets_are_what_they_are_called():
    described = {name: KTransform.from_preset(name, RATE, 32, 300).describe() for name in PRESETS}
    for name, area in (("spectrogram", 1), ("scalogram", 1), ("chirplet", 1), ("scattering", 4)):
        assert described[name]["area"].tolist() == pytest.approx([area] * 32, rel=1e-4)
    quality = described["scalogram"]["frequency"] / described["scalogram"]["sigma_f_hz"]
    assert quality.std() < 1e-3 and described["chirplet"]["correlation"].min() > 0.5
    assert (described["mel"]["sigma_f_hz"].diff() > 0).all() and described["mel"]["area"].min() > 1


def test_points_are_averaged_over_the_frame():
    each, mean = (
        values(KTransform.from_preset("mel", RATE, 4, hop=hop, points=points), signal(1600))
        for hop, points in ((20, 1), (80, 2))
    )
    assert relative_error(mean, each[:, 1::2].reshape(4, -1, 2).mean(-1)) < 1e-5


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"centres": [4001]}, "Nyquist"),
        ({"centres": []}, "from_preset"),
        ({"sigma_t": [0.002, 0.002]}, "one value for each"),
        ({"sigma_t": [5]}, "in seconds"),
        ({"sigma_f": [float("nan")]}, "sigma_f must"),
        ({"correlation": [1]}, "between -1 and 1"),
        ({"offsets": [0.01]}, "offsets must"),
        ({"interference_free": True}, "band 0 has 0.503"),
        ({"points": 161}, "points must"),
    ],
)
def test_bad_kernels_are_named(changes, problem):
    with pytest.raises(InputError, match=problem):
        KTransform(RATE, **{"centres": [1000], "sigma_t": [0.002], "sigma_f": [20]} | changes)


def test_sincnet_is_the_root_mean_square_under_windowed_band_passes():
    bank, wave = SincNet(RATE, 8, hop=90), signal()
    for row, low, high in zip(values(bank, wave), *(edge.tolist() for edge in bank.edges()), strict=True):
        taps = firwin(251, [low, high], pass_zero=False, scale=False, fs=1)
        response = np.convolve(wave, taps / taps[125], "same")
        expected = [np.sqrt(np.mean(response[n : n + 90] ** 2)) for n in range(0, 2000, 90)]
        assert relative_error(row, expected) < 1e-4


def test_sincnets_gradients_are_those_of_its_values():
    bank, wave = SincNet(RATE, 3, hop=9, kernel_size=5).double(), torch.randn(2, 40, dtype=torch.float64)

    def transform(wave, log_lows, log_widths):
        parameters = {"log_lows": log_lows, "log_widths": log_widths}
        return torch.func.functional_call(bank, parameters, (wave, torch.tensor([40, 22]))).values

    assert torch.autograd.gradcheck(transform, (wave.requires_grad_(), bank.log_lows, bank.log_widths))


def test_the_morlet_bank_starts_as_the_scalogram():
    morlet, scalogram = (
        LearnableMorlet(RATE, 24, hop=1),
        KTransform.from_preset("scalogram", RATE, 24, hop=40),
    )
    powers = values(morlet, signal())[:, ::40] ** 2, RATE * values(scalogram, signal())
    assert all(error < 0.01 for error in map(relative_error, *powers, strict=True))


@pytest.mark.parametrize(("kind", "hop"), [("ktransform", 8), ("sinc", 160), ("lmorlet", 1)])
def test_the_time_average_follows_from_the_power_spectrum(kind, hop):
    bank, wave = scatter(BANKS[kind](bands=12, hop=hop), 0.2), np.pad(signal(), 600)
    if kind == "ktransform":
        bank.signed = True
    power = RATE * values(bank, wave) if kind == "ktransform" else values(bank, wave) ** 2
    spectrum = PowerSpectrum(RATE)(torch.from_numpy(wave)[None]).values[0, 0, :, 0]
    assert (bank.gains() @ spectrum).tolist() == pytest.approx(power.mean(1), rel=0.01)


@every
@pytest.mark.parametrize("hop", [7, 160])
def test_a_clip_does_not_depend_on_its_batch_padding_or_chunks(bank, hop, monkeypatch):
    frontend, wave, lengths = bank(bands=6, hop=hop), torch.randn(3, 900), [900, 1, 481]
    alone = [frontend(clip[None, :length]).values[0] for clip, length in zip(wave, lengths, strict=True)]
    monkeypatch.setattr(engine, "_CPU_CHUNK", 1 << 16)
    for together, frames, expected in zip(*frontend(wave, torch.tensor(lengths)), alone, strict=True):
        torch.testing.assert_close(together[..., :frames], expected, atol=1e-3, rtol=1e-3)
        assert not together[..., frames:].any()


@every
@pytest.mark.parametrize("wave", [torch.zeros(2, 900), torch.ones(1, 1)])
def test_silence_and_scraps_give_finite_values_and_gradients_in_mixed_precision(bank, wave):
    frontend = bank(bands=6)
    with torch.autocast("cpu", torch.bfloat16):
        found = frontend(wave).values
    found.sum().backward()
    assert found.dtype == torch.float32 and found.isfinite().all()
    assert all(parameter.grad.isfinite().all() for parameter in frontend.parameters())


@every
def test_bands_end_below_nyquist_and_a_diverged_bank_does_not_crash(bank):
    assert 2000 < bank(bands=8).frequencies().max() < 4000
    with pytest.raises(InputError, match="Nyquist"):
        bank(f_max=7600)
    assert np.isnan(values(scatter(bank(bands=4), float("nan")), signal(400))).all()
