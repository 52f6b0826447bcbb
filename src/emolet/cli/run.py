"""Run the workflow in this folder; all arguments go to Snakemake."""

import argparse
import os
import sys
from pathlib import Path

from emolet.pipeline.config_files import check_config
from emolet.pipeline.paths import ROOT, SNAKEFILE, here_or_shipped, users_snakefile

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
            check_config([value])
            value = str(Path(value).absolute())  # The Snakefile may read it again, after --directory.
        words.append(start + value)
    # Of an option that the user gives too, Snakemake takes the last.
    snakefile = users_snakefile() or SNAKEFILE
    defaults = ["--snakefile", str(snakefile)]
    has_profile = any((folder / "profiles/default").is_dir() for folder in (Path(), snakefile.parent))
    if not has_profile and not any(word.startswith("--workflow-profile") for word in words):
        defaults.append(f"--workflow-profile={ROOT / 'profiles/default'}")
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", *defaults, *words])
