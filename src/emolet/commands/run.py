"""Run the workflow in this folder; all arguments go to Snakemake."""

import argparse
import os
import sys
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "snakemake", nargs="*", metavar="ARGS", help="such as: --cores 4 --configfile study.yaml"
    )


def run(arguments: argparse.Namespace) -> int:
    # A wheel carries the workflow inside the package; a checkout has it at its root.
    root = _PACKAGE / "pipeline" if (_PACKAGE / "pipeline").is_dir() else _PACKAGE.parents[1]
    command = [
        sys.executable,
        "-m",
        "snakemake",
        *arguments.snakemake,
        "--snakefile",
        str(root / "Snakefile"),
    ]
    os.execv(sys.executable, command)
