"""List the cells and caches that no study uses, and with --remove delete them."""

import argparse
import os

from emolet.cli.layout import columns, size
from emolet.cli.study_options import add_directory, graph_of, read_config
from emolet.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "studies",
        nargs="*",
        metavar="STUDY.yaml",
        help="keep these studies alone; default: every study that has run here, as it last ran",
    )
    parser.add_argument("--remove", action="store_true", help="delete what is listed")
    add_directory(parser)


def run(arguments: argparse.Namespace) -> int:
    from emolet.pipeline.attempts import running_attempts
    from emolet.pipeline.snapshots import remembered_runs
    from emolet.pipeline.unused import find_unused

    configs = {name: read_config([name]) for name in arguments.studies}
    os.chdir(arguments.directory)
    kept = {name: set(graph_of(config).jobs) for name, config in configs.items()}
    kept = kept or {run.name: run.files for run in remembered_runs()}
    if not kept:
        raise InputError("no study has run in this folder; name the config files of those to keep")
    if arguments.remove and (running := running_attempts()):
        raise InputError(f"{running[0].place} is at work in this folder; wait for it, or stop it")
    print("Keeping the results of:", *kept, sep="\n  ", end="\n\n")
    unused = {result: result.megabytes for result in find_unused(set().union(*kept.values()))}
    if not unused:
        print("Nothing is unused.")
        return 0
    print(columns([(result.path, size(megabytes)) for result, megabytes in unused.items()], names=1))
    cells = sum(result.path.parts[1] == "cells" and result.path.is_dir() for result in unused)
    total = f"{cells} cells and {len(unused) - cells} other results, {size(sum(unused.values()))}"
    if not arguments.remove:
        print(f"\nUnused: {total}. Add --remove to delete them.")
        return 0
    for result in unused:
        result.remove()
    print(f"\nRemoved {total}.")
    return 0
