"""Count a study's cells by state, and name each running or failed job with its cause and log."""

import argparse
import os
from collections import Counter, defaultdict
from typing import TYPE_CHECKING

from emolet.cli.layout import columns
from emolet.cli.study_options import add_study, chosen_study
from emolet.errors import InputError

if TYPE_CHECKING:
    from emolet.pipeline.plan import Plan


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study(parser)
    parser.epilog = "With no config, it shows the study that ran last. It exits with 1 if a job has failed."


def run(arguments: argparse.Namespace) -> int:
    from emolet.pipeline.paths import log_of
    from emolet.pipeline.plan import plan_study
    from emolet.pipeline.progress import CELL_STATES, Progress

    is_chosen = arguments.configfile or arguments.config
    plan = plan_study(chosen_study(arguments)) if is_chosen else _last_plan(arguments)
    progress = Progress(plan)
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for cell in progress.cells:
        counts[cell.wildcards["dataset"], cell.wildcards["protocol"]][progress.state(cell)] += 1
    counts["all", ""] = sum(counts.values(), Counter())
    rows = [(*names, *(count[state] for state in CELL_STATES)) for names, count in counts.items()]
    print(columns([("dataset", "protocol", *CELL_STATES), *rows], names=2))
    if plan.measures:
        done = sum(progress.state(plan.jobs[marker]) == "done" for marker in plan.measures)
        print(f"\nMeasures: {done} of {len(plan.measures)} done.")

    for state, jobs in (("running", progress.running), ("failed", progress.failed)):
        for job, attempt in jobs:
            message = attempt.message.replace("\n", "\n  ")
            print(f"\n{state}: {job.title}, as {attempt.place}\n  {message}\n  {log_of(job.marker)}")
    for cell in progress.diverged:
        print(f"\ndiverged: {cell.title}\n  the loss stopped being finite\n  {log_of(cell.marker)}")
    return 1 if progress.failed else 0


def _last_plan(arguments: argparse.Namespace) -> Plan:
    from emolet.pipeline.runs import readable_runs

    os.chdir(arguments.directory)
    if not (last := next(readable_runs(), None)):
        raise InputError("no study has run in this folder; name one with --configfile")
    print(f"The study of the last run: {last.name}\n")
    return last.plan
