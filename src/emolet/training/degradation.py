"""Degraded views of a clip: a room's echo, noise and a narrow channel, so that a model outlasts the studio.

A view depends on the clip and on its number alone. So a cached front-end and a learned one hear the same.
"""

import hashlib
from dataclasses import dataclass, replace

import numpy as np
from scipy import fft

from emolet.audio.preprocessing import levelled
from emolet.config.training import Degradation
from emolet.corpora.clips import Clips

_HIGHEST_SNR_DB = 40
# The noise's power falls as this power of the frequency: 0 is white, 1 pink and 2 brown. It is flat
# below the knee, or brown noise would spend itself under the lowest band.
_SLOPE = (0, 2)
_KNEE_HZ = 100
# Real noise is neither smooth nor steady: its level varies by up to these deviations, in dB.
_RIPPLE_DB = 8
_RIPPLES_PER_OCTAVE = 2
_FLUTTER_DB = 12
_FLUTTERS_PER_SECOND = (2, 12)
_LOW_EDGE_HZ = (150, 400)
_HIGH_EDGE_HZ = (3000, 4200)
_BUTTERWORTH_ORDER = (4, 24)
_REVERBERATION_SECONDS = (0.15, 0.9)
_DIRECT_TO_ECHO_DB = (-3, 15)


@dataclass(frozen=True)
class Views:
    """Of the clips with these `ids`, `offsets` and `sizes`. View 0 is the clip itself."""

    settings: Degradation
    clips: Clips
    ids: np.ndarray
    offsets: np.ndarray
    sizes: np.ndarray

    @classmethod
    def of(cls, clips: Clips, settings: Degradation) -> Views:
        return cls(
            settings, clips, *(clips.manifest[key].to_numpy() for key in ("clip_id", "offset", "samples"))
        )

    def select(self, rows: np.ndarray) -> Views:
        return replace(self, ids=self.ids[rows], offsets=self.offsets[rows], sizes=self.sizes[rows])

    def wave(self, row: int, view: int) -> np.ndarray:
        """As long as the clip, and at the level of a prepared one."""
        wave = np.asarray(self.clips.audio[self.offsets[row] :][: self.sizes[row]])
        if not view:
            return wave
        random = np.random.default_rng([clip_seed(self.ids[row]), view])
        return levelled(
            degraded(wave, self.clips.sample_rate, self.settings, random), self.clips.preprocessing
        )


def draw_views(clips: int, settings: Degradation, random: np.random.Generator) -> np.ndarray:
    """The view in which each of so many clips is heard."""
    return random.integers(1, settings.views + 1, clips) * (random.random(clips) >= settings.clean_share)


def clip_seed(clip_id: str) -> int:
    return int.from_bytes(hashlib.sha256(clip_id.encode(errors="surrogateescape")).digest()[:8])


def degraded(wave: np.ndarray, rate: int, settings: Degradation, random: np.random.Generator) -> np.ndarray:
    """At least one of the three changes applies, since a second clean view would be wasted."""
    ratios = random.random(3) / np.maximum((settings.echo, settings.noise, settings.narrowing), 1e-300)
    echoing, noisy, narrow = ratios <= max(1, ratios.min())
    response = room_response(rate, random) if echoing else np.ones(1, np.float32)
    size = fft.next_fast_len(len(wave) + len(response), real=True)
    spectrum, hertz = fft.rfft(wave, size), fft.rfftfreq(size, 1 / rate).astype(np.float32)
    if echoing:
        spectrum *= fft.rfft(response, size)
    low, high, order = (random.uniform(*ends) for ends in (_LOW_EDGE_HZ, _HIGH_EDGE_HZ, _BUTTERWORTH_ORDER))
    if narrow:
        spectrum *= _butterworth(low / hertz.clip(min=1), order)
    # As on a telephone line, noise fills the lost low bands again, but not the high ones.
    if noisy:
        noise = fft.rfft(_noise(size, rate, random))
        ratio = _energy(spectrum) / len(wave) / (_energy(noise) / size)
        snr_db = random.uniform(settings.lowest_snr_db, _HIGHEST_SNR_DB)
        spectrum += noise * (ratio * 10 ** (-snr_db / 10)) ** 0.5
    if narrow:
        spectrum *= _butterworth(hertz / high, order)
    return fft.irfft(spectrum, size)[: len(wave)]


def room_response(rate: int, random: np.random.Generator) -> np.ndarray:
    """The direct sound, and then noise that falls by 60 dB in the room's reverberation time."""
    samples = round(random.uniform(*_REVERBERATION_SECONDS) * rate)
    response = random.standard_normal(samples, np.float32) * np.logspace(0, -3, samples, dtype=np.float32)
    response *= (10 ** (-random.uniform(*_DIRECT_TO_ECHO_DB) / 10) / _energy(response)) ** 0.5
    response[0] = 1
    return response


def _noise(size: int, rate: int, random: np.random.Generator) -> np.ndarray:
    octaves = np.log2(fft.rfftfreq(size, 1 / rate).clip(min=_KNEE_HZ) / _KNEE_HZ)
    colour = _wandering(octaves * _RIPPLES_PER_OCTAVE, _RIPPLE_DB, random)
    colour *= np.exp2(-random.uniform(*_SLOPE) / 2 * octaves.astype(np.float32))
    steady = fft.irfft(random.standard_normal(2 * len(colour), np.float32).view(np.complex64) * colour, size)
    return steady * _wandering(
        np.arange(size) * (random.uniform(*_FLUTTERS_PER_SECOND) / rate), _FLUTTER_DB, random
    )


def _wandering(places: np.ndarray, most_db: float, random: np.random.Generator) -> np.ndarray:
    """Gains at the rising `places`, between random ones at the whole numbers."""
    knots = np.arange(places[-1] + 2)
    gains = 10 ** (random.normal(0, random.uniform(0, most_db), len(knots)) / 20)
    return np.interp(places, knots, gains).astype(np.float32)


def _butterworth(ratio: np.ndarray, order: float) -> np.ndarray:
    return 1 / np.hypot(1, ratio.clip(0.1, 10) ** np.float32(order))


def _energy(values: np.ndarray) -> float:
    return float(np.vdot(values, values).real)
