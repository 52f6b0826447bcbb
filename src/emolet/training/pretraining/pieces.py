"""The audio of pretraining: clips at each of their speeds, cut into pieces, each with its degraded views."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch

from emolet.atomic import atomic_path
from emolet.audio.bandwidth import TELEPHONE_RATE, resample
from emolet.audio.preprocessing import Preprocessing, levelled
from emolet.config.builtin.distilled import FRAME_SAMPLES, RATE
from emolet.config.pretraining import PieceSettings
from emolet.config.training import Degradation
from emolet.corpora.clips import Clips
from emolet.errors import InputError
from emolet.training.degradation import clip_seed, degraded
from emolet.training.examples import Store

# In frames of 40 ms. The teacher's frames take in their whole piece, and the student hears only a crop of it.
MOST_FRAMES = 150
_LEAST_FRAMES = 8
_TABLE_FILE, _AUDIO_FILE = "pieces.parquet", "pieces.f16"
_AS_SPEECH = Preprocessing(speech=True)


class _Clip(NamedTuple):
    dataset: str
    clip_id: str
    digest: str
    speed: float
    wave: np.ndarray
    rate: int


class Pieces:
    """`table` has a row for each piece: `dataset`, `clip_id`, its clip's `digest`, `speed` and `frames`."""

    def __init__(self, folder: Path) -> None:
        self.table = pd.read_parquet(folder / _TABLE_FILE)
        self.frames = self.table["frames"].to_numpy()
        self._audio = np.memmap(folder / _AUDIO_FILE, np.float16, "r").reshape(-1, FRAME_SAMPLES)

    def store(self, device: torch.device) -> Store:
        """Frames `[FRAME_SAMPLES]` of each view. The file is mapped, so it may be larger than memory."""
        store, views = Store.of(self._audio, self.frames, device), len(self._audio) // self.frames.sum()
        return replace(store, offsets=views * store.offsets + self.frames[:, None] * np.arange(views))


def write_pieces(settings: PieceSettings, corpora: Mapping[str, Clips], folder: Path) -> None:
    """Write the pieces end to end, each followed by its views. Few are in memory at a time."""
    rows, threads = [], torch.get_num_threads()
    cut = partial(_cut, degradation=settings.degradation)
    with (
        atomic_path(folder / _AUDIO_FILE) as unfinished,
        unfinished.open("wb") as file,
        ThreadPoolExecutor(threads) as pool,
    ):
        for clip, pieces in pool.map(cut, _clips(settings, corpora), buffersize=8 * threads):
            for views in pieces:
                file.write(views.data)
                rows.append((*clip[:4], views.shape[1] // FRAME_SAMPLES))
        table = pd.DataFrame(rows, columns=[*_Clip._fields[:4], "frames"])
        if empty := corpora.keys() - set(table["dataset"]):
            seconds = _LEAST_FRAMES * FRAME_SAMPLES / RATE
            raise InputError(f"dataset {min(empty)} has no clip with {seconds:g} s of speech to pretrain on")
    with atomic_path(folder / _TABLE_FILE) as unfinished:
        table.to_parquet(unfinished, index=False)


def _clips(settings: PieceSettings, corpora: Mapping[str, Clips]) -> Iterator[_Clip]:
    for name, clips in corpora.items():
        heard = clips.manifest.loc[
            ~clips.manifest["lacks_speech"], ["clip_id", "digest", "offset", "samples"]
        ]
        for clip_id, digest, offset, samples in heard.itertuples(index=False):
            wave = np.asarray(clips.audio[offset : offset + samples])
            for speed in settings.speeds[name]:
                yield _Clip(name, clip_id, digest, speed, wave, clips.sample_rate)


def _cut(clip: _Clip, degradation: Degradation | None) -> tuple[_Clip, list[np.ndarray]]:
    """Equal pieces `[views, samples]` of whole frames. View 0 is clean."""
    wave = levelled(resample(clip.wave, round(clip.rate * clip.speed), RATE), _AS_SPEECH)
    random, pieces = np.random.default_rng([clip_seed(clip.clip_id), round(1000 * clip.speed)]), []
    for part in np.array_split(wave, -(-len(wave) // (MOST_FRAMES * FRAME_SAMPLES))):
        if (frames := len(part) // FRAME_SAMPLES) >= _LEAST_FRAMES:
            views = [part[: frames * FRAME_SAMPLES]]
            if degradation:
                views += [_view(views[0], degradation, random) for _ in range(degradation.views)]
            pieces.append(np.array(views, np.float16))
    return clip, pieces


def _view(wave: np.ndarray, degradation: Degradation, random: np.random.Generator) -> np.ndarray:
    wave = degraded(wave, RATE, degradation, random)
    # A recording at 8 kHz has nothing at all in its upper bands, which no gentle filter imitates.
    if random.random() < degradation.narrowing / 2:
        wave = resample(resample(wave, RATE, TELEPHONE_RATE), TELEPHONE_RATE, RATE)
    return levelled(wave, _AS_SPEECH)
