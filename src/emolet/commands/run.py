"""Run the workflow in this folder; all arguments go to Snakemake."""

import argparse
import os
import sys
from pathlib import Path

from emolet.errors import InputError

_PACKAGE = Path(__file__).parents[1]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "snakemake", nargs="*", metavar="ARGS", help="such as: --cores 4 --configfile study.yaml"
    )


def run(arguments: argparse.Namespace) -> int:
    for name in _config_files(arguments.snakemake):
        # Snakemake would answer with a traceback.
        if not Path(name).is_file():
            raise InputError(f"there is no config file {name}; targets go before --configfile")
    # A wheel carries the workflow inside the package; a checkout has it at its root.
    root = _PACKAGE / "pipeline" if (_PACKAGE / "pipeline").is_dir() else _PACKAGE.parents[1]
    snakemake = [sys.executable, "-m", "snakemake", "--snakefile", str(root / "Snakefile")]
    os.execv(sys.executable, [*snakemake, *arguments.snakemake])


def _config_files(arguments: list[str]) -> list[str]:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", nargs="*", default=[])
    return parser.parse_known_args(arguments)[0].configfile
