"""The demo corpus: synthetic source-filter speech, which shows the pipeline and says nothing of people.

Nine voices speak strings of vowels in four styles. A style shifts pitch, melody, tempo and voice quality,
but so do the voice and the take, so the classes overlap.
"""

from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from emolet.atomic import atomic_path
from emolet.config.corpus import CorpusSettings
from emolet.corpora.builtin import Corpus
from emolet.corpora.recording import Listing, Recording

if TYPE_CHECKING:
    import numpy as np

RATE = 8000
SPEAKERS = 9
TAKES = 7


class SpeakingStyle(NamedTuple):
    pitch: float  # semitones above the voice's own
    melody: float  # semitones by which syllables depart from that pitch
    glide: float  # semitones gained over the clip
    tempo: float  # syllables a second
    softness: float  # logit of the pole that tilts the source's spectrum
    breath: float  # aspiration noise, in dB against the pulses


STYLES = {
    "angry": SpeakingStyle(pitch=4.0, melody=1.5, glide=-3.0, tempo=6.0, softness=0.2, breath=-15.0),
    "happy": SpeakingStyle(pitch=5.5, melody=3.0, glide=3.0, tempo=5.2, softness=1.2, breath=-24.0),
    "neutral": SpeakingStyle(pitch=0.0, melody=1.0, glide=-1.5, tempo=4.5, softness=1.8, breath=-24.0),
    "sad": SpeakingStyle(pitch=-2.0, melody=0.4, glide=-2.0, tempo=3.2, softness=3.0, breath=-14.0),
}
# Standard deviations around a style, between voices and between takes.
VOICE_SPREAD = SpeakingStyle(pitch=0.0, melody=0.2, glide=0.5, tempo=0.3, softness=0.2, breath=1.5)
TAKE_SPREAD = SpeakingStyle(pitch=1.0, melody=0.3, glide=1.0, tempo=0.4, softness=0.3, breath=2.0)

# The first three formants of each vowel, in Hz.
VOWELS = ((730, 1090, 2440), (530, 1840, 2480), (300, 2200, 2900), (570, 840, 2410), (330, 900, 2240))
FORMANT_WIDTHS = (90, 110, 160)

CORPUS = Corpus(
    title="Demo",
    language=None,
    credit="emolet",
    licence="MIT",
    clips=252,
    seconds=214,
    speakers=SPEAKERS,
    defaults={"speech": False},
    public=True,
)


def read(settings: CorpusSettings, root: Path) -> Listing:
    """Synthesise the corpus into `root`, as WAV files that `emolet predict` can be tried on."""
    import numpy as np
    import soundfile

    listing = Listing()
    for speaker, (number, label), take in product(range(SPEAKERS), enumerate(STYLES), range(TAKES)):
        file = root / f"synthetic_{speaker + 1}_{label}_{take + 1}.wav"
        listing.recordings.append(Recording(file, label, speaker=f"voice{speaker + 1}"))
        if file.exists():
            continue
        voice = np.random.default_rng([0, speaker]).normal(STYLES[label], VOICE_SPREAD)
        rng = np.random.default_rng([1, speaker, number, take])
        height = speaker / (SPEAKERS - 1)
        style = SpeakingStyle(*rng.normal(voice, TAKE_SPREAD))
        wave = speak(style, 110 * 1.6**height, 0.95 + 0.15 * height, rng)
        with atomic_path(file) as partial:
            soundfile.write(partial, wave, RATE, subtype="PCM_16")
    return listing


def speak(
    style: SpeakingStyle, base_pitch: float, formant_scale: float, rng: np.random.Generator
) -> np.ndarray:
    """A made-up utterance `[samples]` at `RATE`, around `base_pitch` Hz, with its formants scaled."""
    import numpy as np
    from scipy.signal import lfilter

    samples = round(rng.uniform(0.6, 1.1) * RATE)
    syllables = max(2, round(style.tempo * samples / RATE))
    progress = np.linspace(0, 1, samples)

    accents = np.interp(progress, np.linspace(0, 1, syllables + 1), rng.normal(size=syllables + 1))
    semitones = style.pitch + style.melody * accents + style.glide * (progress - 0.5)
    pitch = base_pitch * 2 ** (semitones / 12)
    # Glottal pulses of unit power: all harmonics that stay below the Nyquist frequency.
    harmonics = np.arange(1, int(RATE / 2 / pitch.max()) + 1)
    phase = 2 * np.pi * np.cumsum(pitch) / RATE
    source = np.cos(np.outer(harmonics, phase)).sum(axis=0) * np.sqrt(2 / len(harmonics))
    source += 10 ** (style.breath / 20) * rng.normal(size=samples)
    source = lfilter([1], [1, -1 / (1 + np.exp(-style.softness))], source)

    spoken = []
    for part in np.array_split(source, syllables):
        wave = np.diff(part, prepend=part[0])  # radiation at the lips
        formants = formant_scale * rng.choice(np.array(VOWELS))
        for frequency, width in zip(formants, FORMANT_WIDTHS, strict=True):
            radius = np.exp(-np.pi * width / RATE)
            wave = lfilter([1], [1, -2 * radius * np.cos(2 * np.pi * frequency / RATE), radius**2], wave)
        spoken.append(wave / wave.std() * rng.uniform(0.6, 1) * np.hanning(len(wave)) ** 0.4)
    wave = np.concatenate(spoken)
    return 0.5 * wave / np.abs(wave).max() + rng.normal(scale=5e-4, size=samples)
