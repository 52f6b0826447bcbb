"""Count a study's cells by state, and name each running or failed job with its cause and log."""

import argparse
import os
from collections import Counter, defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

from emolet.cli.layout import columns
from emolet.cli.study_options import add_study, chosen_graph
from emolet.errors import InputError

if TYPE_CHECKING:
    from emolet.pipeline.graph import Graph


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study(parser)
    parser.epilog = "With no config, it shows the study that ran last. It exits with 1 if a job has failed."


def run(arguments: argparse.Namespace) -> int:
    from emolet.pipeline.progress import CELL_STATES, Progress
    from emolet.pipeline.stages import Cell, log_of

    graph = chosen_graph(arguments) if arguments.configfile or arguments.config else _last_graph(arguments)
    progress = Progress(graph)
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for cell in (job for job in graph.targets() if isinstance(job, Cell)):
        counts[cell.split.dataset.name, cell.split.protocol][progress.state(cell)] += 1
    counts["all", ""] = sum(counts.values(), Counter())
    rows = [(*names, *(count[state] for state in CELL_STATES)) for names, count in counts.items()]
    print(columns([("dataset", "protocol", *CELL_STATES), *rows], names=2))
    if graph.measures:
        print(f"\nMeasures: {sum(file.exists() for file in graph.measures)} of {len(graph.measures)} done.")

    for job, attempt in progress.running:
        log = Path(log_of(job.file))
        print(f"\nrunning: {job.title}, as {attempt.place}\n  {_last_line(log)}\n  {log}")
    for job, attempt in progress.failed:
        cause = str(attempt.cause).replace("\n", "\n  ")
        print(f"\nfailed: {job.title}, as {attempt.place}\n  {cause}\n  {log_of(job.file)}")
    for cell in progress.diverged:
        print(f"\ndiverged: {cell.title}\n  the loss stopped being finite\n  {log_of(cell.file)}")
    return 1 if progress.failed else 0


def _last_graph(arguments: argparse.Namespace) -> Graph:
    from emolet.pipeline.graph import Graph
    from emolet.pipeline.snapshots import read_snapshot, remembered_runs

    os.chdir(arguments.directory)
    if not (runs := remembered_runs()):
        raise InputError("no study has run in this folder; name one with --configfile")
    graph = Graph(*read_snapshot(runs[-1].snapshot))
    print(f"The study of the last run: {runs[-1].name}")
    if graph.jobs.keys() != runs[-1].files:
        print("The code has changed since then. The cells that the change affects count as waiting.")
    print()
    return graph


def _last_line(log: Path) -> str:
    text = log.read_text(encoding="utf-8", errors="replace") if log.exists() else ""
    return ["starting", *text.splitlines()][-1]
