"""The descriptors against librosa, PyWavelets, SciPy and Praat."""

import numpy as np
import parselmouth
import pytest
import pywt
import soundfile
from librosa import feature, power_to_db, stft
from numpy.testing import assert_allclose
from scipy.linalg import solve_toeplitz
from scipy.signal import get_window

from emolet.descriptors.tracks import measure_tracks, standard_wave
from emolet.descriptors.wavelets import wavelet_statistics
from tests.references.vowels import VOWELS, utterance, vowel

FRAMING = {"frame_length": 640, "hop_length": 160}


@pytest.fixture(scope="module", params=["synthetic", "real"])
def wave(request):
    wave = utterance() if request.param == "synthetic" else request.getfixturevalue("speech")
    return standard_wave(wave[:-7], 16000)


@pytest.fixture(scope="module")
def tracks(wave):
    return measure_tracks(wave)


def test_spectral_descriptors_are_librosas(wave, tracks):
    magnitude = np.abs(stft(wave, n_fft=1024, hop_length=160, win_length=640))
    mel = feature.melspectrogram(S=magnitude**2, sr=16000, n_mels=40, htk=True, norm=None)
    assert_allclose(tracks.mfcc.T, feature.mfcc(S=power_to_db(mel, amin=1e-8, top_db=None)), atol=0.01)
    assert_allclose(tracks.centroid, feature.spectral_centroid(S=magnitude, sr=16000)[0], rtol=1e-4)
    assert_allclose(tracks.chroma.T, feature.chroma_stft(S=magnitude**2, sr=16000, tuning=0), atol=1e-4)
    # Rounding may tip a frame into the next bin.
    bins_off = np.abs(tracks.rolloff - feature.spectral_rolloff(S=magnitude, sr=16000)[0]) / 15.625
    assert bins_off.max() <= 1 and bins_off.mean() < 0.01


def test_energy_and_zero_crossings_are_librosas(wave, tracks):
    assert_allclose(10 ** (tracks.energy / 10), 640 * feature.rms(y=wave, **FRAMING)[0] ** 2, rtol=1e-4)
    assert_allclose(tracks.zero_crossings, feature.zero_crossing_rate(wave, **FRAMING)[0])


def test_lpc_solves_the_toeplitz_system(wave, tracks):
    for number in range(2, len(tracks.lpc) - 3, 7):
        frame = np.convolve(wave[160 * number - 320 :][:640] * get_window("hann", 640), [1, -0.97])
        lags = np.array([frame[lag:] @ frame[: len(frame) - lag] for lag in range(13)])
        lags[0] *= 1 + 1e-7
        assert_allclose(tracks.lpc[number], solve_toeplitz(lags[:-1], lags[1:]), atol=1e-4)


@pytest.mark.parametrize("segments", [1, 3])
def test_wavelet_statistics_are_those_of_pywavelets(wave, segments):
    bands = pywt.wavedec(wave.astype(float), "db4", level=5)
    for ours, band in zip(wavelet_statistics(wave, segments), bands, strict=True):
        parts = np.split(band, [len(band) * number // segments for number in range(1, segments)])
        expected = [[part.mean(), part.std(), part.max(), part.min(), part @ part] for part in parts]
        assert_allclose(ours.T, expected, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
@pytest.mark.parametrize("pitch", [100, 140, 220])
def test_formants_and_pitch_of_synthetic_vowels(pitch, rate):
    for name, expected in VOWELS.items():
        tracks = measure_tracks(standard_wave(vowel(name, pitch, rate), rate), rate)
        assert_allclose(tracks.pitch[3:-3], pitch, rtol=0.005)
        # The harmonic nearest to F1 pulls it aside.
        errors = np.abs(tracks.formants[3:-3] / expected - 1).max(0)
        assert (errors < [0.09, 0.05, 0.05]).all(), name


@pytest.mark.parametrize("corpus", ["emodb", "ravdess"])
def test_pitch_and_formants_of_real_speech_are_praats(real_data, corpus):
    files = sorted(path for path in (real_data / corpus).rglob("*") if path.suffix in (".wav", ".flac"))
    ours, theirs, ratios = [], [], []
    for file in files[:: len(files) // 40]:
        wave = standard_wave(*soundfile.read(file))
        sound, tracks = parselmouth.Sound(wave.astype(float), 16000), measure_tracks(wave)
        contour, formants = sound.to_pitch_ac(0.01), sound.to_formant_burg(0.01)
        frames = np.round(100 * contour.xs()).astype(int)
        ours.append(tracks.pitch[frames])
        theirs.append(contour.selected_array["frequency"])
        ratios += [
            tracks.formants[frame] / [formants.get_value_at_time(n, frame / 100) for n in (1, 2, 3)]
            for frame in frames[theirs[-1] > 0]
        ]
    ours, theirs = np.concatenate(ours), np.concatenate(theirs)
    voiced = theirs > 0
    # A frame that Praat calls voiced, and emolet does not, is a miss.
    close, unvoiced = (
        np.mean(np.abs(ours[voiced] / theirs[voiced] - 1) < 0.05),
        np.isnan(ours[~voiced]).mean(),
    )
    errors = np.abs(np.array(ratios) - 1)
    print(f"\n{corpus}: {len(files[:: len(files) // 40])} clips, pitch {close:.1%}, unvoiced {unvoiced:.1%}")
    print(f"formants: median error {np.nanmedian(errors, 0)}, within 10% {(errors < 0.1).mean(0)}")
    assert close > 0.9 and unvoiced > 0.85
    assert (np.nanmedian(errors, 0) < 0.02).all() and ((errors < 0.1).mean(0) > 0.8).all()
