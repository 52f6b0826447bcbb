"""LEAF in direct form, in float64: dense filtering, dense pooling, and PCEN as a loop."""

import numpy as np
from scipy.signal import fftconvolve


def energies(x, hop, reach, angular, widths, pooling_widths):
    t = np.arange(-reach, reach + 1)
    frames = -(-len(x) // hop)
    bands = []
    for omega, sigma, pooling in zip(angular, widths, pooling_widths, strict=True):
        gabor = np.exp(1j * omega * t - t**2 / (2 * sigma**2)) / (np.sqrt(2 * np.pi) * sigma)
        power = np.abs(fftconvolve(np.float64(x), gabor)[reach:-reach]) ** 2
        pooled = fftconvolve(np.pad(power, (0, hop)), np.exp(-(t**2) / (2 * pooling**2)))[reach:-reach]
        bands.append(pooled[hop // 2 :: hop][:frames])
    return np.maximum(bands, 1e-5)


def pcen(energy, alpha, smoothing, delta, root):
    average, frames = energy[:, 0], []
    for frame in energy.T:
        average = (1 - smoothing) * average + smoothing * frame
        frames.append((frame / (1e-12 + average) ** alpha + delta) ** (1 / root) - delta ** (1 / root))
    return np.array(frames).T
