"""Options that several commands share."""

import argparse

from emolet.config.corpus import Channel, parse_channel


def add_channel(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--channel", type=_channel, help="left, right, mix or a number from 0; needed where channels differ"
    )


def add_frontend(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--frontend",
        metavar="MODULE:CLASS",
        help="allow the import of the front-end of your own that the model was trained with",
    )


def pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"'{text}' has no '='")
    return name, value


def _channel(text: str) -> Channel:
    try:
        return parse_channel(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
