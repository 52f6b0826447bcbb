"""What ordinary recordings have and studio clips lack. A clip is disturbed alike in every cell."""

from pathlib import Path

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import fftconvolve, lfilter

from emolet.audio.decoding import read_audio
from emolet.audio.preprocessing import Preprocessing, is_silent, prepare
from emolet.corpora.files import audio_files
from emolet.errors import InputError
from emolet.training.degradation import clip_seed, room_response

_PAUSE_SECONDS = (0.5, 5)
_PAUSE_DEPTH_DB = (25, 60)
_CLICK_SECONDS = 0.005
_CLICK_ABOVE_PEAK_DB = (6, 26)
_QUIET_DB = 30
_MOST_NOISE_SECONDS = 3600


def with_noise(wave: np.ndarray, clip_id: str, snr_db: float) -> np.ndarray:
    """White noise at `snr_db` below the whole clip's power."""
    return wave + _below(wave, _random(clip_id).standard_normal(len(wave)), snr_db)


def with_real_noise(wave: np.ndarray, clip_id: str, snr_db: float, noises: list[np.ndarray]) -> np.ndarray:
    """A stretch of one of the `noises`, which is repeated if it is short."""
    random = _random(clip_id)
    noise = noises[random.integers(len(noises))]
    # The stretch lies around a loud sample, since many recordings of noise are mostly silence.
    loud = random.choice(np.flatnonzero(np.abs(noise) >= noise.std()))
    places = np.arange(len(wave)) + loud - random.integers(len(wave))
    return wave + _below(wave, noise.take(places, mode="wrap"), snr_db)


def with_pauses(wave: np.ndarray, clip_id: str, rate: int, noisy: bool) -> np.ndarray:
    """One before, one after, and one at the quietest place of the middle third."""
    random, third = _random(clip_id), len(wave) // 3
    power = uniform_filter1d(np.square(wave), max(1, rate // 40))
    cut = third + int(power[third : len(wave) - third].argmin())
    depth, darkness = random.uniform(*_PAUSE_DEPTH_DB), random.uniform(0, 0.98)

    def pause() -> np.ndarray:
        samples = round(random.uniform(*_PAUSE_SECONDS) * rate)
        if not noisy:
            return np.zeros(samples)
        return _below(wave, lfilter([1], [1, -darkness], random.standard_normal(samples)), depth)

    return np.concatenate([pause(), wave[:cut], pause(), wave[cut:], pause()])


def with_click(wave: np.ndarray, clip_id: str, rate: int) -> np.ndarray:
    random, clicked = _random(clip_id), wave.copy()
    place = clicked[random.integers(len(wave)) :][: random.integers(1, round(_CLICK_SECONDS * rate))]
    height = np.abs(wave).max() * 10 ** (random.uniform(*_CLICK_ABOVE_PEAK_DB) / 20)
    place += height * random.choice([-1, 1], len(place)) * np.linspace(1, 0, len(place), endpoint=False)
    return clicked


def quiet(wave: np.ndarray, clip_id: str) -> np.ndarray:
    """As a 16-bit recorder would store it, with a peak far below full scale."""
    return np.round(wave / np.abs(wave).max() * 10 ** (-_QUIET_DB / 20) * 2**15) / 2**15


def with_echo(wave: np.ndarray, clip_id: str, rate: int) -> np.ndarray:
    return fftconvolve(wave, room_response(rate, _random(clip_id)))


def read_noises(folder: Path, rate: int) -> list[np.ndarray]:
    noises, seconds = [], 0.0
    for file in audio_files(folder):
        wave, own_rate = read_audio(file, "mix")
        if (seconds := seconds + len(wave) / own_rate) > _MOST_NOISE_SECONDS:
            raise InputError(f"measuring.robustness.real_noise: {folder} holds over an hour of audio")
        if not is_silent(wave):
            noises.append(prepare(wave, own_rate, Preprocessing(sample_rate=rate)))
    if not noises:
        raise InputError(f"measuring.robustness.real_noise: {folder} holds no audio file with sound")
    return noises


def _random(clip_id: str) -> np.random.Generator:
    return np.random.default_rng(clip_seed(clip_id))


def _below(wave: np.ndarray, noise: np.ndarray, decibels: float) -> np.ndarray:
    powers = [np.square(values, dtype=np.float64).mean() for values in (wave, noise)]
    return np.sqrt(powers[0] / powers[1] * 10 ** (-decibels / 10)) * noise
