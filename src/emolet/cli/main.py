"""The `emolet` command. Commands import heavy libraries only when they run."""

import argparse
import io
import os
import sys
from collections.abc import Sequence

from emolet import __version__
from emolet.cli import check, clean, evaluate, export, init, plan, predict, run, status, transform
from emolet.errors import InputError
from emolet.shutdown import spare_last_collection

COMMANDS = (init, check, plan, run, status, clean, predict, evaluate, export, transform)


def main(arguments: Sequence[str] | None = None) -> int:
    spare_last_collection()
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    parser = argparse.ArgumentParser(
        prog="emolet", description="Speech emotion recognition, compared fairly."
    )
    parser.add_argument("--version", action="version", version=f"emolet {__version__}")
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    for command in COMMANDS:
        subparser = commands.add_parser(
            command.__name__.rpartition(".")[2], help=command.__doc__, description=command.__doc__
        )
        command.add_arguments(subparser)
        subparser.set_defaults(command=command)
    # All that follows `run` is for Snakemake, options too.
    if arguments[:1] == ["run"] and arguments[1:] not in (["-h"], ["--help"]):
        parsed = argparse.Namespace(command=run, snakemake=arguments[1:])
    else:
        parsed = parser.parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Users' labels and paths may hold letters that the terminal lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return parsed.command.run(parsed)
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough; Python must not fail again when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
