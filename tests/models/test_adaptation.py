"""Speaker adaptation, on arrays whose voices and classes are known."""

import numpy as np
import pytest
import torch

from emolet.frontends.array import ArrayFrontend
from emolet.models.classical.adaptation import speaker_offset
from emolet.models.classical.probe import LinearProbe
from emolet.training.adaptation import centre_labelled

CLASSES, FEATURES, LAYERS = 4, 60, 2
CENTRES = torch.randn(CLASSES, 1, FEATURES, LAYERS, generator=torch.Generator().manual_seed(1)) / 3
EVEN = torch.arange(CLASSES).repeat(50)


def said(targets, voice=0):
    return 5 + CENTRES[targets] + voice + torch.randn(len(targets), 1, FEATURES, LAYERS)


@pytest.fixture
def probe():
    probe = LinearProbe(ArrayFrontend(8000, FEATURES, LAYERS), CLASSES, [1.0]).requires_grad_(False)
    probe.solve(said(EVEN.repeat(5)), EVEN.repeat(5), said(EVEN), EVEN)
    return probe


def offset(probe, values, seconds=3.0):
    return speaker_offset(probe, probe.class_means(), values, torch.as_tensor(seconds).expand(len(values)))


def accuracy(probe, values, targets):
    return (probe(values).argmax(1) == targets).float().mean()


def test_a_voice_that_sounds_like_one_class_is_taken_away(probe):
    voice = 0.5 * (CENTRES[0] - CENTRES[1]) + torch.randn(1, FEATURES, LAYERS) / 3
    values = said(EVEN, voice)
    found = offset(probe, values)
    assert (found - voice).norm() < 0.3 * voice.norm()
    assert accuracy(probe, values - found, EVEN) > accuracy(probe, values, EVEN) + 0.05


@pytest.mark.parametrize("counts", [(40, 0, 0, 0), (32, 3, 3, 2), (0, 20, 20, 0), (0, 0, 0, 3), (0, 1, 0, 0)])
def test_skewed_emotions_stay_where_plain_centring_loses_them(probe, counts):
    targets = torch.arange(CLASSES).repeat_interleave(torch.tensor(counts))
    plain, adapted, centred = [], [], []
    for _ in range(30):
        values = said(targets, torch.randn(1, FEATURES, LAYERS) / 3)
        plain.append(accuracy(probe, values, targets))
        adapted.append(accuracy(probe, values - offset(probe, values), targets))
        centred.append(accuracy(probe, values - values.mean(0) + probe.class_means().mean(0), targets))
    assert np.mean(adapted) > np.mean(plain) - 0.02 > np.mean(centred)


def test_little_speech_moves_little_and_a_long_clip_counts_once(probe):
    values = said(EVEN[:8], torch.randn(1, FEATURES, LAYERS))
    brief, usual, long = (offset(probe, values, seconds) for seconds in (0.1, 3.0, 30.0))
    assert brief.norm() < usual.norm() / 3 and torch.equal(usual, long)


def test_neither_the_order_of_clips_nor_a_missing_value_matters(probe):
    values, seconds, order = said(EVEN), torch.rand(len(EVEN)) * 3, torch.randperm(len(EVEN))
    values[3, 0, 5] = torch.nan
    torch.testing.assert_close(offset(probe, values, seconds), offset(probe, values[order], seconds[order]))


def test_centring_in_training_keeps_the_class_of_a_speaker_who_has_one():
    targets, speakers = torch.tensor([0, 0, 1, 2, 3]), np.array(["a", "a", "b", "b", ""])
    values = CENTRES[targets] + torch.tensor([2.0, 2, -4, -4, 1]).view(-1, 1, 1, 1)
    centre_labelled(values, targets, speakers, CENTRES, 0.5)
    torch.testing.assert_close(values, CENTRES[targets] + torch.tensor([1.0, 1, -2, -2, 1]).view(-1, 1, 1, 1))
