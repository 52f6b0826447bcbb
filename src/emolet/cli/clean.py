"""List the cells and caches that no study uses, and with --remove delete them."""

import argparse
import os
from pathlib import Path

from emolet.cli.layout import columns, size
from emolet.cli.study_options import add_directory
from emolet.errors import InputError
from emolet.pipeline.config_files import parse_study, read_config
from emolet.pipeline.paths import users_snakefile


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "studies",
        nargs="*",
        metavar="STUDY.yaml",
        help="keep these studies alone; default: every study that has run here",
    )
    parser.add_argument("--remove", action="store_true", help="delete what is listed")
    add_directory(parser)


def run(arguments: argparse.Namespace) -> int:
    from emolet.pipeline import cleaning
    from emolet.pipeline.plan import plan_study
    from emolet.pipeline.progress import at_work

    configs, snakefile = (
        {name: read_config([name]) for name in arguments.studies},
        users_snakefile(Path.cwd()),
    )
    os.chdir(arguments.directory)
    if arguments.remove and (worker := next(at_work(), None)):
        raise InputError(f"{worker} is at work in this folder; wait for it, or stop it")
    plans = {name: plan_study(parse_study(config, snakefile)) for name, config in configs.items()}
    keeping = cleaning.keep_named(plans) if plans else cleaning.keep_recorded()
    unused = {path: cleaning.megabytes(path) for path in cleaning.find_unused(keeping)}
    print("Keeping the results of:", *keeping.studies, sep="\n  ")
    print(*keeping.reasons, "", sep="\n")
    if not unused:
        print("Nothing is unused.")
        return 0
    print(columns([(path, size(megabytes)) for path, megabytes in unused.items()], names=1))
    cells = sum(path.parts[1] == "cells" and path.is_dir() for path in unused)
    total = f"{cells} cells and {len(unused) - cells} other results, {size(sum(unused.values()))}"
    if not arguments.remove:
        print(f"\nUnused: {total}. Add --remove to delete them.")
        return 0
    for path in unused:
        cleaning.remove(path)
    print(f"\nRemoved {total}.")
    return 0
