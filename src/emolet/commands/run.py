"""Run the workflow in this folder; all arguments go to Snakemake."""

import argparse
import os
import sys

from emolet.commands.study_options import require_config_file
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
        if value and option in _CONFIG_FILES:
            require_config_file(value)
        words.append(start + value)
    os.execv(
        sys.executable, [sys.executable, "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile"), *words]
    )
