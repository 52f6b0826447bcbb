"""A model as one ONNX graph, with its speech detector and front-end, for a waveform of any length."""

import json
import logging
import os
import warnings
from copy import deepcopy
from functools import reduce
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn

from emolet.atomic import atomic_path
from emolet.audio.preprocessing import SILENCE, SPEECH_LEVEL, prepare_clip
from emolet.audio.speech import SpeechIsolator, without_digital_silence
from emolet.corpora.builtin import demo
from emolet.errors import InputError
from emolet.frontends.array import ArrayFrontend
from emolet.models.classifier import Classifier
from emolet.store.model_file import ModelCard

if TYPE_CHECKING:
    import onnx

TOLERANCE = 1e-3
_TRIAL_SECONDS = (0.01, 0.73, 7.1)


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
        shape = values.shape[0], 1, 1, self.size
        node = torch.onnx.ops.symbolic(
            "LSTM", (values, *self.weights), {"hidden_size": self.size}, dtype=values.dtype, shape=shape
        )
        return node[:, 0], None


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
            self.isolator.detector = detector = deepcopy(self.isolator.detector)
            detector.lstm = _LSTMNode(detector.lstm)  # type: ignore[assignment]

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

    def forward(self, prepared: Tensor, blank: Tensor) -> Tensor:
        return (self.classifier(prepared) / self.temperature).softmax(1) + blank


def export_onnx(classifier: Classifier, card: ModelCard, path: Path) -> float:
    """Write a graph from `wave[1, samples]` to `probabilities[1, classes]`, and return its largest error.

    Nothing is written unless onnxruntime agrees with PyTorch on waveforms of several lengths.
    """
    if any(isinstance(part, ArrayFrontend) for part in classifier.modules()):
        raise InputError(
            "this model cannot be exported: it sums up each clip in an array (descriptors, openSMILE or a "
            "pretrained encoder), with code that no ONNX graph holds; use `emolet predict` or `emolet.load`"
        )
    if not all(find_spec(name) for name in ("onnx", "onnxruntime", "onnxscript")):
        raise InputError('exporting needs the extra `onnx`: pip install ".[onnx]" in the checkout')
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Or onnxruntime reports to its makers.
    import onnx
    import onnxruntime

    classification, rate = _Classification(classifier, card.temperature), card.preprocessing.sample_rate
    waveforms = [_trial_wave(round(seconds * rate), rate) for seconds in _TRIAL_SECONDS]
    # This also makes the front-end's plan, which the graph then holds as constants.
    expected = np.array([_expected(classification, card, wave) for wave in waveforms])
    # A graph for each step, since none can be traced on a length that depends on the audio.
    example = torch.from_numpy(waveforms[-1])[None]
    steps = [
        _traced(_Stripping(card), {"wave": example}, ["stripped"]),
        _traced(_Preparation(card), {"stripped": example}, ["prepared", "blank"]),
        _traced(classification, {"prepared": example, "blank": torch.zeros(1)}, ["probabilities"]),
    ]
    model = reduce(
        lambda a, b: onnx.compose.merge_models(a, b, [(one.name, one.name) for one in a.graph.output]), steps
    )
    description = {"labels": card.labels, **card.preprocessing.model_dump()}
    onnx.helper.set_model_props(model, {key: json.dumps(value) for key, value in description.items()})
    with atomic_path(path) as partial:
        partial.write_bytes(model.SerializeToString())
        session = onnxruntime.InferenceSession(partial, providers=["CPUExecutionProvider"])
        found = np.array([session.run(None, {"wave": wave[None]})[0] for wave in waveforms])
        error = float(np.abs(np.nan_to_num(found, nan=-1) - np.nan_to_num(expected, nan=-1)).max())
        if not error <= TOLERANCE:
            raise InputError(f"{path} was not written: onnxruntime differs from the model by {error:.1e}")
    return error


@torch.no_grad()
def _expected(classification: _Classification, card: ModelCard, wave: np.ndarray) -> np.ndarray:
    steps = card.preprocessing.model_copy(update={"trim_silence": False, "telephone": False})
    prepared = prepare_clip(wave, steps.sample_rate, steps)
    blank = torch.tensor([np.nan if prepared.lacks_speech and card.needs_speech else 0.0])
    return classification(torch.from_numpy(prepared.wave)[None], blank).numpy()


@torch.no_grad()
def _traced(module: nn.Module, inputs: dict[str, Tensor], outputs: list[str]) -> onnx.ModelProto:
    """The first input is a waveform of any length."""
    from onnxscript import optimizer

    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                module.eval(),
                tuple(inputs.values()),
                input_names=list(inputs),
                output_names=outputs,
                dynamic_shapes=({1: torch.export.Dim.DYNAMIC}, *[None] * (len(inputs) - 1)),
                dynamo=True,
                # The full optimiser takes adding 1e-12 for adding nothing, which turns silence into NaN.
                optimize=False,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        reason = str(error.__cause__ or error).strip().partition("\n")[0]
        raise InputError(f"PyTorch cannot export this model for waveforms of any length: {reason}") from None
    assert program is not None
    optimizer.fold_constants(program.model, onnx_shape_inference=True)
    optimizer.remove_unused_nodes(program.model)
    graph = program.model.graph
    # Names must not clash when graphs are joined.
    for value in [*graph.initializers.values(), *(value for node in graph for value in node.outputs)]:
        if value.name not in outputs:
            value.name = f"{outputs[0]}/{value.name}"
    for node in graph:
        node.name = f"{outputs[0]}/{node.name}"
        node.metadata_props.clear()  # Stack traces, with the paths of this machine.
    return program.model_proto


def _trial_wave(samples: int, rate: int) -> np.ndarray:
    """Synthetic speech with a pause, in noise that reaches every band, and then digital silence."""
    random, time = np.random.default_rng(0), np.arange(samples) / rate
    words = np.concatenate([demo.speak(style, 120, 1, random) for style in demo.STYLES.values()])
    speech = np.interp(time * demo.RATE % len(words), np.arange(len(words)), words) * (np.abs(time - 3) > 0.5)
    return ((speech + 0.003 * random.standard_normal(samples)) * (time < 6)).astype(np.float32)
