"""Known time-frequency representations as K-transform kernels: Table 3 of the paper."""

import math
from typing import NamedTuple, get_args

import numpy as np

from emolet.config.builtin.ktransform import PresetName
from emolet.errors import InputError
from emolet.frontends.base import mel_corners

PRESETS = get_args(PresetName)
# In cycles a sample. The lowest wavelets keep this bandwidth, as their length would have no bound.
LEAST_WAVELET_SPREAD = 1 / 2048
_SMOOTHED_AREA = 4.0
_CHIRP = 0.7


class Preset(NamedTuple):
    """Hz, seconds, Hz and (-1, 1), one value a band."""

    centres: np.ndarray
    sigma_t: np.ndarray
    sigma_f: np.ndarray
    correlation: np.ndarray


def preset_kernels(
    name: str, sample_rate: int, bands: int, f_min: float, f_max: float, window: float
) -> Preset:
    """`window` is the σt of `spectrogram` and `mel`, in seconds."""
    if name not in PRESETS:
        raise InputError(f"preset must be one of {', '.join(PRESETS)}, not {name!r}")
    if bands < 2 or not window > 0:
        raise InputError(f"a preset needs at least 2 bands and a positive σt, not {bands} and {window} s")
    ones, sharpest = np.ones(bands), 1 / (4 * math.pi * window)
    if name == "spectrogram":
        return Preset(np.linspace(f_min, f_max, bands), window * ones, sharpest * ones, 0 * ones)
    if name == "mel":
        corners = mel_corners(f_min, f_max, bands)
        # The spectrogram under a Gaussian as wide as the triangle. The widest bands get a shorter
        # window, since the cost of all bands grows with the square of the largest area.
        sigma_f = np.hypot(sharpest, (corners[2:] - corners[:-2]) / math.sqrt(24))
        sigma_t = np.minimum(window, _SMOOTHED_AREA / (4 * math.pi * sigma_f))
        return Preset(corners[1:-1], sigma_t, sigma_f, 0 * ones)
    centres, sigma_f = wavelet_bands(sample_rate, bands, f_min, f_max)
    sigma_t = 1 / (4 * math.pi * sigma_f)
    if name == "chirplet":
        return Preset(centres, sigma_t, sigma_f / math.sqrt(1 - _CHIRP**2), _CHIRP * ones)
    return Preset(centres, sigma_t * (_SMOOTHED_AREA if name == "scattering" else 1), sigma_f, 0 * ones)


def wavelet_bands(sample_rate: int, bands: int, f_min: float, f_max: float) -> tuple[np.ndarray, np.ndarray]:
    """Centres in equal ratios, and σf in Hz: half of their distance, and at most a quarter of the centre."""
    centres = np.geomspace(f_min, f_max, bands)
    share = min(0.5, math.log(f_max / f_min) / (bands - 1)) / 2
    return centres, np.maximum(share * centres, LEAST_WAVELET_SPREAD * sample_rate)
