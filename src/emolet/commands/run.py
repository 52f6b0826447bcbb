"""Run the workflow in this folder; all arguments go to Snakemake."""

import argparse
import os
import sys
from pathlib import Path

from emolet.errors import InputError
from emolet.workflow.shipped import ROOT, here_or_shipped

_CONFIG_FILES = ("--configfile", "--configfiles")
_PROFILES = ("--profile", "--workflow-profile")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "snakemake", nargs="*", metavar="ARGS", help="such as: --cores 4 --configfile study.yaml"
    )


def run(arguments: argparse.Namespace) -> int:
    words, option = [], ""
    for word in arguments.snakemake:
        start, value = "", word
        if word.startswith("-"):
            option, equals, value = word.partition("=")
            start = option + equals
        if value and option in (*_CONFIG_FILES, *_PROFILES):
            value = here_or_shipped(value)
        # Snakemake would answer with a traceback.
        if value and option in _CONFIG_FILES and not Path(value).is_file():
            raise InputError(f"there is no config file {value}; targets go before --configfile")
        words.append(start + value)
    os.execv(
        sys.executable, [sys.executable, "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile"), *words]
    )
