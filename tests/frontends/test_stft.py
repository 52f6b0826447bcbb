import librosa
import numpy as np
import pytest
import torch
from scipy.signal import get_window

from emolet import STFT
from emolet.frontends.baselines.spectrogram import mel_filters

pytestmark = pytest.mark.filterwarnings("error")


def test_the_stft_is_the_spectrum_of_a_window_centred_on_the_frame():
    stft, wave = STFT(bands=8, f_min=500, f_max=4000, spacing="linear"), torch.randn(1, 2000)
    window = get_window("hann", 400)
    power = np.abs(np.fft.rfft(wave[0, 880 - 200 : 880 + 200].numpy() * window / window.sum(), 16000)) ** 2
    expected = [power[centre - 250 : centre + 250].mean() ** 0.5 for centre in range(1000, 4000, 500)]
    assert np.allclose(stft(wave).values[0, 0, 1:-1, 5], expected, rtol=0.01)


def test_the_mel_filters_are_librosas():
    expected = librosa.filters.mel(sr=16000, n_fft=1024, n_mels=40, fmin=50, fmax=7600, htk=True, norm=None)
    assert np.allclose(mel_filters(513, 50, 7600, 40, 16000), expected, atol=1e-4)
