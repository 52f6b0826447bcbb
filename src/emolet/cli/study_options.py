"""Choosing a study on the command line, as Snakemake does."""

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from emolet.pipeline.config_files import add_config_options, read_config

if TYPE_CHECKING:
    from emolet.pipeline.graph import Graph


def add_study(parser: argparse.ArgumentParser) -> None:
    add_config_options(parser)
    add_directory(parser)


def add_directory(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--directory", "-d", type=Path, default=Path(), help="the folder that holds results/")


def chosen_graph(arguments: argparse.Namespace) -> Graph:
    """Moves into the working directory, since all paths of a study start there."""
    config = read_config(arguments.configfile, arguments.config)
    os.chdir(arguments.directory)
    return graph_of(config)


def graph_of(config: dict[str, Any]) -> Graph:
    from emolet.config.study import Study
    from emolet.pipeline.datasets import check_datasets
    from emolet.pipeline.graph import Graph

    study = Study.parse(config)
    check_datasets(study)
    return Graph(study)
