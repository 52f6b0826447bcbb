"""Rules of thumb for what a job takes, from the size of its corpus and the settings of its system.

They follow the CPU figures of docs/performance.md, and a GPU that is about a third as fast as an H100.
A retry makes up for what they miss.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import PurePath
from typing import NamedTuple

from emolet.config.builtin.distilled import DistilledSettings
from emolet.config.builtin.references import PretrainedSettings
from emolet.config.kinds import FrontendSettings
from emolet.config.pretraining import PretrainingSettings
from emolet.config.system import System
from emolet.config.training import Degradation
from emolet.encoders.source import local_folder, read_config, read_sizes
from emolet.errors import InputError

START_SECONDS = 30
_BASE_MEGABYTES = 2500
_CUDA_MEGABYTES = 2000
_GPU_SPEEDUP = 120
# What any step takes on a GPU, as Python launches it or as a CUDA graph.
_GPU_STEP_SECONDS = 0.03
_REPLAYED_STEP_SECONDS = 0.008
_GAN_STEP_SECONDS = 0.2
_DECODING_SECONDS = 0.02  # For a clip, and again for each second of audio.
# STEE on 2,400 values a second with 24 channels, for a second of audio.
_MODEL_SECONDS = 0.004
_ARRAY_SECONDS = 0.002  # A model on arrays, for a clip.
_BAND_SECONDS = 0.00025  # A band of a learned front-end, for a second of audio at 16 kHz.
_VIEW_SECONDS = 0.003  # Degrading a second of audio.
_WEIGHT_SECONDS = 2e-9  # A weight of an encoder, for a second of audio.
# Pretraining maps its files, and reads from disk what does not fit.
_MOST_MAPPED_MEGABYTES = 16_000
_ACTIVATIONS_KEPT = 30
_MEASURE_PASSES = 16
# A weight in float32, and as much again for its file and for the activations of 30 s.
_BYTES_PER_ENCODER_WEIGHT = 8
# Short clips are looped up to the length of a corpus's long ones, which is about this many times the mean.
_LONG_CLIP = 1.5
BYTES_PER_SAMPLE = 4
# Layers and their width, by the words in a name on the hub. The first that fits counts.
_ENCODERS_BY_NAME = {
    "2b|xxlarge": (48, 1920),
    "1b|xlarge": (48, 1280),
    "large": (32, 1280),
    "medium|300m": (24, 1024),
    "whisper.base": (6, 512),
    "small|base": (12, 768),
    "tiny": (4, 384),
}


@dataclass(frozen=True)
class Size:
    clips: int
    seconds: float  # Of all clips together.
    sample_rate: int

    @property
    def megabytes(self) -> float:
        """Of the decoded audio."""
        return self.seconds * self.sample_rate * BYTES_PER_SAMPLE / 1e6


class Usage(NamedTuple):
    seconds: float
    megabytes: float

    def with_start(self, on_gpu: bool) -> Usage:
        base = _BASE_MEGABYTES + on_gpu * _CUDA_MEGABYTES
        return Usage(START_SECONDS + self.seconds, base + self.megabytes)


def decoding(size: Size) -> Usage:
    return Usage(_DECODING_SECONDS * (size.clips + size.seconds), size.clips / 100)


def caching(frontend: FrontendSettings, degradation: Degradation | None, size: Size) -> Usage:
    seconds = size.seconds * _frontend_seconds(frontend, size) + size.clips / 50
    return Usage(seconds * _views(degradation), 1000 + _encoder_megabytes(frontend))


def generating(system: System, size: Size, on_gpu: bool) -> Usage:
    step = _GPU_STEP_SECONDS if on_gpu else _GAN_STEP_SECONDS
    cache = _input_megabytes(system, size)
    return Usage(system.gan.steps * step + size.clips / 50, cache + min(10 * cache, 4000))


def cutting(settings: PretrainingSettings, seconds: float) -> Usage:
    """Here and below, `seconds` are those of all pieces."""
    return Usage(seconds * _VIEW_SECONDS * _views(settings.loop().degradation), 1000)


def teaching(settings: PretrainingSettings, seconds: float, on_gpu: bool) -> Usage:
    weights = encoder_size(settings.teacher.encoder, settings.teacher.revision).weights
    work = seconds * _WEIGHT_SECONDS * weights / (_GPU_SPEEDUP if on_gpu else 1)
    return Usage(work, 4000 + 1e-6 * _BYTES_PER_ENCODER_WEIGHT * weights)


def pretraining(settings: PretrainingSettings, seconds: float, on_gpu: bool) -> Usage:
    training, weights = settings.loop(), 7 * settings.blocks * settings.width**2
    batch = training.batch_size * (training.crop_seconds or 0)
    step = batch * (_frontend_seconds(settings.frontend, Size(1, 1, 16_000)) + 3 * _WEIGHT_SECONDS * weights)
    files = 2e-6 * seconds * (16_000 * _views(training.degradation) + 25 * settings.teacher.components)
    work = training.epochs * settings.steps_per_epoch * step / (_GPU_SPEEDUP if on_gpu else 1)
    return Usage(work, 20 * batch + min(files, _MOST_MAPPED_MEGABYTES))


def measuring(system: System, size: Size, folds: int) -> Usage:
    a_pass = _pass_seconds(system, size, size.seconds / size.clips, True) / folds
    megabytes = 2000 + _input_megabytes(system, size) + _encoder_megabytes(system.cached)
    return Usage(60 + _MEASURE_PASSES * a_pass, megabytes)


def training(system: System, size: Size, on_gpu: bool) -> Usage:
    settings = system.training
    looped = settings.repeat_short_clips and settings.crop_seconds is not None
    length = size.seconds / size.clips * (_LONG_CLIP if looped else 1)
    length = min(length, settings.crop_seconds or length)
    epoch = _pass_seconds(system, size, length, system.reads_waveforms)
    if on_gpu:
        replayed = looped and settings.cuda_graphs
        step = _REPLAYED_STEP_SECONDS if replayed else _GPU_STEP_SECONDS
        epoch = epoch / _GPU_SPEEDUP + size.clips / settings.batch_size * step
        return Usage(settings.epochs * epoch, _input_megabytes(system, size))
    values = settings.batch_size * length * _values_per_second(system.frontend) * _channels(system)
    return Usage(settings.epochs * epoch, _input_megabytes(system, size) + 4e-6 * _ACTIVATIONS_KEPT * values)


def _pass_seconds(system: System, size: Size, length: float, from_waveforms: bool) -> float:
    """On a CPU, forward and backward over `length` seconds of each clip."""
    frontend = length * _frontend_seconds(system.frontend, size) if from_waveforms else 0
    if system.frontend.gives == "array":
        return size.clips * (frontend + _ARRAY_SECONDS)
    scale = _values_per_second(system.frontend) / 2400 * (_channels(system) / 24) ** 1.3
    return size.clips * (frontend + length * _MODEL_SECONDS * scale)


def _frontend_seconds(frontend: FrontendSettings, size: Size) -> float:
    # A front-end without bands, such as a pretrained encoder, counts as a large bank.
    return _BAND_SECONDS * getattr(frontend, "bands", 400) * size.sample_rate / 16_000


def _values_per_second(frontend: FrontendSettings) -> float:
    return getattr(frontend, "bands", 48) * 1000 / getattr(frontend, "hop_ms", 20)


def _channels(system: System) -> int:
    channels = getattr(system.model, "channels", None)
    return channels if isinstance(channels, int) else 24


def _input_megabytes(system: System, size: Size) -> float:
    """Mapped files count too: a job that cannot keep them in memory reads them again in every epoch."""
    cache = _cache_megabytes(system.cached, size) if system.cached else 0
    return cache * _views(system.training.degradation) + system.reads_waveforms * size.megabytes


def _views(degradation: Degradation | None) -> int:
    return 1 + (degradation.views if degradation else 0)


def _cache_megabytes(frontend: FrontendSettings, size: Size) -> float:
    if frontend.gives == "maps":
        return 4e-6 * 2 * _values_per_second(frontend) * size.seconds
    if isinstance(frontend, DistilledSettings) and (card := frontend.card):
        return 4e-6 * 6 * card.width * card.blocks * (1 - frontend.skipped_share) * size.clips
    if not isinstance(frontend, PretrainedSettings):
        return 4e-6 * 8000 * size.clips
    encoder = encoder_size(frontend.encoder, frontend.revision)
    units = encoder.width + (encoder.inner_width if frontend.feed_forward else 0)
    return 4e-6 * 2 * units * min(frontend.encoder_layers, frontend.last_layer or encoder.depth) * size.clips


def _encoder_megabytes(frontend: FrontendSettings | None) -> float:
    """Caching and measuring load a pretrained encoder. A cell reads only the cache."""
    if not isinstance(frontend, PretrainedSettings):
        return 0
    return 1e-6 * _BYTES_PER_ENCODER_WEIGHT * encoder_size(frontend.encoder, frontend.revision).weights


@dataclass(frozen=True)
class EncoderSize:
    depth: int
    width: int
    inner_width: int
    is_conformer: bool = False

    @property
    def weights(self) -> int:
        """Of attention and the feed-forward block. A conformer's layer has about as many again."""
        layer = 4 * self.width**2 + 2 * self.width * self.inner_width
        return self.depth * layer * (2 if self.is_conformer else 1)


@cache
def encoder_size(name: str, revision: str | None) -> EncoderSize:
    """From its config if that is on disk, and else from its name. An unknown one counts as large."""
    with suppress(InputError):  # The job will name what is wrong with it.
        if folder := local_folder(name, revision):
            is_conformer = read_config(folder)["model_type"] in ("wav2vec2-conformer", "wav2vec2-bert")
            return EncoderSize(*read_sizes(folder), is_conformer)
    words = PurePath(name).name.lower().replace("_", "-")
    fitting = (size for word, size in _ENCODERS_BY_NAME.items() if re.search(rf"\b({word})\b", words))
    depth, width = next(fitting, _ENCODERS_BY_NAME["large"])
    return EncoderSize(depth, width, 4 * width)
