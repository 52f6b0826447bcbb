"""Predictions of a trained model on waveforms and files."""

import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import chain, groupby, islice
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch

from emolet.audio.bandwidth import PASSBAND, bandwidth
from emolet.audio.preprocessing import is_silent, prepare_clip
from emolet.config.corpus import Channel, parse_channel
from emolet.device import select_device
from emolet.errors import InputError
from emolet.frontends.base import Frontend
from emolet.inference.recordings import Window, file_windows, wave_windows
from emolet.models.classifier import Classifier
from emolet.store.model_file import ModelCard, read_model

if TYPE_CHECKING:
    import pandas as pd

# Two bandwidths are unlike if one is under this share of the other. Above 8 kHz, all count as wide.
_LIKE_BANDWIDTH = 0.7
_WIDE_BAND = 8000
_BANDWIDTH_WINDOWS = 32
# Each thread holds Python's lock for part of its time, which bounds the gain.
_MOST_THREADS = 4


class BandwidthWarning(UserWarning):
    """The audio is much narrower or wider than what the model was trained on."""


class Prediction(NamedTuple):
    """One window, in seconds. One without speech has no label, and NaN for its probabilities."""

    start: float
    end: float
    predicted: str | None
    probabilities: np.ndarray


class Outcome(NamedTuple):
    """What became of one recording. With an `error`, it has no predictions."""

    name: str
    predictions: list[Prediction]
    warning: str | None = None
    error: InputError | None = None


@dataclass(eq=False)
class _Recording:
    """`bandwidths` are those of its first labelled windows. Noise tells nothing of the speech's channel."""

    name: str
    bandwidths: list[float] = field(default_factory=list)

    def needs_bandwidth(self) -> bool:
        return len(self.bandwidths) < _BANDWIDTH_WINDOWS


class _Task(NamedTuple):
    """One window of a recording, or else why it has no more."""

    recording: _Recording
    window: Window | InputError


class _Heard(NamedTuple):
    recording: _Recording
    prediction: Prediction | InputError
    silent: bool = False
    bandwidth: float | None = None


class Predictor:
    """A trained system. `labels` are its classes, and `card` holds its settings and provenance."""

    def __init__(self, classifier: Classifier, card: ModelCard, device: torch.device) -> None:
        self.classifier, self.card, self.device = classifier.to(device), card, device
        self.labels = list(card.labels)
        frontends = (part for part in classifier.modules() if isinstance(part, Frontend))
        self._parallel = device.type == "cpu" and all(frontend.reentrant for frontend in frontends)

    def predict(
        self,
        wave: Any,
        rate: int,
        *,
        channel: Channel | str | None = None,
        window: float | None = None,
        step: float | None = None,
    ) -> pd.DataFrame:
        """One row a window, with `start`, `end`, `predicted` and `p_<class>`; up to 30 s are one window.

        `wave` is an array or tensor of `[samples]`, or of samples and channels in either order.
        """
        return self._table("the waveform", wave_windows(wave, rate, _channel(channel), window, step))

    def predict_file(
        self,
        path: str | Path,
        *,
        channel: Channel | str | None = None,
        window: float | None = None,
        step: float | None = None,
    ) -> pd.DataFrame:
        """The same for a file, which is read piece by piece, so that its length does not matter."""
        return self._table(str(path), file_windows(Path(path), _channel(channel), window, step))

    def outcomes(self, recordings: Iterable[tuple[str, Iterator[Window]]]) -> Iterator[Outcome]:
        """One for each named recording, in order. The windows of all share the processor's threads."""
        heard = (in_parallel if self._parallel else map)(self._hear, _tasks(recordings))
        for recording, windows in groupby(heard, lambda one: one.recording):
            yield self._outcome(recording, windows)

    def _outcome(self, recording: _Recording, heard: Iterator[_Heard]) -> Outcome:
        name, predictions, silent = recording.name, [], True
        for one in heard:
            if isinstance(one.prediction, InputError):
                return Outcome(name, [], error=one.prediction)
            predictions.append(one.prediction)
            silent &= one.silent
            # Collected here and in order, so that the number of threads does not change which ones count.
            if one.bandwidth is not None and recording.needs_bandwidth():
                recording.bandwidths.append(one.bandwidth)
        if silent:
            return Outcome(name, [], error=InputError(f"{name} is silent"))
        if not recording.bandwidths:
            return Outcome(name, predictions)
        return Outcome(name, predictions, self._bandwidth_warning(median(recording.bandwidths), name))

    def _hear(self, task: _Task) -> _Heard:
        if isinstance(task.window, InputError):
            return _Heard(task.recording, task.window)
        wave, rate, first = task.window
        span = first / rate, (first + len(wave)) / rate
        unlabelled = Prediction(*span, None, np.full(len(self.labels), np.nan, np.float32))
        # Normalising would turn silence into loud dither, and that into a confident emotion.
        if is_silent(wave):
            return _Heard(task.recording, unlabelled, silent=True)
        prepared = prepare_clip(wave, rate, self.card.preprocessing)
        if prepared.lacks_speech and self.card.needs_speech:
            return _Heard(task.recording, unlabelled)
        try:
            probabilities = self._probabilities(prepared.wave)
        except InputError as error:
            return _Heard(task.recording, error)
        if not np.isfinite(probabilities).all():
            problem = f"the model gives no finite numbers for {task.recording.name}; its file may be damaged"
            return _Heard(task.recording, InputError(problem))
        prediction = Prediction(*span, self.labels[probabilities.argmax()], probabilities)
        found = bandwidth(wave, rate) if task.recording.needs_bandwidth() else None
        return _Heard(task.recording, prediction, bandwidth=found)

    @torch.inference_mode()
    def _probabilities(self, prepared: np.ndarray) -> np.ndarray:
        # The flags belong to the whole process, so the threads of a CPU leave them alone.
        on_gpu = self.device.type == "cuda"
        with torch.backends.cudnn.flags(enabled=True, allow_tf32=False) if on_gpu else nullcontext():
            logits = self.classifier(torch.from_numpy(prepared)[None].to(self.device))[0]
        return (logits / self.card.temperature).softmax(0).cpu().numpy()

    def _bandwidth_warning(self, found: float, name: str) -> str | None:
        trained, preprocessing = self.card.bandwidth, self.card.preprocessing
        heard = PASSBAND[1] if preprocessing.telephone else preprocessing.sample_rate / 2
        narrower = found < _LIKE_BANDWIDTH * min(trained, heard, _WIDE_BAND)
        if narrower or trained < _LIKE_BANDWIDTH * min(found, _WIDE_BAND):
            return (
                f"{name} has a bandwidth of {found:,.0f} Hz, and the model's training audio had "
                f"{trained:,.0f} Hz; expect worse predictions than its scores say"
            )
        return None

    def _table(self, name: str, windows: Iterator[Window]) -> pd.DataFrame:
        import pandas as pd  # The command line does without it.

        (outcome,) = self.outcomes([(name, windows)])
        if outcome.error:
            raise outcome.error
        if outcome.warning:
            warnings.warn(outcome.warning, BandwidthWarning, stacklevel=3)
        rows = [(*prediction[:3], *prediction.probabilities) for prediction in outcome.predictions]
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

    Example:
        table = emolet.load("results/models/emodb/lfst.safetensors").predict_file("call.wav")
    """
    return Predictor(*read_model(Path(path), frontend, encoder), select_device(device))


def _tasks(recordings: Iterable[tuple[str, Iterator[Window]]]) -> Iterator[_Task]:
    for name, windows in recordings:
        recording = _Recording(name)
        try:
            for window in windows:
                yield _Task(recording, window)
        except InputError as error:
            yield _Task(recording, error)


def _channel(given: Channel | str | None) -> Channel | None:
    return None if given is None else parse_channel(given)


def in_parallel[Item, Result](work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """As `map`, on as many threads as torch may use. It takes only a few items ahead.

    On a CPU this is faster than splitting each operation among threads.
    """
    allowed, items = torch.get_num_threads(), iter(items)
    first = list(islice(items, min(allowed, _MOST_THREADS)))
    if len(first) < 2:
        yield from map(work, chain(first, items))
        return
    pool = ThreadPoolExecutor(len(first), initializer=torch.set_num_threads, initargs=(1,))
    running: deque[Future[Result]] = deque()
    try:
        for item in chain(first, items):
            running.append(pool.submit(work, item))
            if len(running) > 2 * len(first):
                yield running.popleft().result()
        yield from (future.result() for future in running)
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(allowed)  # The pool's setting would pass to every later thread.
