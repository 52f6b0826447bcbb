"""Score a finished model on labelled recordings."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from emolet.cli import check
from emolet.cli.options import add_allow
from emolet.errors import InputError
from emolet.startup import without_collection

_FILES = ("scores", "classes", "confusion", "speakers", "calibration", "coverage", "predictions")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a model file, or starter for the ready model")
    check.add_arguments(parser)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FOLDER", help="also write the tables and every prediction there"
    )
    parser.add_argument("--adapt", action="store_true", help="adapt to each speaker, on their clips")
    parser.add_argument("--device", choices=["cpu", "cuda", "auto"], default="cpu", help="default: cpu")
    add_allow(parser)
    parser.add_argument("--encoder", metavar="FOLDER", help="where the model's pretrained encoder is now")


def run(arguments: argparse.Namespace) -> int:
    """Print the tables, and the warnings last, where they are seen."""
    settings, root = check.open_source(arguments)
    if folder := arguments.output:
        _prepare(folder, arguments.source)
    with without_collection():
        from emolet.inference.assessment import assess
        from emolet.inference.predictor import load
        from emolet.report.assessment_tables import assessment_tables, prediction_rows
        from emolet.report.table import write_csv

    model = arguments.model
    predictor = load(model, arguments.device, allow=arguments.allow, encoder=arguments.encoder)
    clips, notes, warnings = assess(predictor, model, settings, root, arguments.all, arguments.adapt)
    name = f"{model.stem} (adapted)" if arguments.adapt else model.stem
    tables = assessment_tables(clips, f"{name} on {arguments.source.resolve().name}")
    # Without speakers that table says nothing, but its file must replace one of an earlier call.
    shown = [table for table in tables if table.name != "speakers" or (clips["speaker"] != "").any()]
    print(*(table.render("txt") for table in shown), *notes, sep="\n", flush=True)
    for warning in warnings:
        print(f"warning: {warning}", file=sys.stderr)
    if folder:
        # Whoever reads the file has not seen the console.
        said = [*tables[0].notes, *(f"Warning: {warning}." for warning in warnings)]
        for table in [replace(tables[0], notes=said), *tables[1:]]:
            table.write(folder)
        write_csv(prediction_rows(clips), folder / "predictions.csv")
    return 0


def _prepare(folder: Path, source: Path) -> None:
    """Before the long work."""
    if source.resolve() in [(folder / f"{name}.csv").resolve() for name in _FILES]:
        raise InputError(f"--output would overwrite {source}; choose another folder")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"--output needs a folder, and {folder} cannot be one: {error.strerror}") from None
