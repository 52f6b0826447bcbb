"""Predictions of a trained model on waves and files."""

import warnings
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch

from emolet.config.corpus import Channel, parse_channel
from emolet.corpora.audio import bandwidth, prepare, probe_audio, read_audio
from emolet.corpora.audio.decoding import one_channel
from emolet.corpora.audio.preprocessing import is_silent
from emolet.corpora.audio.telephone import PASSBAND
from emolet.errors import InputError
from emolet.inference.model_file import ModelCard, read_model
from emolet.inference.windows import spans
from emolet.models.classifier import Classifier
from emolet.training.device import select_device

if TYPE_CHECKING:
    import pandas as pd

_VALUES_PER_READ = 1 << 24
_MOST_CHANNELS = 64
_RATES = (1_000, 768_000)
# Two bandwidths are unlike if one is under this share of the other. Above 8 kHz, all count as wide.
_LIKE_BANDWIDTH = 0.7
_WIDE_BAND = 8000
_WINDOWS_FOR_BANDWIDTH = 32


class BandwidthWarning(UserWarning):
    """The audio is much narrower or wider than what the model was trained on."""


class Prediction(NamedTuple):
    """One window, in seconds. A silent one has no label, and NaN for its probabilities."""

    start: float
    end: float
    predicted: str | None
    probabilities: np.ndarray


class Predictor:
    """A trained system. `labels` are its classes, and `card` holds its settings and provenance."""

    def __init__(self, classifier: Classifier, card: ModelCard, device: torch.device) -> None:
        self.classifier, self.card, self.device = classifier.to(device), card, device
        self.labels = list(card.labels)

    def predict(
        self,
        wave: Any,
        rate: int,
        *,
        channel: Channel | str | None = None,
        window: float | None = None,
        step: float | None = None,
    ) -> "pd.DataFrame":
        """One row a window, with `start`, `end`, `predicted` and `p_<class>`; up to 30 s are one window.

        `wave` is an array or tensor of `[samples]`, or of samples and channels in either order.
        """
        if not _RATES[0] <= rate <= _RATES[1]:
            raise InputError(f"rate must be from {_RATES[0]:,} to {_RATES[1]:,} Hz, not {rate}")
        mono = _mono(wave, channel)
        return self._table(
            self._windows(lambda first, last: mono[first:last], len(mono), rate, window, step, "the wave")
        )

    def predict_file(
        self,
        path: str | Path,
        *,
        channel: Channel | str | None = None,
        window: float | None = None,
        step: float | None = None,
    ) -> "pd.DataFrame":
        """The same for a file, which is read piece by piece, so that its length does not matter."""
        return self._table(self.file_windows(Path(path), _channel(channel), window, step))

    def file_windows(
        self, path: Path, channel: Channel | None, window: float | None, step: float | None
    ) -> list[Prediction]:
        info = probe_audio(path)
        piece, piece_first, piece_last = np.empty(0, np.float32), 0, 0

        def read(first: int, last: int) -> np.ndarray:
            nonlocal piece, piece_first, piece_last
            if last > piece_last:
                piece_first = first
                piece_last = min(info.frames, max(last, first + _VALUES_PER_READ // info.channels))
                piece, _ = read_audio(path, channel, piece_first / info.rate, piece_last / info.rate)
            return piece[first - piece_first : last - piece_first]

        return self._windows(read, info.frames, info.rate, window, step, str(path))

    def _windows(
        self,
        read: Callable[[int, int], np.ndarray],
        samples: int,
        rate: int,
        window: float | None,
        step: float | None,
        name: str,
    ) -> list[Prediction]:
        predictions: list[Prediction] = []
        bandwidths: list[float] = []
        for first, last in spans(samples, rate, window, step):
            wave = read(first, last)
            label, probabilities = None, np.full(len(self.labels), np.nan, np.float32)
            # Normalising would turn silence into loud dither, and that into a confident emotion.
            if not is_silent(wave):
                probabilities = self._probabilities(prepare(wave, rate, self.card.preprocessing))
                label = self.labels[probabilities.argmax()]
                if len(bandwidths) < _WINDOWS_FOR_BANDWIDTH:
                    bandwidths.append(bandwidth(wave, rate))
            predictions.append(Prediction(first / rate, last / rate, label, probabilities))
        if not bandwidths:
            raise InputError(f"{name} is silent")
        self._compare_bandwidth(median(bandwidths), name)
        return predictions

    @torch.inference_mode()
    def _probabilities(self, prepared: np.ndarray) -> np.ndarray:
        with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            logits = self.classifier(torch.from_numpy(prepared)[None].to(self.device))[0]
        return (logits / self.card.temperature).softmax(0).cpu().numpy()

    def _compare_bandwidth(self, found: float, name: str) -> None:
        trained, preprocessing = self.card.bandwidth, self.card.preprocessing
        heard = PASSBAND[1] if preprocessing.telephone else preprocessing.sample_rate / 2
        narrower = found < _LIKE_BANDWIDTH * min(trained, heard, _WIDE_BAND)
        if narrower or trained < _LIKE_BANDWIDTH * min(found, _WIDE_BAND):
            warnings.warn(
                f"{name} has a bandwidth of {found:,.0f} Hz, and the model's training audio had "
                f"{trained:,.0f} Hz; expect worse predictions than its scores say",
                BandwidthWarning,
                stacklevel=4,
            )

    def _table(self, predictions: list[Prediction]) -> "pd.DataFrame":
        import pandas as pd  # The command line does without it.

        rows = [(*prediction[:3], *prediction.probabilities) for prediction in predictions]
        return pd.DataFrame(rows, columns=self.columns)

    @property
    def columns(self) -> list[str]:
        return ["start", "end", "predicted", *(f"p_{label}" for label in self.labels)]


def load(
    path: str | Path, device: str = "cpu", *, frontend: str | None = None, encoder: str | Path | None = None
) -> Predictor:
    """Open a model file, which runs no code. `device` is `cpu`, `cuda` or `auto`.

    A model with a front-end of the user's own needs its import path as `frontend`, which is then imported.
    `encoder` is a folder or a name on the hub, for a model whose pretrained encoder has moved.
    """
    return Predictor(*read_model(Path(path), frontend, encoder), select_device(device))


def _channel(given: Channel | str | None) -> Channel | None:
    return None if given is None else parse_channel(given)


def _mono(wave: Any, channel: Channel | str | None) -> np.ndarray:
    samples = np.asarray(wave.detach().cpu() if isinstance(wave, torch.Tensor) else wave)
    if samples.dtype.kind not in "fiu" or samples.ndim not in (1, 2) or not samples.size:
        raise InputError(
            f"a wave must be numbers in one or two dimensions, not {samples.dtype} of {list(samples.shape)}"
        )
    if samples.ndim == 2 and min(samples.shape) > _MOST_CHANNELS:
        raise InputError(f"a wave of shape {list(samples.shape)} is no recording; predict one at a time")
    if not np.isfinite(samples).all():
        raise InputError("the wave holds samples that are not finite numbers")
    frames = samples.reshape(len(samples), -1).astype(np.float32, copy=False)
    if samples.dtype.kind != "f":
        # The level matters only for telling silence, which in integers is a few steps.
        frames = frames / np.float32(2**15)
    return one_channel(
        frames.T if frames.shape[0] < frames.shape[1] else frames, _channel(channel), "the wave"
    )
