"""Choosing a study on the command line, as Snakemake does."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from emolet.errors import InputError
from emolet.workflow.shipped import BASE_CONFIG, ROOT, here_or_shipped

if TYPE_CHECKING:
    from emolet.workflow.graph import Graph


def add_study(parser: argparse.ArgumentParser) -> None:
    several: dict[str, Any] = {"nargs": "+", "default": []}
    parser.add_argument("--configfile", "--configfiles", metavar="FILE", help="as for `run`", **several)
    parser.add_argument("--config", "-C", metavar="KEY=VALUE", help="as for `run`", **several)
    add_directory(parser)


def add_directory(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--directory", "-d", type=Path, default=Path(), help="the folder that holds results/")


def chosen_graph(arguments: argparse.Namespace) -> "Graph":
    """Moves into the working directory, since all paths of a study start there."""
    config = read_config(arguments.configfile, arguments.config)
    os.chdir(arguments.directory)
    return graph_of(config)


def require_config_file(name: str) -> None:
    """Snakemake would answer a file that is missing, or is not text, with a traceback."""
    if not Path(name).is_file():
        raise InputError(f"there is no config file {name}; --configfile takes all names that follow it")
    try:
        Path(name).read_text(encoding="utf-8")
    except UnicodeError:
        raise InputError(f"{name} is not UTF-8 text; --configfile takes a study in YAML") from None


def read_config(files: Sequence[str], pairs: Sequence[str] = ()) -> dict[str, Any]:
    from snakemake.cli import parse_config
    from snakemake.common.configfile import load_configfile
    from snakemake.utils import update_config
    from snakemake_interface_common.exceptions import WorkflowError

    config: dict[str, Any] = {}
    for name in [str(ROOT / BASE_CONFIG), *map(here_or_shipped, files)]:
        require_config_file(name)
        try:
            update_config(config, load_configfile(name))
        except WorkflowError as error:
            raise InputError(f"{name}: {error}") from None
    try:
        update_config(config, parse_config(pairs))
    except ValueError as error:
        raise InputError(str(error)) from None
    return config


def graph_of(config: dict[str, Any]) -> "Graph":
    from emolet.config.study import Study
    from emolet.workflow.graph import Graph
    from emolet.workflow.local_copies import require_local_copies

    study = Study.parse(config)
    require_local_copies(study)
    return Graph(study)
