"""Which samples of a clip a model should hear: its speech, without clicks and long pauses.

Nothing here branches on the audio, so an exported graph can do exactly the same.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from emolet.audio.speech_detector import HOP_SECONDS, framed, load_detector

_FRAME_SECONDS = HOP_SECONDS / 2
_DIGITAL_SILENCE_SECONDS = 0.4
# The detector hears every clip at this peak, so that the gain of a recording changes nothing.
_DETECTOR_PEAK = 0.3
# Probabilities of speech. One sure stretch shows that a clip has speech. Trembling or whispered
# voices are often only possible, and count if likely speech is near.
_SURE, _LIKELY, _POSSIBLE = 0.75, 0.5, 0.2
# These lengths are in frames, to each side.
_SHORTEST_SPEECH = 2
_POSSIBLE_REACH = 90
_REACH = 12  # The detector misses soft onsets and endings, so this near to speech, the energy decides.
_HANGOVER = 8  # It also stays on for a while after the speech has ended.
_SHORT_GAP = 8
_LONG_PAUSE = 13
_GAP = 50
_MARGIN = 3  # What stays of a long pause.
# In dB: sound lies so far above the noise in the pauses, but within these depths below the speech.
_ABOVE_NOISE = 6
_SOUND_DEPTHS = (10, 40)
_SILENCE_DEPTH = 80  # No microphone gives this, and under a logarithm a few such frames outweigh the speech.
# A beep or a knock lies so far above the louder frames of the speech: beside it, or at its edges.
_INTRUSION_HEIGHTS = (11, 18)
# A click's peak is so many times that of the frames around it, or of the loudest lasting sound.
_CLICK_RATIOS = (4, 2)
_CLICK_NEIGHBOURS = 2
# Beyond these, a pause within a clip is too deep for a studio clip, and a peak too high.
_UNUSUAL_DEPTH, _UNUSUAL_CLICK = 45, 3
_TINY = 1e-20


class Speech(NamedTuple):
    """The `wave[N]` without clicks, and its samples to keep. It stays whole if no speech was `found`."""

    wave: Tensor
    kept: Tensor
    found: Tensor


class SpeechIsolator(nn.Module):
    """Finds the `Speech` in one `wave[N]` at `rate` Hz.

    A model that trained on whole clips expects their usual pauses. With `usual_pause`, the seconds of pause
    that such a clip may have at an end, a clip stays as it is unless it has more than a studio would leave.
    """

    def __init__(self, rate: int, usual_pause: float | None = None) -> None:
        super().__init__()
        self.usual_pause, self.frame = usual_pause, round(_FRAME_SECONDS * rate)
        self.detector = load_detector(2 * self.frame)

    def forward(self, wave: Tensor) -> Speech:
        samples = wave.shape[0]
        frames = _without_clicks(framed(wave, self.frame, self.frame))
        mended, numbers = frames.flatten()[:samples], torch.arange(frames.shape[0])
        peak = mended.abs().max().clamp(min=_TINY)
        probabilities = self.detector(mended * (_DETECTOR_PEAK / peak))[numbers // 2]
        speech, possible = (_lasting(probabilities > least) for least in (_LIKELY, _POSSIBLE))
        depths, intrusions = _depths((frames / peak).var(1), speech, possible)
        sound = _sound(depths, speech, possible) & ~intrusions
        so_far = sound.long().cumsum(0)
        before, after = so_far == 0, (so_far == so_far[-1]) & ~sound
        pauses = widened(~widened(sound, _LONG_PAUSE), _LONG_PAUSE)
        # A hesitation leaves a short pause, but a gap that is too long for one leaves nothing.
        gaps = widened(narrowed(~sound & ~before & ~after, _GAP), _GAP)
        changed = found = _lasting(probabilities > _SURE).any()
        if self.usual_pause is None:
            pauses = pauses | before | after
        else:
            changed = found & (
                (torch.maximum(before.sum(), after.sum()) > self.usual_pause / _FRAME_SECONDS)
                | gaps.any()
                | narrowed((depths > _UNUSUAL_DEPTH) & ~before & ~after, _LONG_PAUSE).any()
                | (wave.abs().max() > _UNUSUAL_CLICK * peak)
            )
        kept = widened(~pauses, _MARGIN) & ~(gaps | intrusions | (depths > _SILENCE_DEPTH))
        kept = kept[:, None].repeat(1, self.frame).flatten()[:samples]
        changed = changed & kept.any()
        return Speech(mended.where(changed, wave), kept | ~changed, found)


@torch.inference_mode()
def strip_silence(wave: np.ndarray, rate: int) -> np.ndarray:
    """`without_digital_silence` for a NumPy `wave[N]` at `rate` Hz."""
    # A long run fills one of these blocks. Most clips have none, and that is far quicker to see.
    size = int(_DIGITAL_SILENCE_SECONDS / 2 * rate)
    if np.ptp(wave[: len(wave) // size * size].reshape(-1, size), 1).all():
        return wave
    return without_digital_silence(torch.tensor(wave), rate).numpy()


@torch.inference_mode()
def isolate_speech(
    wave: np.ndarray, rate: int, usual_pause: float | None
) -> tuple[np.ndarray, np.ndarray, bool]:
    """`SpeechIsolator` for a float32 NumPy `wave[N]` at `rate` Hz, with `usual_pause` in seconds.

    Returns the waveform `[N]` without clicks, the mask `[N]` of samples to keep, and whether it has speech.
    """
    speech = SpeechIsolator(rate, usual_pause)(torch.from_numpy(wave))
    return speech.wave.numpy(), speech.kept.numpy(), bool(speech.found)


def without_digital_silence(wave: Tensor, rate: int) -> Tensor:
    """`wave[N]` at `rate` Hz without its long runs of one value.

    Frames then fall as if those had never been added.
    """
    runs = (wave != functional.pad(wave, (1, 0))[:-1]).long().cumsum(0)
    lengths = torch.zeros(wave.shape[0] + 1).scatter_add(0, runs, torch.ones_like(wave))
    sounding = lengths[runs] < _DIGITAL_SILENCE_SECONDS * rate
    return wave[sounding | ~sounding.any()]


def _without_clicks(frames: Tensor) -> Tensor:
    """`frames[T, samples]`, in which each click is limited to the peak of the sound around it."""
    peaks, side = frames.abs().amax(1), _CLICK_NEIGHBOURS
    lasting = (
        framed(functional.pad(peaks, (side, 0)), 2 * side + 1, 1)[: peaks.shape[0]].sort(1).values[:, side]
    )
    # Plosives are as sudden as clicks, but seldom the loudest part of a clip.
    loudest = lasting.max()
    clicks = peaks > (_CLICK_RATIOS[0] * lasting).clamp(loudest, _CLICK_RATIOS[1] * loudest)
    limits = lasting.where(widened(clicks, 1), peaks)[:, None]
    return frames.clamp(-limits, limits)


def _depths(power: Tensor, speech: Tensor, possible: Tensor) -> tuple[Tensor, Tensor]:
    """Each frame's dB below the speech, and the frames that are too loud to belong to it."""
    decibels = 10 * (power + _TINY).log10()
    (level,) = _quantiles(decibels, speech, 0.85)
    above = decibels - level
    loud = (above > _INTRUSION_HEIGHTS[1]) | ((above > _INTRUSION_HEIGHTS[0]) & ~possible)
    # A shout is as loud, but it reaches well into what the detector found.
    shouts = touching(widened(above > _INTRUSION_HEIGHTS[0], _SHORT_GAP), narrowed(speech, _HANGOVER))
    intrusions = widened(loud & ~shouts, _CLICK_NEIGHBOURS)
    own = speech & ~intrusions
    return 10 * ((power * own).sum() / own.sum().clamp(min=1) + _TINY).log10() - decibels, intrusions


def _sound(depths: Tensor, speech: Tensor, possible: Tensor) -> Tensor:
    """The frames well within speech, and those near it that stand out from the noise."""
    possible = possible & widened(speech, _POSSIBLE_REACH)
    pauses = ~widened(possible, _MARGIN)
    noise, floor = (depth - _ABOVE_NOISE for depth in _quantiles(depths, pauses, 0.5, 0.9))
    # The detector can lose a voice that shouts or sobs on. That is loud, and unlike noise it rises and falls.
    loud = widened(depths < floor.clamp(max=_SOUND_DEPTHS[0]), _SHORT_GAP)
    near = widened(possible, _REACH) | touching(loud, speech)
    within = narrowed(speech, _HANGOVER) & (depths < _SOUND_DEPTHS[1])
    return within | (near & (depths < noise.clamp(*_SOUND_DEPTHS)))


def _quantiles(values: Tensor, chosen: Tensor, *shares: float) -> list[Tensor]:
    """The quantile `[1]` of the chosen values for each share. It is infinite if none is chosen."""
    ranked, count = values.where(chosen, torch.inf).sort().values, chosen.sum()
    return [ranked.gather(0, (share * count).long()[None]) for share in shares]


def touching(marks: Tensor, others: Tensor) -> Tensor:
    """The runs of `marks` that overlap one of the `others`."""
    runs = (~marks).long().cumsum(0)
    overlaps = torch.zeros(runs.shape[0] + 1).scatter_add(0, runs, (marks & others).float())
    return marks & (overlaps[runs] > 0)


def _lasting(marks: Tensor) -> Tensor:
    return widened(narrowed(marks, _SHORTEST_SPEECH), _SHORTEST_SPEECH)


def widened(marks: Tensor, frames: int) -> Tensor:
    """Each run of `marks[T]` grows by so many frames on both sides."""
    return functional.max_pool1d(marks.float()[None, None], 2 * frames + 1, 1, frames)[0, 0] > 0


def narrowed(marks: Tensor, frames: int) -> Tensor:
    """Each run of `marks[T]` shrinks by so many frames on both sides."""
    return ~widened(~marks, frames)
