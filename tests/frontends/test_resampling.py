import pytest
import torch

from emolet.frontends.features.distilled import _Resampling


def tone(hertz, rate):
    return torch.sin(2 * torch.pi * hertz * torch.arange(rate // 5, dtype=torch.float64) / rate).float()[None]


@pytest.mark.parametrize("rate", [8000, 44100, 48000])
def test_a_pretrained_encoder_hears_a_tone_as_at_16_khz_and_no_alias(rate):
    wave = tone(1000, rate) + (tone(9000, rate) if rate > 18000 else 0)
    assert torch.allclose(_Resampling(rate)(wave)[:, 200:3000], tone(1000, 16000)[:, 200:3000], atol=1e-3)
