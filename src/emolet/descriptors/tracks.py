"""A clip's descriptors, frame by frame."""

from dataclasses import dataclass

import numpy as np

from emolet.audio.bandwidth import resample
from emolet.descriptors import activity, formants, spectral
from emolet.descriptors.frames import RATE, magnitudes
from emolet.descriptors.pitch import pitch_candidates, pitch_contour, pitch_correlation
from emolet.errors import InputError

LOWEST_RATE = 4000
# A clip whose peak is lower holds dither, not sound, and is not amplified to full scale.
_QUIETEST_PEAK = 1e-4


@dataclass(frozen=True)
class Tracks:
    """One row a frame, 100 a second. Pitch, formants and bandwidths are NaN in unvoiced frames."""

    mfcc: np.ndarray  # [T, 20]
    lpc: np.ndarray  # [T, 12]
    formants: np.ndarray  # [T, 3], Hz
    bandwidths: np.ndarray  # [T, 3], Hz
    pitch: np.ndarray  # Hz
    periodicity: np.ndarray  # the autocorrelation's best peak, from 0 to 1
    active: np.ndarray  # whether the frame holds speech
    energy: np.ndarray  # dB
    zero_crossings: np.ndarray  # per sample
    centroid: np.ndarray  # Hz
    rolloff: np.ndarray  # Hz
    chroma: np.ndarray  # [T, 12]


def standard_wave(wave: np.ndarray, rate: int) -> np.ndarray:
    """A waveform in standard form, so that a descriptor means the same in every corpus.

    Args:
        wave: one channel, `[N]`, at any level.
        rate: its sample rate in Hz, at least `LOWEST_RATE`.

    Returns:
        float32 samples at 16 kHz, without offset and with a peak of 1.
    """
    wave = np.asarray(wave, np.float32)
    if wave.ndim != 1 or not wave.size:
        raise InputError(
            f"a waveform must be one channel of at least one sample, not of shape {list(wave.shape)}"
        )
    if not np.isfinite(wave).all():
        raise InputError("a waveform must not hold NaN or infinite samples")
    if not rate >= LOWEST_RATE:
        raise InputError(f"descriptors need a sample rate of at least {LOWEST_RATE} Hz, not {rate}")
    wave = resample(wave - np.float32(wave.mean(dtype=np.float64)), rate, RATE)
    return wave / np.float32(max(wave.max(), -wave.min(), _QUIETEST_PEAK))


def measure_tracks(wave: np.ndarray, original_rate: int = RATE) -> Tracks:
    """Measure every descriptor in each frame of a clip.

    Args:
        wave: `[N]`, from `standard_wave`. It has T = N // 160 + 1 frames.
        original_rate: the sample rate in Hz before `standard_wave`, which limits the formants' band.

    Example:
        >>> measure_tracks(standard_wave(wave, rate), rate).pitch  # Hz, every 10 ms
    """
    ceiling = formants.formant_ceiling(original_rate)
    blocks = [_of_spectra(magnitude, ceiling) for magnitude in magnitudes(wave)]
    found = {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
    energy, crossings = activity.energy(wave), activity.zero_crossing_rate(wave)
    candidates, heights = pitch_candidates(found.pop("pitch_correlation"))
    pitch = pitch_contour(candidates, heights, energy)
    voiced = ~np.isnan(pitch)
    frequencies, bandwidths = np.full((2, len(pitch), formants.FORMANTS), np.nan)
    correlation = found.pop("formant_correlation")[voiced]
    frequencies[voiced], bandwidths[voiced] = formants.formants(correlation, ceiling)
    return Tracks(
        lpc=formants.lpc(found.pop("correlation")),
        formants=frequencies,
        bandwidths=bandwidths,
        pitch=pitch,
        periodicity=heights[:, 0],
        active=activity.voice_activity(energy, crossings),
        energy=energy,
        zero_crossings=crossings,
        **found,
    )


def _of_spectra(magnitude: np.ndarray, ceiling: float) -> dict[str, np.ndarray]:
    power = magnitude * magnitude
    return {
        "mfcc": spectral.mfcc(power),
        "correlation": formants.autocorrelation(power),
        "centroid": spectral.centroid(magnitude),
        "rolloff": spectral.rolloff(magnitude),
        "chroma": spectral.chroma(power),
        "formant_correlation": formants.formant_correlation(power, ceiling),
        "pitch_correlation": pitch_correlation(power),
    }
