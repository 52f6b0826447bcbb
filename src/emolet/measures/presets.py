"""The K-transform's presets on a signal of chirps and clicks, for the report, which has no torch."""

import numpy as np
import pandas as pd
import torch
from scipy.signal import chirp

from emolet.config.measures import PresetsSettings
from emolet.frontends.ktransform.presets import PRESETS, preset_kernels
from emolet.frontends.ktransform.transform import KTransform
from emolet.measures.trained_cell import TrainedCell

_RATE = 8000
_SECONDS = 0.4
_SPAN = (250.0, 3500.0)
_BANDS = 128
_HOP = 16
_SIGMA_T = 0.003
_RANGE_DB = 40
_SHARPER = 0.5


def chirps_and_clicks() -> np.ndarray:
    """A rising and a falling chirp, then two clicks 7 ms apart, and a lone one."""
    time = np.arange(round(0.26 * _RATE)) / _RATE
    fade = np.sin(np.pi * time / time[-1]) ** 0.5
    wave = np.zeros(round(_SECONDS * _RATE))
    for first, last in ((400, 3200), (2400, 600)):
        wave[: len(time)] += fade * chirp(time, first, time[-1], last)
    wave[[round(seconds * _RATE) for seconds in (0.3, 0.307, 0.36)]] = 12
    return wave


@torch.no_grad()
def presets(cell: TrainedCell, settings: PresetsSettings) -> pd.DataFrame:
    """One row a preset, and one for super-resolution. `decibels[F][T]` are those of K below its peak."""
    kernels = {name: preset_kernels(name, _RATE, _BANDS, *_SPAN, _SIGMA_T) for name in PRESETS}
    plain = kernels["spectrogram"]
    sharper = plain._replace(sigma_t=_SHARPER * plain.sigma_t, sigma_f=_SHARPER * plain.sigma_f)
    kernels["super-resolution"] = sharper
    wave, rows = torch.from_numpy(chirps_and_clicks())[None], []
    for name, kernel in kernels.items():
        power = KTransform(_RATE, *kernel, _HOP, learnable=False)(wave).values[0, 0]
        decibels = 10 * (power / power.max()).clamp(min=10 ** (-_RANGE_DB / 10)).log10()
        rows.append((name, _SECONDS, kernel.centres.round().tolist(), decibels.round().int().tolist()))
    return pd.DataFrame(rows, columns=["preset", "seconds", "frequencies", "decibels"])
