"""Options that several commands share."""

import argparse
from collections.abc import Callable
from functools import partial

from emolet.config.corpus import parse_channel
from emolet.inference.windows import parse_channels


def add_channel(parser: argparse.ArgumentParser, each: bool = False) -> None:
    parser.add_argument(
        "--channel",
        type=partial(_channel, parse_channels if each else parse_channel),
        help=f"left, right, mix{', each' if each else ''} or a number from 0; needed where channels differ",
    )


def add_allow(parser: argparse.ArgumentParser, aliases: tuple[str, ...] = ("--frontend",)) -> None:
    parser.add_argument(
        "--allow",
        *aliases,
        action="append",
        default=[],
        metavar="MODULE:CLASS",
        help="allow the import of your own front-end or model, if the file has one; repeat it for both",
    )


def add_encoder(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--encoder", metavar="FOLDER", help="where the model's pretrained encoder is now")


def pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"'{text}' has no '='")
    return name, value


def _channel(parse: Callable[[str], object], text: str) -> object:
    try:
        return parse(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
