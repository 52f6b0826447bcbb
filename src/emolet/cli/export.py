"""Write a model as ONNX, front-end included, for audio of any length."""

import argparse
from pathlib import Path

from emolet.cli.options import add_frontend
from emolet.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a model file, or starter for the ready model")
    parser.add_argument(
        "-o", "--output", type=Path, help="default: the model's name with .onnx, in this folder"
    )
    add_frontend(parser)


def run(arguments: argparse.Namespace) -> int:
    from emolet.inference.onnx_export import export_onnx
    from emolet.store.model_file import read_model

    output = arguments.output or Path(f"{arguments.model.stem}.onnx")
    if output.suffix.lower() != ".onnx":
        raise InputError(f"the output's name must end in .onnx, and {output} does not")
    classifier, card = read_model(arguments.model, arguments.frontend)
    error = export_onnx(classifier, card, output)
    preprocessing = card.preprocessing
    print(f"Wrote {output}. In onnxruntime its probabilities are within {error:.0e} of the model's.")
    print(f"Input: waveform, float32 [1, samples], mono at {preprocessing.sample_rate} Hz")
    if preprocessing.trim_silence:
        print("  The graph does not trim silence as this model's training did.")
    if preprocessing.telephone:
        print("  The graph does not simulate a telephone as this model's training did.")
    print(f"Output: probabilities [1, {len(card.labels)}], of {', '.join(card.labels)}")
    if card.needs_speech:
        print("  They are NaN if the waveform holds no speech.")
    return 0
