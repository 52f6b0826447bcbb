"""Choosing a study on the command line, as Snakemake does."""

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING

from emolet.pipeline.config_files import add_config_options, parse_study, read_config
from emolet.pipeline.paths import users_snakefile

if TYPE_CHECKING:
    from emolet.config.study import Study


def add_study(parser: argparse.ArgumentParser) -> None:
    add_config_options(parser)
    add_directory(parser)


def add_directory(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--directory", "-d", type=Path, default=Path(), help="the folder that holds results/")


def chosen_study(arguments: argparse.Namespace) -> Study:
    """Moves into the working directory, since all paths of a study start there."""
    config, snakefile = read_config(arguments.configfile, arguments.config), users_snakefile(Path.cwd())
    os.chdir(arguments.directory)
    return parse_study(config, snakefile)
