"""A model as one ONNX graph, with its speech detector and front-end, for a waveform of any length."""

import json
import os
from copy import deepcopy
from pathlib import Path

import numpy as np
import torch
from onnx import GraphProto
from torch import Tensor, nn

from emolet.atomic import atomic_path
from emolet.audio.preprocessing import SILENCE, SPEECH_LEVEL, prepare_clip
from emolet.audio.speech import SpeechIsolator, without_digital_silence
from emolet.audio.speech_detector import Detector
from emolet.corpora.builtin import demo
from emolet.encoders.networks import Whisper
from emolet.errors import InputError
from emolet.frontends.array import ArrayFrontend
from emolet.frontends.base import Maps
from emolet.frontends.features.distilled import DistilledEncoder
from emolet.frontends.features.pretrained import PretrainedEncoder
from emolet.inference.onnx_graphs import as_model, chained, for_each, traced
from emolet.inference.onnx_whisper import whisper_graph
from emolet.inference.stretches import StretchFinder, find_stretches, without_residue
from emolet.models.classifier import Classifier, Inputs
from emolet.store.model_file import ModelCard

TOLERANCE = 1e-3
_TRIAL_SECONDS = (0.01, 0.73, 7.1)
# The format holds 2 GB in one file.
_MOST_WEIGHTS = 500_000_000


class _LSTMNode(nn.Module):
    """ONNX's own operator. PyTorch would trace an LSTM step by step, and so fix its length."""

    def __init__(self, lstm: nn.LSTM) -> None:
        super().__init__()
        self.size = lstm.hidden_size
        # The gates come in another order there.
        inputs, states, *biases = (weight.unflatten(0, (4, -1))[[0, 3, 1, 2]] for weight in lstm.parameters())
        self.weights = nn.ParameterList(
            one.flatten(0, 1)[None] for one in (inputs, states, torch.cat(biases))
        )

    def forward(self, values: Tensor) -> tuple[Tensor, None]:
        shape = values.shape[0], 1, values.shape[1], self.size
        node = torch.onnx.ops.symbolic(
            "LSTM", (values, *self.weights), {"hidden_size": self.size}, dtype=values.dtype, shape=shape
        )
        return node[:, 0], None


def _traceable(detector: Detector) -> Detector:
    detector = deepcopy(detector)
    detector.lstm = _LSTMNode(detector.lstm)  # type: ignore[assignment]
    return detector


class _Stripping(nn.Module):
    def __init__(self, card: ModelCard) -> None:
        super().__init__()
        self.settings = card.preprocessing

    def forward(self, wave: Tensor) -> Tensor:
        if not self.settings.speech:
            return wave.clone()
        return without_digital_silence(wave[0], self.settings.sample_rate)[None]


class _Preparation(nn.Module):
    """The steps of `prepare` that follow resampling. `blank` is NaN if the clip gets no label, and else 0."""

    def __init__(self, card: ModelCard) -> None:
        super().__init__()
        settings, self.needs_speech = card.preprocessing, card.needs_speech
        self.speech, self.isolator = settings.speech, None
        if settings.speech or settings.usual_pause:
            self.isolator = SpeechIsolator(settings.sample_rate, settings.usual_pause)
            self.isolator.detector = _traceable(self.isolator.detector)

    def forward(self, wave: Tensor) -> tuple[Tensor, Tensor]:
        wave, blank = wave[0] - wave.mean(), torch.zeros(1)
        if self.isolator:
            wave, kept, found = self.isolator(wave)
            wave = wave[kept]
            torch._check(wave.shape[0] > 0)
            wave = wave - wave.mean()
            blank = blank.where(found, torch.nan) if self.needs_speech else blank
        scale = wave.square().mean().sqrt() / SPEECH_LEVEL if self.speech else wave.abs().max()
        return (wave / scale.clamp(min=SILENCE))[None], blank


class _Classification(nn.Module):
    def __init__(self, classifier: Classifier, temperature: float) -> None:
        super().__init__()
        self.classifier, self.temperature = classifier, temperature

    def forward(self, prepared: Tensor, blank: Tensor, arrays: Tensor | None = None) -> Tensor:
        cached = None if arrays is None else Maps(arrays, torch.full((1,), arrays.shape[-1]))
        return (self.classifier.logits(Inputs(prepared, cached=cached)) / self.temperature).softmax(1) + blank


class _Timeline(StretchFinder):
    def __init__(self, rate: int) -> None:
        super().__init__(rate)
        self.rate, self.detector = rate, _traceable(self.detector)

    def bounds(self, wave: Tensor) -> Tensor:
        return self.blocks(wave.shape[1])

    def block_scores(self, block: Tensor) -> Tensor:
        return self.scores(block[0])

    def spans(self, scores: Tensor, wave: Tensor) -> tuple[Tensor, Tensor]:
        """Of each stretch, its speech in seconds and what the model hears in samples."""
        bounds = (self.stretches(scores, wave.shape[1]) * self.hop).clamp(max=wave.shape[1])
        return bounds[:, :2].double() / self.rate, bounds[:, 2:].clone()

    def rows(self, seconds: Tensor, heard: Tensor) -> tuple[Tensor, Tensor]:
        found = (~heard[:, 0, 0].isnan()).nonzero()[:, 0]
        return seconds[found], heard[found][:, 0]


def export_onnx(classifier: Classifier, card: ModelCard, path: Path, timeline: bool = False) -> float:
    """Write a graph from `wave[1, samples]` to `probabilities[1, classes]`, and return its largest error.

    With `timeline`, it gives `times[stretches, 2]` in seconds and `probabilities[stretches, classes]`.
    Nothing is written unless onnxruntime agrees with PyTorch on waveforms of several lengths.
    """
    encoder = _encoder(classifier)
    if timeline and not card.needs_speech:
        raise InputError(
            "this model also labels sounds that are not speech, so its timeline is of windows; "
            "export it without --timeline, and give the graph one window at a time"
        )
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Or onnxruntime reports to its makers.
    import onnxruntime

    classification, rate = _Classification(classifier, card.temperature), card.preprocessing.sample_rate
    waveforms = [_trial_wave(round(seconds * rate), rate) for seconds in _TRIAL_SECONDS]
    # This also makes the front-end's plan, which the graph then holds as constants.
    expect = _expected_timeline if timeline else _expected
    expected = [expect(classification, card, wave) for wave in waveforms]
    example = torch.from_numpy(waveforms[-1])[None]
    if timeline:
        clip = _clip_graph(classification, encoder, card, example, "stretch", "stretch_probabilities")
        graph = _timeline_graph(clip, card, example)
    else:
        graph = _clip_graph(classification, encoder, card, example, "wave", "probabilities")
    description = {"labels": card.labels, **card.preprocessing.model_dump()}
    model = as_model(graph, {key: json.dumps(value) for key, value in description.items()})
    with atomic_path(path) as partial:
        partial.write_bytes(model.SerializeToString())
        session = onnxruntime.InferenceSession(partial, providers=["CPUExecutionProvider"])
        found = [np.hstack(session.run(None, {"wave": wave[None]})) for wave in waveforms]
        error = max(map(_difference, found, expected, strict=True))
        if not error <= TOLERANCE:
            raise InputError(f"{path} was not written: onnxruntime differs from the model by {error:.1e}")
    return error


def _encoder(classifier: Classifier) -> PretrainedEncoder | None:
    """The model's Whisper, if it has one. Of other front-ends for arrays, only `distilled` is traced."""
    encoder = None
    for part in classifier.modules():
        network = part.network(torch.device("cpu")) if isinstance(part, PretrainedEncoder) else None
        if isinstance(part, PretrainedEncoder) and isinstance(network, Whisper):
            if sum(weight.numel() for weight in network.parameters()) > _MOST_WEIGHTS:
                raise InputError(f"{part.encoder} cannot be exported: an ONNX file holds at most 2 GB")
            encoder = part
        elif isinstance(part, ArrayFrontend) and not isinstance(part, DistilledEncoder):
            raise InputError(
                "this model cannot be exported: it sums up each clip in an array (descriptors, openSMILE or "
                "an encoder other than Whisper), with code that no ONNX graph holds; "
                "use `emolet predict` or `emolet.load`"
            )
    return encoder


def _clip_graph(
    classification: _Classification,
    encoder: PretrainedEncoder | None,
    card: ModelCard,
    example: Tensor,
    wave: str,
    output: str,
) -> GraphProto:
    steps = [
        traced(_Stripping(card), {wave: example}, ["stripped"], **{wave: 1}),
        traced(_Preparation(card), {"stripped": example}, ["prepared", "blank"], stripped=1),
    ]
    inputs = {"prepared": example, "blank": torch.zeros(1)}
    if encoder:
        steps.append(whisper_graph(encoder))
        inputs["arrays"] = torch.zeros(1, 1, encoder.bands, encoder.segments)
    return chained(*steps, traced(classification, inputs, [output], prepared=1))


def _timeline_graph(clip: GraphProto, card: ModelCard, example: Tensor) -> GraphProto:
    """The steps of `find_stretches`, and then the graph of a clip on each stretch."""
    timeline = _Timeline(card.preprocessing.sample_rate)
    scoring = traced(timeline.block_scores, {"block": example}, ["block_scores"], block=1)
    clip = chained(traced(without_residue, {"part": example}, ["stretch"], part=1), clip)
    long = example.repeat(1, 12)
    scores = torch.zeros(len(timeline.bounds(long)), *timeline.score_shape)
    rows = {"seconds": torch.zeros(3, 2).double(), "heard": torch.zeros(3, 1, len(card.labels))}
    return chained(
        traced(timeline.bounds, {"wave": long}, ["blocks"], wave=1),
        for_each("blocks", "wave", scoring, "scores"),
        traced(timeline.spans, {"scores": scores, "wave": long}, ["seconds", "stretches"], scores=0, wave=1),
        for_each("stretches", "wave", clip, "heard"),
        traced(timeline.rows, rows, ["times", "probabilities"], seconds=0, heard=0),
    )


@torch.no_grad()
def _expected(classification: _Classification, card: ModelCard, wave: np.ndarray) -> np.ndarray:
    steps = card.preprocessing.model_copy(update={"trim_silence": False, "telephone": False})
    prepared = prepare_clip(wave, steps.sample_rate, steps)
    blank = torch.tensor([np.nan if prepared.lacks_speech and card.needs_speech else 0.0])
    return classification(torch.from_numpy(prepared.wave)[None], blank).numpy()


def _expected_timeline(classification: _Classification, card: ModelCard, wave: np.ndarray) -> np.ndarray:
    rate = card.preprocessing.sample_rate
    rows = [
        [start, end, *_expected(classification, card, stretch)[0]]
        for start, end, stretch in find_stretches(lambda first, last: wave[first:last], len(wave), rate)
    ]
    return np.array([row for row in rows if not np.isnan(row[-1])]).reshape(-1, 2 + len(card.labels))


def _difference(found: np.ndarray, expected: np.ndarray) -> float:
    if found.shape != expected.shape:
        return np.inf
    return float(np.abs(np.nan_to_num(found, nan=-1) - np.nan_to_num(expected, nan=-1)).max(initial=0))


def _trial_wave(samples: int, rate: int) -> np.ndarray:
    """Synthetic speech with a pause, in noise that reaches every band, and then digital silence."""
    random, time = np.random.default_rng(0), np.arange(samples) / rate
    words = np.concatenate([demo.speak(style, 120, 1, random) for style in demo.STYLES.values()])
    speech = np.interp(time * demo.RATE % len(words), np.arange(len(words)), words) * (np.abs(time - 3) > 0.5)
    return ((speech + 0.003 * random.standard_normal(samples)) * (time < 6)).astype(np.float32)
