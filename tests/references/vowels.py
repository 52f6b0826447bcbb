"""Vowels with known formants: harmonics, weighed by a glottal slope and by analogue resonators."""

import numpy as np

# F1 to F3 in Hz.
VOWELS = {
    "i": (270, 2290, 3010),
    "e": (530, 1840, 2480),
    "a": (730, 1090, 2440),
    "o": (570, 840, 2410),
    "u": (300, 870, 2240),
}
HIGHER_FORMANTS = (3600, 4600, 5700, 6800, 7900, 9000, 10100)
BANDWIDTHS = (60, 90, 120, 175, 250, 300, 400, 500, 500, 500)


def vowel(name, pitch, rate=16000, seconds=0.3):
    harmonics = np.arange(pitch, min(rate / 2, 8000), pitch)
    gains, s = 1 / (1 + 1j * harmonics / 100), 2j * np.pi * harmonics
    for frequency, bandwidth in zip(VOWELS[name] + HIGHER_FORMANTS, BANDWIDTHS, strict=True):
        pole = -np.pi * bandwidth + 2j * np.pi * frequency
        gains *= abs(pole) ** 2 / ((s - pole) * (s - pole.conjugate()))
    wave = (gains @ np.exp(np.outer(s, np.arange(round(seconds * rate)) / rate))).real
    return (wave / np.abs(wave).max()).astype(np.float32)


def utterance():
    """At 16 kHz, 0.3 s each of: a at 120 Hz, a soft hiss, silence twice over, and i at 180 Hz."""
    random = np.random.default_rng(0)
    hiss = 0.012 * random.standard_normal(4800)
    wave = np.concatenate([vowel("a", 120), hiss, np.zeros(9600), 0.7 * vowel("i", 180)])
    return (wave + 2e-4 * random.standard_normal(len(wave))).astype(np.float32)
