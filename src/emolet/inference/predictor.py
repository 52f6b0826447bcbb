"""Predictions of a trained model on waveforms and files."""

import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from itertools import chain, groupby
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch

from emolet.audio.bandwidth import PASSBAND, bandwidth
from emolet.audio.preprocessing import is_silent, prepare_clip
from emolet.config.cluster import KERNEL_CACHES
from emolet.config.corpus import Channel
from emolet.device import select_device
from emolet.errors import InputError
from emolet.frontends.base import Frontend
from emolet.frontends.features.pretrained import PretrainedEncoder
from emolet.inference.adaptation import WaitingClips
from emolet.inference.recordings import Cutter, Window
from emolet.inference.span_tables import names_channels, read_spans, span_recordings
from emolet.inference.windows import Cutting, check_confidence, parse_channels
from emolet.models.classifier import Classifier, Inputs
from emolet.parallel import in_parallel
from emolet.store.model_file import ModelCard, read_model

if TYPE_CHECKING:
    import pandas as pd

# Two bandwidths are unlike if one is under this share of the other. Above 8 kHz, all count as wide.
_LIKE_BANDWIDTH = 0.7
_WIDE_BAND = 8000
_BANDWIDTH_WINDOWS = 32


class BandwidthWarning(UserWarning):
    """The audio is much narrower or wider than what the model was trained on."""


class Prediction(NamedTuple):
    """One window or stretch, in seconds. One without speech has no label, and NaN for its probabilities."""

    start: float
    end: float
    predicted: str | None
    probabilities: np.ndarray
    channel: Channel = 0


class Outcome(NamedTuple):
    """What became of one recording, in order of time. With an `error`, it has no predictions."""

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
    """One window of a recording, or why it has no more. None stands for a recording without any."""

    recording: _Recording
    window: Window | InputError | None


class _Heard(NamedTuple):
    """A task on its way. It has `inputs` from when it is encoded until it is classified."""

    recording: _Recording
    prediction: Prediction | InputError | None
    inputs: Inputs | None = None
    bandwidth: float | None = None
    seconds: float = 0  # Of the prepared waveform.


class Predictor:
    """A trained system. `labels` are its classes, and `card` holds its settings and provenance."""

    def __init__(self, classifier: Classifier, card: ModelCard, device: torch.device) -> None:
        self.classifier, self.card, self.device = classifier.to(device), card, device
        self.labels = list(card.labels)
        frontends = [part for part in classifier.modules() if isinstance(part, Frontend)]
        self._parallel = device.type == "cpu" and all(frontend.reentrant for frontend in frontends)
        self._encoder = next((part for part in frontends if isinstance(part, PretrainedEncoder)), None)

    def predict(
        self,
        wave: Any,
        rate: int,
        *,
        channel: Channel | str | None = None,
        window: float | None = None,
        step: float | None = None,
        timeline: bool = False,
        min_confidence: float = 0,
        adapt: bool = False,
    ) -> pd.DataFrame:
        """Predict a waveform: one row if it lasts up to 30 s, and else one for each stretch of speech.

        Args:
            wave: an array or tensor of `[samples]`, or of samples and channels in either order.
            rate: its sample rate in Hz.
            channel: `left`, `right`, `mix` or a number from 0; `each` gives all, with a column `channel`.
            window: gives a row for each window of so many seconds instead.
            step: the seconds from one window's start to the next.
            timeline: gives stretches of speech for a waveform of any length.
            min_confidence: `predicted` is missing where no class has this probability.
            adapt: adapts to one speaker a channel, on all that they say. Only a probe can.

        Returns:
            The columns `start` and `end` in seconds, `predicted`, and `p_<class>` for each class.

        Example:
            >>> model.predict(stereo, 8000, channel="each", timeline=True, min_confidence=0.6)
        """
        cutter = self.cutter(Cutting(window, step, timeline), channel)
        outcomes = self.outcomes([("the waveform", cutter.wave(wave, rate))], min_confidence, adapt)
        return self.table(_checked(outcomes), cutter.channel == "each").drop(columns="file")

    def predict_file(
        self,
        path: str | Path,
        *,
        channel: Channel | str | None = None,
        window: float | None = None,
        step: float | None = None,
        timeline: bool = False,
        min_confidence: float = 0,
        adapt: bool = False,
    ) -> pd.DataFrame:
        """As `predict` for a file, which is read piece by piece, so that its length does not matter."""
        table = self.predict_files(
            [path],
            channel=channel,
            window=window,
            step=step,
            timeline=timeline,
            min_confidence=min_confidence,
            adapt=adapt,
        )
        return table.drop(columns="file")

    def predict_files(
        self,
        paths: Iterable[str | Path],
        *,
        channel: Channel | str | None = None,
        window: float | None = None,
        step: float | None = None,
        timeline: bool = False,
        min_confidence: float = 0,
        adapt: bool = False,
    ) -> pd.DataFrame:
        """As `predict_file`, with a column `file`. With `adapt`, all files have the same speakers."""
        cutter = self.cutter(Cutting(window, step, timeline), channel)
        paths = [paths] if isinstance(paths, str | Path) else paths
        recordings = ((str(path), cutter.file(Path(path))) for path in paths)
        return self.table(
            _checked(self.outcomes(recordings, min_confidence, adapt)), cutter.channel == "each"
        )

    def predict_spans(
        self,
        table: str | Path,
        *,
        channel: Channel | str | None = None,
        min_confidence: float = 0,
        adapt: bool = False,
        **reading: Any,
    ) -> pd.DataFrame:
        """As `predict` for each row of a CSV or XLSX table of files and spans, with a column `file`.

        `reading` takes a corpus's keys `columns`, `sheet` and `encoding`.
        """
        cutter, rows = self.cutter(Cutting(), channel), read_spans(Path(table), **reading)
        outcomes = self.outcomes(span_recordings(Path(table), rows, cutter), min_confidence, adapt)
        return self.table(_checked(outcomes), cutter.channel == "each" or names_channels(rows))

    def cutter(self, cutting: Cutting, channel: Channel | str | None = None) -> Cutter:
        """What cuts recordings into the windows that `outcomes` takes."""
        speech_rate = self.card.preprocessing.sample_rate if self.card.needs_speech else None
        return Cutter(cutting, None if channel is None else parse_channels(channel), speech_rate)

    def outcomes(
        self,
        recordings: Iterable[tuple[str, Iterator[Window]]],
        min_confidence: float = 0,
        adapt: bool = False,
    ) -> Iterator[Outcome]:
        """One for each named recording, in order. The windows of all share the processor's threads."""
        check_confidence(min_confidence)
        run = in_parallel if self._parallel else map
        heard: Iterator[_Heard]
        if adapt:
            self.check_adaptation()
            adapted = self._adapted(run(self._encode, _tasks(recordings)))
            heard = (self._classify(one, min_confidence) for one in adapted)
        else:
            heard = run(lambda task: self._classify(self._encode(task), min_confidence), _tasks(recordings))
        for recording, windows in groupby(heard, lambda one: one.recording):
            yield self._outcome(recording, windows)

    def check_adaptation(self) -> None:
        """Raises an `InputError` if this model cannot adapt to a speaker."""
        self.classifier.adaptation()

    @property
    def columns(self) -> list[str]:
        return ["start", "end", "predicted", *(f"p_{label}" for label in self.labels)]

    def table(self, outcomes: Iterable[Outcome], channels: bool) -> pd.DataFrame:
        """All their predictions, after the columns `file` and, with `channels`, `channel`."""
        import pandas as pd  # The command line does without it.

        rows = [
            (outcome.name, one.channel, one.start, one.end, one.predicted, *one.probabilities)
            for outcome in outcomes
            for one in outcome.predictions
        ]
        table = pd.DataFrame(rows, columns=["file", "channel", *self.columns])
        return table if channels else table.drop(columns="channel")

    def _outcome(self, recording: _Recording, heard: Iterator[_Heard]) -> Outcome:
        name, predictions = recording.name, []
        for one in heard:
            if isinstance(one.prediction, InputError):
                return Outcome(name, [], error=one.prediction)
            if one.prediction:
                predictions.append(one.prediction)
            # Collected here and in order, so that the number of threads does not change which ones count.
            if one.bandwidth is not None and recording.needs_bandwidth():
                recording.bandwidths.append(one.bandwidth)
        predictions.sort(key=lambda prediction: prediction.start)
        if not recording.bandwidths:
            return Outcome(name, predictions)
        return Outcome(name, predictions, self._bandwidth_warning(median(recording.bandwidths), name))

    def _encode(self, task: _Task) -> _Heard:
        """Prepare a window, and run the pretrained encoder if the model has one."""
        recording, window = task
        if not isinstance(window, Window):
            return _Heard(recording, window)
        wave, rate, first, channel, stretch = window
        unknown = np.full(len(self.labels), np.nan, np.float32)
        unlabelled = Prediction(first / rate, (first + len(wave)) / rate, None, unknown, channel)
        steps = self.card.preprocessing
        heard = (wave, rate) if stretch is None else (stretch, steps.sample_rate)
        # Normalising would turn silence into loud dither, and that into a confident emotion.
        prepared = None if is_silent(wave) else prepare_clip(*heard, steps)
        if prepared is None or (prepared.lacks_speech and self.card.needs_speech):
            return _Heard(recording, unlabelled if stretch is None else None)
        try:
            with self._evaluating():
                inputs = Inputs(torch.from_numpy(prepared.wave)[None].to(self.device))
                if self._encoder:
                    kept = inputs.wave if self.card.system.reads_waveforms else None
                    inputs = Inputs(kept, cached=self._encoder(inputs.wave))
        except InputError as error:
            return _Heard(recording, error)
        found = bandwidth(wave, rate) if recording.needs_bandwidth() else None
        prepared_rate = self.card.preprocessing.sample_rate
        return _Heard(recording, unlabelled, inputs, found, len(prepared.wave) / prepared_rate)

    def _adapted(self, encoded: Iterator[_Heard]) -> Iterator[_Heard]:
        """The same tasks once all are encoded, with the inputs centred on their channel's speaker."""
        with WaitingClips(self.classifier.adaptation(), self.device) as clips:
            waiting = []
            for one in encoded:
                place = None
                if one.inputs and isinstance(one.prediction, Prediction):
                    with self._evaluating():
                        maps = self.classifier.maps(one.inputs)
                        place = clips.add(one.prediction.channel, maps, one.seconds)
                waiting.append((one._replace(inputs=None), place))
            for one, place in waiting:
                yield one._replace(inputs=Inputs(cached=clips.take(*place))) if place else one

    def _classify(self, heard: _Heard, min_confidence: float) -> _Heard:
        recording, prediction, inputs, found, _ = heard
        if inputs is None or not isinstance(prediction, Prediction):
            return heard
        try:
            with self._evaluating():
                logits = self.classifier.logits(inputs)[0]
                probabilities = (logits / self.card.temperature).softmax(0).cpu().numpy()
        except InputError as error:
            return _Heard(recording, error)
        if not np.isfinite(probabilities).all():
            problem = f"the model gives no finite numbers for {recording.name}; its file may be damaged"
            return _Heard(recording, InputError(problem))
        label = self.labels[probabilities.argmax()] if probabilities.max() >= min_confidence else None
        return _Heard(
            recording, prediction._replace(predicted=label, probabilities=probabilities), None, found
        )

    @contextmanager
    def _evaluating(self) -> Iterator[None]:
        # The flags belong to the whole process, so the threads of a CPU leave them alone.
        on_gpu = self.device.type == "cuda"
        precise = torch.backends.cudnn.flags(enabled=True, allow_tf32=False) if on_gpu else nullcontext()
        with torch.inference_mode(), precise:
            yield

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


def load(
    path: str | Path,
    device: str = "cpu",
    *,
    allow: str | Iterable[str] = (),
    frontend: str | None = None,
    encoder: str | Path | None = None,
) -> Predictor:
    """Open a model file, which runs no code, or the ready model `"starter"`.

    `device` is `cpu`, `cuda` or `auto`.

    A front-end or model of the user's own is imported only if `allow` names its import path, or both paths.
    `frontend` does the same for one path.
    `encoder` is a folder or a name on the hub, for a model whose pretrained encoder has moved.

    Example:
        table = emolet.load("results/models/emodb/lfst.safetensors").predict_file("call.wav")
    """
    for name, capacity in KERNEL_CACHES.items():
        os.environ.setdefault(name, capacity)
    allowed = [*([allow] if isinstance(allow, str) else allow), *([frontend] if frontend else [])]
    return Predictor(*read_model(Path(path), allowed, encoder), select_device(device))


def _tasks(recordings: Iterable[tuple[str, Iterator[Window]]]) -> Iterator[_Task]:
    for name, windows in recordings:
        recording = _Recording(name)
        try:
            for window in chain([next(windows, None)], windows):
                yield _Task(recording, window)
        except InputError as error:
            yield _Task(recording, error)


def _checked(outcomes: Iterable[Outcome]) -> list[Outcome]:
    """For the methods that return a table: errors are raised, and the first warning is issued."""
    checked = []
    for outcome in outcomes:
        if outcome.error:
            raise outcome.error
        checked.append(outcome)
    if warning := next((outcome.warning for outcome in checked if outcome.warning), None):
        warnings.warn(warning, BandwidthWarning, skip_file_prefixes=(str(Path(__file__).parent),))
    return checked
