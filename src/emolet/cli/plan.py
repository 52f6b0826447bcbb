"""List the cells that a study still has to run, with time, memory and disk from a short probe."""

import argparse
import shutil
from collections import defaultdict
from typing import TYPE_CHECKING

from emolet.cli.layout import columns, duration, size
from emolet.cli.study_options import add_study, chosen_study

if TYPE_CHECKING:
    from emolet.config.study import Study
    from emolet.pipeline.plan import Job, Plan

    type Work = dict[tuple[str, str], list[Job]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study(parser)
    parser.add_argument(
        "--no-probe",
        action="store_true",
        help="measure nothing, and show what each cell would ask of SLURM; needs no GPU",
    )


def run(arguments: argparse.Namespace) -> int:
    from emolet.pipeline.plan import plan_study

    study = chosen_study(arguments)
    plan, work = plan_study(study), defaultdict(list)
    lacking = plan.missing(plan.wanted)
    for job in lacking:
        if "system" in job.wildcards:
            work[job.wildcards["dataset"], job.wildcards["system"]].append(job)
    to_run, cells = len(_cells(lacking)), len(plan.wanted) - len(plan.measures)
    finals = f" ({len(plan.finals)} are final models)" if study.final_models else ""
    print(f"To run: {to_run} of {cells} cells{finals}, and {len(lacking) - to_run} other jobs.")
    if downloads := [job.wildcards["corpus"] for job in lacking if job.rule == "download_corpus"]:
        print(f"To download, which is not in the estimates: {', '.join(downloads)}.")
    if work and arguments.no_probe:
        _print_requests(study, plan, work)
    elif work:
        _print_estimates(study, plan, work, [job for job in lacking if job.rule == "decode_audio"])
    return 0


def _print_requests(study: Study, plan: Plan, work: Work) -> None:
    from emolet.pipeline.resources import Requests

    requests, rows = Requests(study, plan), []
    for names, jobs in work.items():
        if cells := _cells(jobs):
            asked = duration(60 * requests.minutes(cells[0])), size(requests.megabytes(cells[0]))
            rows.append((*names, len(cells), *asked))
    print("\n" + columns([("dataset", "system", "cells", "time limit", "memory limit"), *rows], names=2))


def _print_estimates(study: Study, plan: Plan, work: Work, undecoded: list[Job]) -> None:
    from tqdm import tqdm

    from emolet.pipeline.estimates import Estimator

    estimator = Estimator(study, plan)
    on_gpu = estimator.device == "cuda"
    estimates = {
        names: estimator.estimate(jobs)
        for names, jobs in tqdm(work.items(), "Probing", unit=" systems", leave=False, disable=None)
    }
    rows: list[list[object]] = [
        ["dataset", "system", "cells", "a cell", "all jobs", "disk", "memory", "GPU memory"]
    ]
    for names, one in estimates.items():
        times = duration(one.seconds_per_cell), duration(one.seconds)
        sizes = map(size, (one.megabytes, one.memory_megabytes, one.gpu_megabytes))
        rows.append([*names, len(_cells(work[names])), *times, *sizes])
    print("\n" + columns([row if on_gpu else row[:-1] for row in rows], names=2))
    disk = sum(one.megabytes for one in estimates.values())
    disk += sum(estimator.size(job).megabytes for job in undecoded)
    threads = study.threads
    where = (
        "one GPU like this" if on_gpu else f"{threads} {'core' if threads == 1 else 'cores'} of this machine"
    )
    seconds = sum(one.seconds for one in estimates.values())
    print(f"\nTime: {duration(seconds)} on {where}, if no cell stops early.")
    print(f"Memory: {size(max(one.memory_megabytes for one in estimates.values()))} in the largest job.")
    print(f"Disk: {size(disk)}, of {size(shutil.disk_usage('.').free / 1e6)} free.")


def _cells(jobs: list[Job]) -> list[Job]:
    return [job for job in jobs if job.rule == "train_cell"]
