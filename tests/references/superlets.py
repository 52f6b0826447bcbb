"""The LFST paper's equations 1 and 7 to 11, transcribed in float64 with no thought for speed."""

import numpy as np
from scipy.signal import fftconvolve


def wavelet(rate, frequency, cycles, k_sd=5.0, norm="l1", size=1025):
    t = np.arange(-(size // 2), size // 2 + 1) / rate
    sigma = cycles / (k_sd * frequency)
    g = np.exp(-(t**2) / (2 * sigma**2))
    psi = g * np.exp(2j * np.pi * frequency * t) - np.exp(-0.5 * (2 * np.pi * frequency * sigma) ** 2) * g
    return psi / np.linalg.norm(psi, 1 if norm == "l1" else 2)


def transform(x, rate, frequencies, base_cycles, weights, **shape):
    """S and kappa at every sample, as [2, bands, samples]."""
    bands = []
    for frequency, cycles, w in zip(frequencies, base_cycles, weights, strict=True):
        kernels = np.array([wavelet(rate, frequency, o * cycles, **shape) for o in range(1, len(w) + 1)])
        half = kernels.shape[1] // 2
        responses = fftconvolve(np.float64(x)[None], kernels.conj(), axes=1)[:, half:-half]
        moduli = np.sqrt(responses.real**2 + responses.imag**2 + 1e-12)
        bands.append([np.exp(w @ np.log(moduli)), np.minimum(np.abs(w @ (responses / moduli)), 1)])
    return np.array(bands).transpose(1, 0, 2)


def frame_means(values, hop):
    starts = np.arange(0, values.shape[-1], hop)
    return np.add.reduceat(values, starts, axis=-1) / np.diff([*starts, values.shape[-1]])


def relative_error(values, reference):
    return np.linalg.norm(np.asarray(values) - np.asarray(reference)) / np.linalg.norm(reference)
