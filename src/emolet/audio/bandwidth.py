"""A recording's bandwidth: measuring it, and limiting it by resampling or by a simulated telephone line."""

import io
from functools import cache

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view

RESOLUTION_HZ = 62.5
MAX_FRAMES = 1000
# Every speech channel passes this band.
REFERENCE_HZ = (1000, 3000)
DEPTH_DB = 30

TELEPHONE_RATE = 8000
PASSBAND = (300, 3400)


def resample(wave: np.ndarray, rate: int, new_rate: int) -> np.ndarray:
    """`wave[samples]` at `rate` Hz, converted to `new_rate` Hz. At least one sample remains."""
    if rate == new_rate:
        return wave
    # The padding leaves even the shortest clip one sample.
    return soxr.resample(np.pad(wave, (0, max(0, int(rate // new_rate) + 1 - len(wave)))), rate, new_rate)


def bandwidth(wave: np.ndarray, rate: int) -> float:
    """The highest frequency, in Hz, of `wave[samples]` at `rate` Hz that still has sound.

    There the mean spectrum is within `DEPTH_DB` of its reference band. The spectrum's peak would be a poor
    reference: soft speech falls as far below it as an empty band does. A clip that is silent or too short to
    tell gets its Nyquist frequency.
    """
    size = 64 * round(rate / RESOLUTION_HZ / 64)  # A prime size would take many times as long.
    if len(wave) < size or rate < 2 * REFERENCE_HZ[1]:
        return rate / 2
    frames = sliding_window_view(wave, size)[:: max(size // 2, len(wave) // MAX_FRAMES)]
    power = np.mean(np.abs(np.fft.rfft(frames * _window(size))) ** 2, axis=0)
    frequencies = np.fft.rfftfreq(size, 1 / rate)
    reference = np.median(power[(frequencies >= REFERENCE_HZ[0]) & (frequencies <= REFERENCE_HZ[1])])
    return float(frequencies[power >= reference * 10 ** (-DEPTH_DB / 10)][-1])


@cache
def _window(size: int) -> np.ndarray:
    return np.kaiser(size, 12).astype(np.float32)


def through_telephone(wave: np.ndarray) -> np.ndarray:
    """`wave[samples]` at `TELEPHONE_RATE` after a simulated line, as float32 and at the same level.

    The line passes 300 to 3,400 Hz and is coded as G.711 mu-law. It adds no noise and loses no packets.
    """
    # SciPy takes most of a second to import, which other corpora need not wait.
    import soundfile
    from scipy.signal import butter, sosfilt

    passed = sosfilt(butter(8, PASSBAND, "bandpass", fs=TELEPHONE_RATE, output="sos"), wave)
    # The codec's noise depends on the level, so every clip enters it at half of full scale.
    scale = 2 * np.abs(passed).max() or 1.0
    line = io.BytesIO()
    soundfile.write(line, passed / scale, TELEPHONE_RATE, format="AU", subtype="ULAW")
    line.seek(0)
    return (soundfile.read(line)[0] * scale).astype(np.float32)
