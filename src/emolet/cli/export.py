"""Write a model as ONNX, front-end included, for audio of any length."""

import argparse
from importlib.util import find_spec
from pathlib import Path

from emolet.cli.options import add_allow, add_encoder
from emolet.errors import InputError
from emolet.startup import without_collection


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a model file, or starter for the ready model")
    parser.add_argument(
        "-o", "--output", type=Path, help="default: the model's name with .onnx, in this folder"
    )
    parser.add_argument(
        "--timeline",
        action="store_true",
        help="write a graph that finds the stretches of speech in a recording, and classifies each",
    )
    add_allow(parser)
    add_encoder(parser)


def run(arguments: argparse.Namespace) -> int:
    if not all(find_spec(name) for name in ("onnx", "onnxruntime", "onnxscript")):
        raise InputError('exporting needs the extra `onnx`: pip install ".[onnx]" in the checkout')
    with without_collection():
        from emolet.inference.onnx_export import export_onnx
        from emolet.store.model_file import read_model

    output = arguments.output or Path(f"{arguments.model.stem}.onnx")
    if output.suffix.lower() != ".onnx":
        raise InputError(f"the output's name must end in .onnx, and {output} does not")
    classifier, card = read_model(arguments.model, arguments.allow, arguments.encoder)
    error = export_onnx(classifier, card, output, arguments.timeline)
    preprocessing = card.preprocessing
    print(f"Wrote {output}. In onnxruntime its probabilities are within {error:.0e} of the model's.")
    print(f"Input: wave, float32 [1, samples], mono at {preprocessing.sample_rate} Hz")
    if preprocessing.trim_silence:
        print("  The graph does not trim silence as this model's training did.")
    if preprocessing.telephone:
        print("  The graph does not simulate a telephone as this model's training did.")
    rows = "stretches" if arguments.timeline else 1
    if arguments.timeline:
        print("Output: times [stretches, 2], the start and end of each stretch of speech in seconds")
    print(f"Output: probabilities [{rows}, {len(card.labels)}], of {', '.join(card.labels)}")
    if card.needs_speech and not arguments.timeline:
        print("  They are NaN if the waveform holds no speech.")
    return 0
