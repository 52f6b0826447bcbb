"""Calls made of real clips, with pauses, tones, music and noise between them, and how a timeline fares."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from emolet.audio.bandwidth import TELEPHONE_RATE, resample, through_telephone
from emolet.audio.decoding import read_audio

RATE = 16_000
LINE_NOISE_DB = -66
# Frequencies in Hz, and the seconds on and off: ringing in three countries, busy, dialling and a beep.
TONES = [
    ((440, 480), 2, 4),
    ((425,), 1, 4),
    ((400, 450), 0.4, 0.2),
    ((480, 620), 0.5, 0.5),
    ((350, 440), 3, 0.1),
    ((1000,), 0.4, 5),
]


class Call(NamedTuple):
    """`turns` are the clips, `speech` each one's first to last sound, and `others` the rest; in seconds."""

    wave: np.ndarray
    rate: int
    turns: list[tuple[float, float]]
    speech: list[tuple[float, float]]
    others: list[tuple[float, float, str]]

    def through_telephone(self) -> Call:
        wave = through_telephone(resample(self.wave, self.rate, TELEPHONE_RATE))
        return self._replace(wave=wave, rate=TELEPHONE_RATE)


def build_call(clips: list[Path], noises: list[Path], music: list[Path], random: np.random.Generator) -> Call:
    """Two turns in three follow another sound, 0.2 to 1 s later. The others follow a pause of 1 to 3 s."""
    parts, turns, speech, others = [], [], [], []

    def add(wave: np.ndarray) -> tuple[float, float]:
        start = sum(map(len, parts))
        parts.append(wave / max(np.abs(wave).max(), 1e-9) * 10 ** (random.uniform(-24, -6) / 20))
        return start / RATE, (start + len(wave)) / RATE

    def pause(shortest: float, longest: float) -> None:
        add(np.zeros(round(random.uniform(shortest, longest) * RATE)))

    for clip in clips:
        if random.random() < 2 / 3:
            pause(0.2, 1)
            kind, sound = _other_sound(noises, music, random)
            others.append((*add(sound), kind))
            pause(0.2, 1)
        else:
            pause(1, 3)
        turns.append(add(wave := _read(clip)))
        speech.append(tuple(turns[-1][0] + time for time in _sounding(wave)))
    pause(1, 3)
    wave = np.concatenate(parts)
    wave += random.normal(0, 10 ** (LINE_NOISE_DB / 20), len(wave))
    return Call(wave.astype(np.float32), RATE, turns, speech, others)


def judge(call: Call, timeline: pd.DataFrame, labels: list[str | None]) -> dict[str, float]:
    """Counts and seconds. A turn's label is that of the row which covers most of it."""
    rows = timeline[["start", "end"]].to_numpy(float)
    shared = overlaps(call.speech, rows)
    found = [timeline["predicted"].iloc[turn.argmax()] if turn.any() else None for turn in shared]
    return {
        "turns": len(labels),
        "same label": sum(one == own for one, own in zip(found, labels, strict=True)),
        "missed": sum(one is None for one in found),
        "split": ((shared > 0).sum(1) > 1).sum(),
        "labelled s": np.diff(rows).sum(),
        "not speech s": np.diff(rows).sum() - shared.sum(),
        "other sounds": len(call.others),
        "rows on them": (~overlaps(call.turns, rows).any(0)).sum(),
    }


def overlaps(spans: list, rows: np.ndarray) -> np.ndarray:
    """The seconds that each of the spans shares with each of the `rows[N, 2]`."""
    starts, ends = np.array([span[:2] for span in spans]).T[..., None]
    return (np.minimum(ends, rows[:, 1]) - np.maximum(starts, rows[:, 0])).clip(0)


def _other_sound(
    noises: list[Path], music: list[Path], random: np.random.Generator
) -> tuple[str, np.ndarray]:
    kind = random.choice(["tone", "keys", "music", "noise"], p=[0.2, 0.1, 0.3, 0.4])
    if kind == "noise":
        file = noises[random.integers(len(noises))]
        return file.parent.name, _read(file)
    if kind == "music":
        start = random.uniform(5, 55)
        return kind, _read(music[random.integers(len(music))], start, start + random.uniform(4, 15))
    if kind == "keys":
        rows, columns = random.choice([697, 770, 852, 941], 8), random.choice([1209, 1336, 1477], 8)
        presses = [(pair, *random.uniform(0.07, 0.3, 2)) for pair in zip(rows, columns, strict=True)]
        return kind, np.concatenate([tone(*press) for press in presses])
    pitches, on, off = TONES[random.integers(len(TONES))]
    return kind, np.trim_zeros(np.tile(tone(pitches, on, off), int(np.ceil(5 / (on + off)))))


def tone(pitches: tuple[float, ...], on: float, off: float, rate: int = RATE) -> np.ndarray:
    time = np.arange(round((on + off) * rate)) / rate
    return np.sin(2 * np.pi * np.outer(pitches, time)).mean(0) * (time < on)


def _read(file: Path, start: float | None = None, end: float | None = None) -> np.ndarray:
    return resample(*read_audio(file, 0, start, end), RATE)


def _sounding(wave: np.ndarray) -> tuple[float, float]:
    """By energy alone: within 35 dB of the loudest 20 ms, and 6 dB above the quietest tenth."""
    decibels = 10 * np.log10(wave[: len(wave) // 320 * 320].reshape(-1, 320).var(1) + 1e-12)
    loud = np.flatnonzero(decibels > max(decibels.max() - 35, np.quantile(decibels, 0.1) + 6))
    return loud[0] * 0.02, (loud[-1] + 1) * 0.02
