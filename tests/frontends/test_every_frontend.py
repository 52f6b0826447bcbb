"""What all front-ends promise."""

import copy
import warnings

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from emolet import LEAF, LFST, STFT, InputError, LogMel, Morlet, Superlet
from emolet.frontends.engine import responses as engine

pytestmark = pytest.mark.filterwarnings("error")
KINDS = [STFT, LogMel, Morlet, Superlet, LEAF, LFST]
every = pytest.mark.parametrize("kind", KINDS)


def tone(amplitude=0.3, rate=16000):
    return amplitude * torch.sin(2 * torch.pi * 1000 * torch.arange(rate // 2) / rate)[None]


@every
@given(hop=st.sampled_from([1, 7, 80, 160]), lengths=st.lists(st.integers(1, 2500), min_size=1, max_size=3))
def test_a_clip_does_not_depend_on_its_batch_or_padding(kind, hop, lengths):
    frontend, wave = kind(bands=10, hop=hop), torch.randn(len(lengths), 2500)
    with torch.no_grad():
        values, frames = frontend(wave, torch.tensor(lengths))
        assert values.shape == (len(lengths), frontend.channels, 10, -(-2500 // hop))
        for row, length in enumerate(lengths):
            alone = frontend(wave[row : row + 1, :length]).values[0]
            assert frames[row] == alone.shape[-1] == -(-length // hop)
            torch.testing.assert_close(values[row, ..., : frames[row]], alone, atol=1e-3, rtol=1e-3)
            assert not values[row, ..., frames[row] :].any()


@every
@pytest.mark.parametrize("hop", [1, 160])
def test_chunks_leave_no_seams(kind, hop, monkeypatch):
    frontend, wave = kind(bands=6, hop=hop), torch.randn(2, 9000 if hop == 1 else 40000)

    def values_and_gradients():
        values = frontend(wave).values
        return [
            values,
            *(
                torch.autograd.grad(values.mean(), list(frontend.parameters()))
                if values.requires_grad
                else []
            ),
        ]

    whole = values_and_gradients()
    monkeypatch.setattr(engine, "_CPU_CHUNK", 1 << 14)
    torch.testing.assert_close(values_and_gradients(), whole, atol=1e-4, rtol=1e-3)


@every
def test_a_tone_peaks_at_its_frequency(kind):
    frontend = LEAF(bands=64, pcen=False) if kind is LEAF else kind(bands=64)
    peak = frontend(tone()).values[0, 0, :, 25].argmax()
    assert frontend.frequencies()[peak].item() == pytest.approx(1000, rel=0.05)


@pytest.mark.parametrize("kind", [STFT, Morlet, Superlet, LFST])
def test_twice_the_amplitude_doubles_the_magnitude(kind):
    once, twice = (kind()(tone(amplitude)).values[0, 0, :, 25].max().item() for amplitude in (0.3, 0.6))
    assert twice == pytest.approx(2 * once, rel=1e-4)


@pytest.mark.parametrize("kind", [LEAF, LFST])
@pytest.mark.parametrize("wave", [torch.zeros(2, 4000), torch.ones(1, 1), torch.linspace(-1, 1, 50)[None]])
@pytest.mark.parametrize("mixed", [False, True])
def test_silence_and_scraps_give_finite_values_and_gradients(kind, wave, mixed):
    frontend = kind(bands=16)
    with torch.autocast("cpu", torch.bfloat16, enabled=mixed):
        values = frontend(wave).values
    values.sum().backward()
    assert values.dtype == torch.float32 and values.isfinite().all()
    assert all(parameter.grad.isfinite().all() for parameter in frontend.parameters())


@pytest.mark.parametrize("kind", [LEAF, LFST])
def test_a_model_with_a_frontend_can_be_compiled(kind):
    warnings.simplefilter("ignore")  # The compiler provokes warnings of its own.
    frontend, wave, lengths = kind(bands=8), torch.randn(2, 4000), torch.tensor([4000, 2500])

    def level(wave):
        return frontend(wave, lengths).values.log1p().mean()

    ours, plain = torch.compile(level, backend="aot_eager")(wave), level(wave)
    torch.testing.assert_close(*(torch.autograd.grad(one, [*frontend.parameters()]) for one in (ours, plain)))
    assert torch.equal(torch.compile(frontend, backend="aot_eager")(wave).values, frontend(wave).values)


@every
@pytest.mark.parametrize("half", [torch.float16, torch.bfloat16])
def test_half_precision_works_for_waveforms_and_is_refused_for_filters(kind, half):
    wave = tone().to(half)
    assert torch.equal(kind(bands=8)(wave).values, kind(bands=8)(wave.float()).values)
    with pytest.raises(InputError, match="leave it in float32"):
        kind(bands=8).to(half)(wave)


@every
def test_bands_end_below_nyquist_and_an_explicit_top_above_it_is_refused(kind):
    assert 3000 < kind(sample_rate=8000).frequencies().max() < 4000
    with pytest.raises(InputError, match="Nyquist"):
        kind(sample_rate=8000, f_max=7600)


@pytest.mark.parametrize(
    "arguments",
    [
        (torch.zeros(100),),
        (torch.zeros(1, 0),),
        (torch.zeros(1, 9).long(),),
        (torch.zeros(1, 9), [10]),
        (torch.zeros(2, 9), [9]),
    ],
)
def test_a_wrong_shape_is_named(arguments):
    with pytest.raises(InputError, match="must be"):
        LFST(bands=4)(*arguments)


@every
def test_inference_training_and_copies_can_follow_each_other(kind):
    frontend, wave = kind(bands=9, hop=90), torch.randn(1, 900)
    with torch.inference_mode():
        first = frontend(wave).values
    again = frontend(wave.requires_grad_()).values
    again.sum().backward()
    torch.testing.assert_close(
        [again, copy.deepcopy(frontend)(wave).values], [first, first], atol=1e-4, rtol=1e-4
    )
