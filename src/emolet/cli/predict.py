"""Predict the emotion of recordings, as CSV on standard output."""

import argparse
import csv
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from emolet.cli.options import add_channel, add_frontend
from emolet.errors import InputError
from emolet.inference.windows import DEFAULT_WINDOW_SECONDS, LONGEST_WHOLE_SECONDS, check_windows
from emolet.report.escapes import without_formula

if TYPE_CHECKING:
    from emolet.inference.recordings import Window


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a model file")
    parser.add_argument("audio", nargs="+", help="audio files, or folders to search for them")
    add_channel(parser)
    parser.add_argument(
        "--window",
        type=float,
        metavar="SECONDS",
        help=f"give a row for each window of this length (default: one row for a file of up to "
        f"{LONGEST_WHOLE_SECONDS:g} s, and windows of {DEFAULT_WINDOW_SECONDS:g} s for a longer one)",
    )
    parser.add_argument(
        "--step", type=float, metavar="SECONDS", help="between windows (default: their length)"
    )
    parser.add_argument("--device", choices=["cpu", "cuda", "auto"], default="cpu", help="default: cpu")
    add_frontend(parser)
    parser.add_argument("--encoder", metavar="FOLDER", help="where the model's pretrained encoder is now")


def run(arguments: argparse.Namespace) -> int:
    check_windows(arguments.window, arguments.step)
    from emolet.inference.predictor import load

    predictor = load(
        arguments.model, arguments.device, frontend=arguments.frontend, encoder=arguments.encoder
    )
    if predictor.card.provenance.get("synthetic"):
        print(
            "warning: this model was trained on synthetic speech, and knows no real emotion", file=sys.stderr
        )
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["file", *predictor.columns])
    failures = 0
    recordings = ((name, _windows(name, arguments)) for name in _files(arguments.audio))
    for name, predictions, warning, error in predictor.outcomes(recordings):
        if error:
            failures += 1
            print(f"error: {error}", file=sys.stderr)
        if warning:
            print(f"warning: {warning}", file=sys.stderr)
        for start, end, label, probabilities in predictions:
            shares = [f"{share:.6f}" if label else "" for share in probabilities]
            writer.writerow(
                [without_formula(name), f"{start:.3f}", f"{end:.3f}", without_formula(label or ""), *shares]
            )
        sys.stdout.flush()
    return 1 if failures else 0


def _windows(name: str, arguments: argparse.Namespace) -> Iterator[Window]:
    from emolet.inference.recordings import file_windows

    if _is_folder(name):
        raise InputError(f"{name} {'holds no audio files' if os.access(name, os.R_OK) else 'cannot be read'}")
    yield from file_windows(Path(name), arguments.channel, arguments.window, arguments.step)


def _files(names: list[str]) -> Iterator[str]:
    """Files as they were typed, and those within each folder; a folder without any stands for itself."""
    from emolet.corpora.files import possible_recordings

    for name in names:
        within, hidden = possible_recordings(Path(name)) if _is_folder(name) else ([], [])
        for entry in hidden:
            print(f"warning: {entry} is hidden, and is left out unless you name it", file=sys.stderr)
        yield from [str(file) for file in within] or [name]


def _is_folder(name: str) -> bool:
    try:
        return Path(name).is_dir()
    except OSError:  # such as a name that is too long, which reading it will report
        return False
