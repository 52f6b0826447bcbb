"""Front-ends for maps and for arrays read `lengths` alike."""

import pytest
import torch

import emolet
from emolet import InputError
from emolet.frontends.ktransform.power_spectrum import PowerSpectrum

EXPORTED = [getattr(emolet, name) for name in emolet.__all__]
KINDS = [
    kind
    for kind in (*EXPORTED, PowerSpectrum)
    if isinstance(kind, type)
    and issubclass(kind, emolet.Frontend)
    and kind not in (emolet.Frontend, emolet.ArrayFrontend)
]
NAN, INFINITY = float("nan"), float("inf")


def build(kind):
    return kind.from_preset("scalogram") if kind is emolet.KTransform else kind(sample_rate=16000)


@pytest.mark.parametrize("kind", KINDS)
@torch.no_grad()
def test_shares_and_whole_floats_give_what_samples_give(kind):
    frontend, wave = build(kind), torch.randn(2, 3001)
    for samples, floats in [
        ([3001, 2000], torch.tensor([3001, 2000]) / 3001),
        ([3001, 3001], torch.ones(2)),
        ([2500, 2000], [2500.0, 2000.0]),
    ]:
        torch.testing.assert_close(frontend(wave, floats), frontend(wave, torch.tensor(samples)))


@pytest.mark.parametrize("kind", KINDS)
def test_all_other_lengths_are_refused(kind):
    frontend, wave = build(kind), torch.zeros(2, 48000)
    out_of_range = [[48000, 0], [48000, -1], [48001, 9], [1.0, 0.0], [1.0, -0.5], [1.0, 1e-9], [5e4, 9.0]]
    of_no_clear_unit = [[3.0, 2.0], [1.5, 0.7], [0.5, 0.25], [48000, 900.5], [1.0, NAN], [INFINITY, 9.0]]
    of_another_shape = [9, [], [9], [9, 9, 9], [[9], [9]], [[9], 9], [True, True], [9j, 9j], "99", [9, None]]
    for lengths in (*out_of_range, *of_no_clear_unit, *of_another_shape):
        with pytest.raises(InputError, match="lengths must be"):
            frontend(wave, lengths)
    for other in (wave[0], wave[:, None], wave[:, :0], wave.long()):
        with pytest.raises(InputError, match="a waveform must be"):
            frontend(other)
