"""Predict the emotion of recordings, as CSV on standard output."""

import argparse
import csv
import math
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from emolet.cli.options import add_allow, add_channel, add_encoder, pair
from emolet.errors import InputError
from emolet.inference.windows import LONGEST_WHOLE_SECONDS, Cutting, check_confidence
from emolet.report.escapes import without_formula
from emolet.startup import finish_imports, without_collection

if TYPE_CHECKING:
    from emolet.corpora.recording import Recording
    from emolet.inference.predictor import Outcome
    from emolet.inference.recordings import Cutter, Window

_TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".xlsb", ".ods", ".numbers")
_PICTURES = (".png", ".pdf", ".svg")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a model file, or starter for the ready model")
    parser.add_argument(
        "audio", nargs="+", help="audio files, folders to search for them, or tables of spans (CSV or XLSX)"
    )
    add_channel(parser, each=True)
    parser.add_argument(
        "--timeline",
        action="store_true",
        help=f"give a row for each stretch of speech (default: in files of over {LONGEST_WHOLE_SECONDS:g} s)",
    )
    parser.add_argument(
        "--window", type=float, metavar="SECONDS", help="give a row for each window of this length instead"
    )
    parser.add_argument(
        "--step", type=float, metavar="SECONDS", help="between windows (default: their length)"
    )
    parser.add_argument(
        "--min-confidence",
        type=float,
        default=0.0,
        metavar="P",
        help="leave `predicted` empty where no class has this probability",
    )
    parser.add_argument(
        "--adapt",
        action="store_true",
        help="adapt to one speaker a channel, over all the given audio; rows come when all of it is heard",
    )
    parser.add_argument(
        "--figure", type=Path, metavar="FILE", help=f"also draw the rows, as {', '.join(_PICTURES)}"
    )
    parser.add_argument("--device", choices=["cpu", "cuda", "auto"], default="cpu", help="default: cpu")
    add_allow(parser)
    add_encoder(parser)
    tables = parser.add_argument_group("tables of spans")
    tables.add_argument(
        "--column",
        type=pair,
        action="append",
        default=[],
        metavar="ROLE=HEADER",
        help="name the column for a role (file, start, end, duration, channel); ROLE= ignores it",
    )
    tables.add_argument("--sheet", help="the workbook's sheet, if several hold tables")
    tables.add_argument("--encoding", default="utf-8", help="of a CSV or TSV file, such as cp1252")


def run(arguments: argparse.Namespace) -> int:
    cutting, figure = Cutting(arguments.window, arguments.step, arguments.timeline), arguments.figure
    check_confidence(arguments.min_confidence)
    if figure and figure.suffix.lower() not in _PICTURES:
        raise InputError(f"the figure's name must end in {', '.join(_PICTURES)}, and {figure} does not")
    with without_collection():
        if arguments.device != "cpu" or arguments.allow:
            finish_imports()
        from emolet.encoders.networks import load_network
        from emolet.inference.predictor import load
        from emolet.inference.span_tables import names_channels, read_spans

    tables = {
        name: read_spans(Path(name), dict(arguments.column), arguments.sheet, arguments.encoding)
        for name in arguments.audio
        if Path(name).suffix.lower() in _TABLES and not _is_folder(name)
    }
    predictor = load(arguments.model, arguments.device, allow=arguments.allow, encoder=arguments.encoder)
    if arguments.adapt:
        predictor.check_adaptation()
    elif predictor.card.system.adapted:
        _warn("this model's study scored it adapted, and it adapts only with --adapt")
    if predictor.card.provenance.get("synthetic"):
        _warn("this model was trained on synthetic speech, and knows no real emotion")
    if cutting.timeline and not predictor.card.needs_speech:
        _warn("this model also labels sounds that are not speech, so its timeline is of windows")
    channels = arguments.channel == "each" or any(map(names_channels, tables.values()))
    recordings = _recordings(arguments.audio, tables, predictor.cutter(cutting, arguments.channel))
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["file", *(["channel"] if channels else []), *predictor.columns])
    failed, warned, drawn = False, set(), []
    for outcome in predictor.outcomes(recordings, arguments.min_confidence, arguments.adapt):
        if outcome.error:
            failed = True
            print(f"error: {outcome.error}", file=sys.stderr)
        elif not outcome.predictions:
            _warn(f"no speech was found in {outcome.name}")
        elif outcome.warning and outcome.name not in warned:  # A table has many spans of one file.
            warned.add(outcome.name)
            _warn(outcome.warning)
        writer.writerows(_rows(outcome, channels))
        sys.stdout.flush()
        if figure:
            drawn.append(outcome)
    load_network.cache_clear()  # Drawing, and unloading PyTorch, need memory of their own.
    if figure:
        from emolet.report.figures.timeline import draw_timeline

        draw_timeline(predictor.table(drawn, channels), figure)
    return 1 if failed else 0


def _warn(text: str) -> None:
    print(f"warning: {text}", file=sys.stderr)


def _rows(outcome: Outcome, channels: bool) -> Iterator[list[object]]:
    for one in outcome.predictions:
        yield [
            without_formula(outcome.name),
            *([one.channel] if channels else []),
            f"{one.start:.3f}",
            f"{one.end:.3f}",
            without_formula(one.predicted or ""),
            *("" if math.isnan(share) else f"{share:.6f}" for share in one.probabilities),
        ]


def _recordings(
    names: list[str], tables: dict[str, list[Recording]], cutter: Cutter
) -> Iterator[tuple[str, Iterator[Window]]]:
    from emolet.inference.span_tables import span_recordings

    for name in names:
        if name in tables:
            yield from span_recordings(Path(name), tables[name], cutter)
        else:
            yield from ((file, _windows(file, cutter)) for file in _files(name))


def _windows(name: str, cutter: Cutter) -> Iterator[Window]:
    if _is_folder(name):
        raise InputError(f"{name} {'holds no audio files' if os.access(name, os.R_OK) else 'cannot be read'}")
    yield from cutter.file(Path(name))


def _files(name: str) -> list[str]:
    """A file as it was typed, or those within a folder; a folder without any stands for itself."""
    from emolet.corpora.files import possible_recordings

    within, hidden = possible_recordings(Path(name)) if _is_folder(name) else ([], [])
    for entry in hidden:
        _warn(f"{entry} is hidden, and is left out unless you name it")
    return [str(file) for file in within] or [name]


def _is_folder(name: str) -> bool:
    try:
        return Path(name).is_dir()
    except OSError:  # such as a name that is too long, which reading it will report
        return False
