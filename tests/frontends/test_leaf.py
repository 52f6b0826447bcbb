import numpy as np
import pytest
import torch

from emolet import LEAF
from emolet.frontends.baselines.pcen import PCEN
from emolet.frontends.engine.plan import make_plan
from tests.references.leaf import energies, pcen
from tests.references.superlets import relative_error
from tests.small_corpus import buzz


def direct(leaf, wave):
    angular = 2 * np.pi * leaf.frequencies() / leaf.sample_rate
    shapes = (part.double().numpy() for part in (angular, leaf.widths(), leaf.pooling_widths()))
    energy = energies(wave, leaf.hop, leaf.reach, *shapes)
    return (
        energy
        if leaf.pcen is None
        else pcen(energy, *(part.numpy() for part in leaf.pcen.describe().values()))
    )


@pytest.mark.parametrize("by", [0, 0.4])
@pytest.mark.parametrize("with_pcen", [False, True])
@pytest.mark.parametrize(
    ("rate", "bands", "hop"),
    [
        (16000, 40, 160),
        (16000, 48, 320),
        (8000, 24, 40),
        (48000, 64, 480),
        (16000, 20, 157),
        (22050, 56, 706),
        (11025, 40, 353),
        (44100, 40, 441),
    ],
)
@torch.no_grad()
def test_leaf_agrees_with_its_direct_form(rate, bands, hop, with_pcen, by):
    leaf, wave = LEAF(rate, bands, hop=hop, pcen=with_pcen), buzz(150, 1.013, np.random.default_rng(0), rate)
    for parameter in leaf.parameters():
        parameter += by * torch.randn_like(parameter)
    assert relative_error(leaf(torch.from_numpy(wave)[None]).values[0, 0], direct(leaf, wave)) < 0.02


@pytest.mark.parametrize("hop", [160, 353, 509])
@torch.no_grad()
def test_on_real_speech_too(speech, hop):
    leaf = LEAF(hop=hop)
    assert relative_error(leaf(torch.from_numpy(speech)[None]).values[0, 0], direct(leaf, speech)) < 0.02


def test_a_prime_hop_needs_about_as_many_points_as_a_round_one():
    def points(hop):
        return sum(group.bands * group.points for group in make_plan(hop, LEAF(hop=hop).needs()).groups)

    with torch.no_grad():
        assert points(353) < 1.5 * points(320)


@pytest.mark.parametrize("frames", [1, 32, 33, 1500])
@torch.no_grad()
def test_pcen_in_blocks_equals_the_recursion(frames):
    layer, energy = PCEN(5), torch.rand(1, 5, frames) ** 8 + 1e-5
    layer.raw_smoothing += torch.linspace(-4, 6, 5)
    expected = pcen(
        energy[0].double().numpy(), *(part.double().numpy() for part in layer.describe().values())
    )
    assert np.allclose(layer(energy)[0], expected, rtol=1e-3, atol=1e-5)
