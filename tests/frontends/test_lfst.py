import numpy as np
import pytest
import soxr
import torch
from hypothesis import given
from hypothesis import strategies as st

from emolet import LFST, InputError, Morlet, Superlet
from emolet.frontends.engine.responses import tap_grid
from emolet.frontends.superlets.superlet import morlet_halves
from tests.references.dense_lfst import dense_lfst
from tests.references.superlets import frame_means, relative_error, transform
from tests.small_corpus import buzz

CASES = [
    {"sample_rate": 16000, "bands": 96, "orders": 8, "f_max": 7600, "hop": 160},
    {"sample_rate": 16000, "bands": 48, "orders": 8, "hop": 320},
    {"sample_rate": 16000, "bands": 24, "orders": 4, "base_cycles": 4.5, "hop": 157},
    {"sample_rate": 16000, "bands": 16, "orders": 1, "base_cycles": 3, "hop": 64},
    {"sample_rate": 16000, "bands": 16, "orders": 5, "base_cycles": 1, "hop": 4},
    {"sample_rate": 16000, "bands": 20, "orders": 6, "k_sd": 3, "norm": "l2", "hop": 80},
    {"sample_rate": 16000, "bands": 12, "orders": 8, "f_max": 300, "hop": 160},
    {"sample_rate": 16000, "bands": 12, "orders": 8, "f_min": 2000, "f_max": 8000, "hop": 160},
    {"sample_rate": 8000, "bands": 32, "orders": 3, "base_cycles": 2, "hop": 80, "kernel_size": 401},
    {"sample_rate": 44100, "bands": 24, "orders": 12, "hop": 441},
    {"sample_rate": 48000, "bands": 32, "orders": 8, "hop": 480},
]


def moved(lfst, by=1.0):
    with torch.no_grad():
        for parameter in lfst.parameters():
            parameter += by * torch.randn_like(parameter) * (0.3 if parameter is lfst.endpoints else 1)
    return lfst


def errors(bank, wave):
    with torch.no_grad():
        values = bank(torch.from_numpy(wave)[None]).values[0].numpy()
        parameters = [
            part.double().numpy() for part in (bank.frequencies(), bank.base_cycles(), bank.order_weights())
        ]
    shape = {"k_sd": bank.k_sd, "norm": bank.norm, "size": 2 * bank.reach + 1}
    exact = frame_means(transform(wave, bank.sample_rate, *parameters, **shape), bank.hop)
    return relative_error(values[0], exact[0]), np.abs(values[-1] - exact[1]).mean()


def sounds(rate):
    random, time = np.random.default_rng(0), np.arange(rate + 37) / rate
    noise = random.standard_normal(len(time))
    chirp = np.sin(2 * np.pi * (50 * time + 0.2 * rate * time**2)) + 0.03 * noise
    clicks = (np.arange(len(time)) % (rate // 141) == 0) + 0.001 * noise
    waveforms = {"noise": noise, "chirp": chirp, "clicks": clicks, "buzz": buzz(140, 1, random, rate)}
    return {name: np.float32(wave) for name, wave in waveforms.items()}


@pytest.mark.parametrize("by", [0, 1.5])
@pytest.mark.parametrize("case", CASES)
def test_frames_are_within_two_percent_of_the_equations(case, by):
    lfst = moved(LFST(**case), by)
    for name, wave in sounds(lfst.sample_rate).items():
        of_magnitude, of_kappa = errors(lfst, wave)
        assert of_magnitude < (0.022 if name == "clicks" else 0.02) and of_kappa < 0.05, name


@pytest.mark.parametrize("by", [0, 1.5])
@pytest.mark.parametrize("case", CASES)
def test_frames_of_real_speech_are_too(case, by, speech):
    lfst = moved(LFST(**case), by)
    of_magnitude, of_kappa = errors(lfst, soxr.resample(speech[:64000], 16000, lfst.sample_rate))
    assert of_magnitude < 0.02 and of_kappa < 0.05


@pytest.mark.parametrize("by", [0, 1.5])
@pytest.mark.parametrize("case", CASES)
def test_hop_one_is_exact(case, by):
    lfst = moved(LFST(**case | {"hop": 1}), by)
    of_magnitude, of_kappa = errors(lfst, sounds(lfst.sample_rate)["chirp"][:7001])
    assert of_magnitude < 1e-4 and of_kappa < 1e-4


def test_the_start_is_the_papers():
    lfst = LFST(16000, 96, 8, 60, 7600, 1.5, 160)
    assert np.allclose(lfst.frequencies().detach(), np.geomspace(60, 7600, 96), rtol=1e-5)
    assert np.allclose(lfst.base_cycles().detach(), 1.5)
    assert np.allclose(lfst.effective_order().detach(), 4.5)


@given(st.integers(0, 1000))
def test_any_parameters_give_an_ordered_grid_below_nyquist(seed):
    torch.manual_seed(seed)
    lfst = moved(LFST(8000, 20), by=3)
    frequencies = lfst.frequencies()
    assert frequencies[0] > 0 and frequencies[-1] <= 4000 and (frequencies.diff() >= 0).all()
    assert (lfst.base_cycles() >= 1).all()


def gradients(lfst, values, upstream):
    return torch.autograd.grad((values * upstream).sum(), list(lfst.parameters()))


# At a zero of W the phase turns at once, so the slopes of kappa have spikes that frames mostly miss.
@pytest.mark.parametrize(
    ("hop", "channel", "least"), [(1, 0, 0.9999), (1, 1, 0.999), (160, 0, 0.99), (160, 1, 0.8)]
)
def test_gradients_are_those_of_the_dense_algorithm(hop, channel, least):
    lfst, wave = LFST(bands=24, hop=hop), torch.from_numpy(sounds(16000)["buzz"])[None, :8000]
    found, exact = (values[:, channel] for values in (lfst(wave).values, dense_lfst(lfst, wave)))
    upstream = torch.rand(24, 1)
    ours, theirs = gradients(lfst, found, upstream), gradients(lfst, exact, upstream)
    # The endpoints' gradient is what is left of the grid's terms when they cancel, spikes and all.
    for part in range(1 if (hop, channel) == (160, 1) else 0, 4):
        assert torch.cosine_similarity(ours[part].flatten(), theirs[part].flatten(), dim=0) > least


def test_the_handwritten_backward_pass_equals_finite_differences():
    lfst, wave = (
        moved(LFST(bands=6, orders=3, hop=40), 0.3).double(),
        torch.randn(2, 300, dtype=torch.float64),
    )
    names = [name for name, _ in lfst.named_parameters()]

    def values(*parameters):
        arguments = (wave, torch.tensor([300, 171]))
        return torch.func.functional_call(lfst, dict(zip(names, parameters, strict=True)), arguments).values

    assert torch.autograd.gradcheck(values, tuple(lfst.parameters()), eps=1e-7, atol=1e-4, fast_mode=True)


def test_a_gradient_from_fewer_points_has_the_direction_and_size_of_the_whole_one():
    wave, lengths = torch.from_numpy(sounds(16000)["buzz"]).expand(2, -1), torch.tensor([16000, 5121])
    whole, thinned = (LFST(bands=24, orders=4, base_cycles=3, hop=512, gradient_points=n) for n in (None, 16))
    values, upstream = [lfst(wave, lengths).values for lfst in (whole, thinned)], torch.rand(2, 24, 1)
    assert torch.equal(*values)
    # Under a logarithm, as in training, or the strong low bands would hide the thinned high ones.
    ours, theirs = (
        gradients(lfst, (found + 1e-4).log(), upstream)
        for lfst, found in zip((thinned, whole), values[::-1], strict=True)
    )
    for one, other in zip(ours, theirs, strict=True):
        assert 0 < (one - other).norm() < 0.3 * other.norm()


def test_a_wave_gets_a_gradient_too():
    lfst, wave = (
        LFST(bands=6, orders=3, hop=40).double(),
        torch.randn(1, 200, dtype=torch.float64, requires_grad=True),
    )
    assert torch.autograd.gradcheck(lambda wave: lfst(wave).values, wave, atol=1e-4, fast_mode=True)


@pytest.mark.parametrize("cycles", [1.5, 3, 6, 12])
@pytest.mark.parametrize("frequency", [500, 2000])
def test_wavelets_have_zero_mean_and_hardly_any_negative_frequencies(frequency, cycles):
    angular, width = (
        torch.tensor([2 * np.pi * frequency / 16000]),
        torch.tensor([[cycles * 16000 / (5 * frequency)]]),
    )
    real, imaginary = morlet_halves(
        angular, width, *tap_grid(513, 1, 512, torch.float32, angular.device), "l1"
    )
    half = np.fft.fft(torch.complex(real, imaginary).flatten().numpy(), 8192)
    power = (2 * half.real) ** 2
    assert power[0] < 1e-10
    # The continuous wavelet's spectrum is a Gaussian at ω less one at 0, in units of 1 / σ.
    centre, grid = 2 * np.pi * cycles / 5, np.linspace(-30, 30, 60001)
    analytic = (np.exp(-((grid - centre) ** 2) / 2) - np.exp(-(centre**2 + grid**2) / 2)) ** 2
    leakage = power[4097:].sum() / power.sum()
    assert leakage == pytest.approx(analytic[grid < 0].sum() / analytic.sum(), rel=0.01, abs=1e-9)
    assert leakage < 0.01


def test_a_change_of_parameters_between_calls_is_followed():
    lfst, wave = LFST(bands=12).eval(), sounds(16000)["noise"]
    errors(lfst, wave)
    lfst.cycles.data += 4
    assert errors(lfst, wave)[0] < 0.02


def test_frozen_parts_get_no_gradient():
    lfst = LFST(bands=8, frozen=["grid", "orders"])
    lfst(torch.randn(1, 1000)).values.sum().backward()
    assert [name for name, part in lfst.named_parameters() if part.grad is not None] == [
        "endpoints",
        "cycles",
    ]
    with pytest.raises(InputError, match="weights"):
        LFST(frozen=["weights"])


@pytest.mark.parametrize("schedule", ["integer", "adaptive", "fractional"])
def test_fixed_superlets_follow_equations_5_and_6(schedule):
    superlet = Superlet(bands=10, orders=6, min_order=2, f_min=400, f_max=6000, schedule=schedule)
    rising = 2 + 4 * (np.geomspace(400, 6000, 10) - 400) / 5600
    orders = {"integer": np.full(10, 6.0), "adaptive": np.round(rising), "fractional": rising}[schedule]
    for weights, order in zip(superlet.order_weights(), orders, strict=True):
        exponents = [*[1] * int(order), order % 1, *[0] * 6][:6]
        assert np.allclose(weights, np.array(exponents) / order, atol=1e-6)
    assert errors(superlet, sounds(16000)["noise"])[0] < 0.02


def test_morlet_is_one_wavelet_of_three_cycles():
    wave = sounds(16000)["buzz"]
    exact = transform(wave, 16000, np.geomspace(60, 7600, 20), np.full(20, 3), np.ones((20, 1)))
    values = Morlet(bands=20)(torch.from_numpy(wave)[None]).values
    assert values.shape[1] == 1 and relative_error(values[0, 0], frame_means(exact[0], 160)) < 0.02
