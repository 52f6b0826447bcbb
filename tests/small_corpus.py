"""A corpus and a system small enough to train in a second, and ways to interrupt and compare runs."""

import numpy as np
import soundfile
import torch
from safetensors.torch import load_file

from emolet.config.corpus import CorpusSettings
from emolet.config.study import Study
from emolet.corpora.builtin import demo
from emolet.corpora.catalogue import resolve_corpus
from emolet.corpora.clips import Clips, decode_audio, label_clips
from emolet.corpora.splits import make_split
from emolet.training.cell import train_cell
from emolet.training.features import write_features

RATE = 8000
PITCHES = {"low": 110, "middle": 190, "high": 330}
COLUMNS = ["p_high", "p_low", "p_middle"]
HISS = np.random.default_rng(0).normal(0, 0.05, 2 * RATE).astype(np.float32)
TINY = {
    "frontend": {"bands": 12, "orders": 3, "hop_ms": 20},
    "model": {"channels": 8, "width": 16},
    "training": {"epochs": 4, "batch_size": 8, "crop_seconds": 0.3, "learning_rate": 0.01},
}


def buzz(pitch, seconds, random, rate=RATE):
    time = np.arange(round(seconds * rate)) / rate
    phase = pitch * random.uniform(0.93, 1.07) * (time + 0.002 * np.sin(20 * time))
    return (0.5 * (phase % 1 - 0.5) + 0.01 * random.standard_normal(len(time))).astype(np.float32)


def utterance(style, seed, pitch=120):
    """About 2.5 s of synthetic speech at `RATE`, which the speech detector accepts."""
    random = np.random.default_rng(seed)
    return np.concatenate([demo.speak(demo.STYLES[style], pitch, 1, random) for _ in range(3)]).astype(
        np.float32
    )


def write_corpus(folder, speakers=5, takes=4, seed=0, labels=tuple(PITCHES)):
    random, rows = np.random.default_rng(seed), ["file,label,speaker"]
    folder.mkdir(parents=True, exist_ok=True)
    for speaker, label, take in np.ndindex(speakers, len(PITCHES), takes):
        name, pitch = labels[label], list(PITCHES.values())[label]
        file = f"{speaker}-{label}-{take}.wav"
        soundfile.write(folder / file, buzz(pitch, random.uniform(0.25, 0.6), random), RATE)
        rows.append(f"{file},{name},s{speaker}")
    (folder / "labels.csv").write_text("\n".join(rows))
    return folder / "labels.csv"


def clips_of(table, folder, **settings):
    return build_clips(resolve_corpus("small", CorpusSettings(manifest=table, **settings)), None, folder)


def build_clips(corpus, downloaded, folder):
    decode_audio(corpus, downloaded, folder)
    label_clips(corpus, downloaded, folder, folder)
    return Clips(folder, folder)


def tiny_system(name, recipe="default", **changes):
    parts = {part: TINY.get(part, {}) | changes.get(part, {}) for part in {*TINY, *changes}}
    return Study.parse(parts | {"recipe": recipe}).system(name)


def train(system, clips, folder, split=None, report=lambda message: None, device="cpu", generated=None):
    features = None
    if system.cached:
        features = folder / "features.parquet"
        write_features(system.cached, clips, features, system.training.degradation)
    split = make_split(clips.manifest, "speaker", 3, 0) if split is None else split
    train_cell(system, 0, clips, split, features, generated, torch.device(device), folder, {}, report)
    return folder


def leave_at(monkeypatch, module, call):
    monkeypatch.setattr(module, "asked_to_leave", iter([False] * call + [True] + [False] * 999).__next__)


def assert_same_weights(*folders):
    torch.testing.assert_close(
        *(load_file(folder / "model.safetensors") for folder in folders), atol=0, rtol=0
    )
