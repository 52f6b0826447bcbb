"""A model as one ONNX graph, front-end included, for a wave of any length."""

import json
import logging
import warnings
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from emolet.atomic import atomic_path
from emolet.corpora.audio.preprocessing import SILENCE
from emolet.errors import InputError
from emolet.frontends.array import ArrayFrontend
from emolet.inference.model_file import ModelCard
from emolet.models.classifier import Classifier

TOLERANCE = 1e-3
_TRIAL_SECONDS = (0.01, 0.73, 7.1)


class _Graph(nn.Module):
    """Takes over the steps of `prepare` that a graph can: removing the offset and normalising the peak."""

    def __init__(self, classifier: Classifier, temperature: float) -> None:
        super().__init__()
        self.classifier, self.temperature = classifier, temperature

    def forward(self, wave: Tensor) -> Tensor:
        wave = wave - wave.mean()
        return (self.classifier(wave / wave.abs().max().clamp(min=SILENCE)) / self.temperature).softmax(1)


def export_onnx(classifier: Classifier, card: ModelCard, path: Path) -> float:
    """Write a graph from `wave[1, samples]` to `probabilities[1, classes]`, and return its largest error.

    Nothing is written unless onnxruntime agrees with PyTorch on waves of several lengths.
    """
    if any(isinstance(part, ArrayFrontend) for part in classifier.modules()):
        raise InputError(
            "this model cannot be exported: it sums up each clip in an array (descriptors, openSMILE or a "
            "pretrained encoder), with code that no ONNX graph holds; use `emolet predict` or `emolet.load`"
        )
    if not all(find_spec(name) for name in ("onnx", "onnxruntime", "onnxscript")):
        raise InputError("exporting needs more packages: pip install onnx onnxruntime onnxscript")
    import onnxruntime
    from onnxscript import optimizer

    graph, rate = _Graph(classifier, card.temperature).eval(), card.preprocessing.sample_rate
    waves = [_trial_wave(round(seconds * rate), rate) for seconds in _TRIAL_SECONDS]
    with torch.no_grad():
        # This also makes the front-end's plan, which the graph then holds as constants.
        expected = [graph(wave).numpy() for wave in waves]
        program = _traced(graph, waves[-1])
    optimizer.fold_constants(program.model, onnx_shape_inference=True)
    optimizer.remove_unused_nodes(program.model)
    for node in program.model.graph:
        node.metadata_props.clear()  # Stack traces, with the paths of this machine.
    description = {"labels": card.labels, **card.preprocessing.model_dump()}
    program.model.metadata_props.update({key: json.dumps(value) for key, value in description.items()})
    with atomic_path(path) as partial:
        program.save(partial, external_data=False)
        session = onnxruntime.InferenceSession(partial, providers=["CPUExecutionProvider"])
        found = [session.run(None, {"wave": wave.numpy()})[0] for wave in waves]
        error = float(np.abs(np.array(found) - np.array(expected)).max())
        if not error <= TOLERANCE:
            raise InputError(f"{path} was not written: onnxruntime differs from the model by {error:.1e}")
    return error


def _traced(graph: _Graph, wave: Tensor) -> "torch.onnx.ONNXProgram":
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                graph,
                (wave,),
                input_names=["wave"],
                output_names=["probabilities"],
                dynamic_shapes=({1: torch.export.Dim.DYNAMIC},),
                dynamo=True,
                # The full optimiser takes adding 1e-12 for adding nothing, which turns silence into NaN.
                optimize=False,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        reason = str(error.__cause__ or error).strip().partition("\n")[0]
        raise InputError(f"PyTorch cannot export this model for waves of any length: {reason}") from None
    assert program is not None
    return program


def _trial_wave(samples: int, rate: int) -> Tensor:
    """A gliding buzz in noise, which reaches every band, and then digital silence."""
    time = torch.arange(samples) / rate
    buzz = (120 * time + 10 * (3 * time).sin()) % 1 - 0.5
    noise = torch.randn(samples, generator=torch.Generator().manual_seed(0))
    sound = buzz * (5 * time).cos() + 0.02 * noise
    return (sound - sound[time < 6].mean()).where(time < 6, 0)[None]
