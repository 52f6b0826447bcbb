"""The K-transform from its definition, in float64, with times in seconds and frequencies in Hz."""

import numpy as np
from scipy.signal import fftconvolve


def quadratic_form(wave, rate, samples, centre, sigma_t, sigma_f, correlation, offset=0.0):
    """K of one band at `samples`: the Gaussian integrated against x(t + a) x(t + b), over all a and b."""
    slope, conditional = correlation * sigma_f / sigma_t, sigma_f * np.sqrt(1 - correlation**2)
    reach = int(rate * (7 * np.hypot(sigma_t, 1 / (4 * np.pi * conditional)) + abs(offset))) + 1
    times = np.arange(-reach, reach + 1) / rate - offset
    middle, lag = (times[:, None] + times) / 2, times[:, None] - times
    kernel = np.exp(-0.5 * (middle / sigma_t) ** 2 - 2 * (np.pi * conditional * lag) ** 2)
    kernel *= np.cos(2 * np.pi * (centre + slope * middle) * lag) / (np.sqrt(2 * np.pi) * sigma_t)
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(np.float64(wave), reach), len(times))[samples]
    return ((frames @ kernel) * frames).sum(1) / rate**2


def gabor_spectrogram(wave, rate, centre, sigma_t):
    """|STFT|² at every sample, under the Gaussian window of unit energy whose square has the deviation σt."""
    reach = int(10 * sigma_t * rate)
    times = np.arange(-reach, reach + 1) / rate
    window = np.exp(-0.25 * (times / sigma_t) ** 2) / (2 * np.pi * sigma_t**2) ** 0.25
    return (
        np.abs(fftconvolve(np.float64(wave), window * np.exp(2j * np.pi * centre * times), "same") / rate)
        ** 2
    )
