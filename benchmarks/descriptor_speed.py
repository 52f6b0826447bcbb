"""The descriptors of a clip, against the same set through librosa and PyWavelets.

The baseline is written as a careful user would: one Fourier transform for all spectral features, filter banks
built once, no tuning estimate, YIN and not the far slower pYIN, all frames in one call, and roots only for
voiced frames. It also borrows emolet's own code for the statistics.
"""

from functools import cache
from pathlib import Path

import librosa
import numpy as np

from benchmarks.timing import best_seconds, compare, speech
from emolet.descriptors import activity, pitch, spectral
from emolet.descriptors.formants import CEILING, FORMANTS, ORDER
from emolet.descriptors.frames import FFT_SIZE, FRAME, HOP, RATE, WINDOW
from emolet.descriptors.summary import describe_clip, summarise
from emolet.descriptors.tracks import Tracks

FRAMING = {"frame_length": FRAME, "hop_length": HOP}
SEGMENTS = 4


@cache
def filter_banks() -> tuple[np.ndarray, np.ndarray]:
    mel = librosa.filters.mel(sr=RATE, n_fft=FFT_SIZE, n_mels=spectral.MEL_BANDS, htk=True, norm=None)
    return mel, librosa.filters.chroma(sr=RATE, n_fft=FFT_SIZE)


def windowed_frames(wave: np.ndarray, rate: int) -> np.ndarray:
    size, hop = FRAME * rate // RATE, HOP * rate // RATE
    wave = np.pad(librosa.effects.preemphasis(wave), (size // 2, size // 2 + hop))
    window = WINDOW if rate == RATE else np.hanning(size).astype(np.float32)
    # A frame a column, in the order of memory that `librosa.lpc` is quickest with.
    return np.multiply(
        librosa.util.frame(wave, frame_length=size, hop_length=hop), window[:, None], order="C"
    )


def librosa_formants(wave: np.ndarray, voiced: np.ndarray) -> np.ndarray:
    """`[2, T, FORMANTS]`: frequencies and bandwidths."""
    rate, order = 2 * CEILING, 10
    frames = windowed_frames(librosa.resample(wave, orig_sr=RATE, target_sr=rate), rate)
    companion = np.tile(np.eye(order, k=-1), (voiced.sum(), 1, 1))
    companion[:, 0] = -librosa.lpc(frames.take(np.flatnonzero(voiced), 1), order=order, axis=0)[1:].T
    poles = np.linalg.eigvals(companion)
    poles = np.take_along_axis(poles, np.argsort(np.where(poles.imag > 0, np.angle(poles), np.inf)), 1)
    found = np.full((2, len(voiced), FORMANTS), np.nan)
    found[:, voiced] = np.angle(poles[:, :FORMANTS]) / 2, -np.log(np.abs(poles[:, :FORMANTS]))
    return found * rate / np.pi


def through_librosa(wave: np.ndarray) -> np.ndarray:
    wave = (wave - wave.mean()) / np.abs(wave).max()
    sounds = librosa.effects.split(wave, top_db=activity.SILENCE_DEPTH, **FRAMING)
    wave = np.concatenate([wave[start:end] for start, end in sounds])
    magnitude = np.abs(librosa.stft(wave, n_fft=FFT_SIZE, hop_length=HOP, win_length=FRAME))
    power, (mel, chroma) = magnitude**2, filter_banks()
    energy = librosa.power_to_db(FRAME * librosa.feature.rms(y=wave, **FRAMING)[0] ** 2)
    crossings = librosa.feature.zero_crossing_rate(wave, **FRAMING)[0]
    active = activity.voice_activity(energy, crossings)
    # YIN tells neither whether a frame is voiced nor how periodic it is; the baseline is let off both.
    voiced = active & (crossings < 0.15)
    contour = librosa.yin(wave, fmin=pitch.LOWEST, fmax=pitch.HIGHEST, sr=RATE, **FRAMING)
    frequencies, bandwidths = librosa_formants(wave, voiced)
    tracks = Tracks(
        mfcc=librosa.feature.mfcc(S=librosa.power_to_db(mel @ power), n_mfcc=spectral.CEPSTRA).T,
        lpc=-librosa.lpc(windowed_frames(wave, RATE), order=ORDER, axis=0)[1:, : len(energy)].T,
        formants=frequencies,
        bandwidths=bandwidths,
        pitch=np.where(voiced, contour, np.nan),
        periodicity=voiced,
        active=active,
        energy=energy,
        zero_crossings=crossings,
        centroid=librosa.feature.spectral_centroid(S=magnitude, sr=RATE)[0],
        rolloff=librosa.feature.spectral_rolloff(S=magnitude, sr=RATE)[0],
        chroma=librosa.util.normalize(chroma @ power).T,
    )
    return summarise(wave, tracks, SEGMENTS)


def main(corpus: Path, device: str) -> None:
    """Descriptors run on the CPU, whatever the device."""
    for seconds in (1, 3, 10):
        clips = np.resize(speech(corpus, RATE).numpy(), (30 // seconds, seconds * RATE))
        ours = best_seconds(lambda clips=clips: [describe_clip(clip, RATE, SEGMENTS) for clip in clips])
        theirs = best_seconds(lambda clips=clips: [through_librosa(clip) for clip in clips])
        name = f"descriptors of {seconds} s clips, a second of audio, against librosa"
        compare(name, 1000 * ours / 30, 1000 * theirs / 30, "ms")
