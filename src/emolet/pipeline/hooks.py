"""What happens before a run's first job and after its last."""

import json
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from emolet.config.builtin.references import PretrainedSettings
from emolet.config.sweep import swept_system
from emolet.encoders.source import encoder_folder, local_folder
from emolet.errors import InputError
from emolet.pipeline.chatter import CONSOLE, replaceable_handler
from emolet.pipeline.finished import is_finished, is_made_from
from emolet.pipeline.gpus import POOL_VARIABLE
from emolet.pipeline.job_files import JobFiles
from emolet.pipeline.paths import MODELS, RESULTS, RUN_VARIABLE, WEIGHTS, final_model
from emolet.pipeline.plan import strictest
from emolet.pipeline.preemption import keep_requeueing
from emolet.pipeline.runs import Run
from emolet.pipeline.warm_start import start_servers
from emolet.pipeline.workflow import GPU_SLOTS, PACKAGE_LINK, StudyWorkflow
from emolet.report.parts import GATHERED_FILE
from emolet.store.cells import chosen_folds, is_adapted, validation_rank

_TABLES = RESULTS / "tables"
_REPORT = RESULTS / "report.html"
_USUAL_LIMIT = (100, 1)  # Snakemake's own, of 100 jobs a second, which protects a cluster.


def start(study: StudyWorkflow) -> None:
    workflow = study.workflow
    jobs = sorted(workflow.dag.needrun_jobs(), key=_depths(workflow.dag).__getitem__)
    _fetch_encoders(study, jobs)
    if (study.uses_conda or study.in_image) and not PACKAGE_LINK.is_symlink():
        PACKAGE_LINK.parent.mkdir(parents=True, exist_ok=True)
        PACKAGE_LINK.symlink_to(Path(__file__).parents[1])
    if workflow.local_exec:
        start_servers(study, [] if workflow.touch else jobs)
        # Its timer would hold up the end of every run for a second.
        limiter = workflow.scheduler.job_rate_limiter
        if limiter and (limiter.max_jobs, limiter.timespan) == _USUAL_LIMIT:
            workflow.scheduler.job_rate_limiter = None
        _share_gpus(study, [job for job in jobs if GPU_SLOTS in job.rule.resources])
    elif workflow.executor_plugin.name == "slurm":
        keep_requeueing(workflow.executor_settings.init_seconds_before_status_checks)
    os.environ.pop(RUN_VARIABLE, None)
    if study.has_jobs:
        options = study.options._replace(files=[os.path.relpath(file) for file in study.options.files])
        config = study.config.model_dump(mode="json", exclude_unset=True)
        snakefile = os.path.relpath(study.snakefile) if study.snakefile else None
        os.environ[RUN_VARIABLE] = str(
            Run(options, snakefile, config, study.plan, study.code.record()).save()
        )
    _withdraw([Path(file) for job in jobs for file in job.output])
    logger = workflow.logger_manager.logger
    if plain := replaceable_handler(workflow):
        from emolet.pipeline.board import Board
        from emolet.pipeline.console import Console

        logger.removeHandler(plain)
        logger.addHandler(Console(Board(study, jobs), plain))
        study.prelude += " exec >/dev/null;"  # The console reads their logs.
    logger.addHandler(JobFiles(study, jobs))


def finish(study: StudyWorkflow, succeeded: bool) -> None:
    for handler in study.workflow.logger_manager.logger.handlers:
        if handler.name == CONSOLE:
            handler.close()
    if not study.has_jobs:
        return
    cells = study.plan.cells
    lacking = sum(not is_finished(cell) for cell in cells)
    if not lacking and is_made_from(_TABLES, study.tables_sources()):
        print("\n" + (_TABLES / "table3.txt").read_text(encoding="utf-8"))
    if succeeded and not lacking:
        print(*_best_models(study), sep="\n")
    if not succeeded:
        tables = f"{lacking} of {len(cells)} cells are missing, and tables need them all. " if lacking else ""
        print(f"\n{tables}`emolet status` lists the jobs that failed.", file=sys.stderr)


def _depths(dag: Any) -> dict[Any, int]:
    """Each job lies deeper than those that it needs."""
    return {job: depth for depth, jobs in enumerate(dag.toposorted()) for job in jobs}


def _best_models(study: StudyWorkflow) -> Iterator[str]:
    """A line for each dataset. Test scores have no say, so that they still hold for the model it names."""
    plan = study.plan
    folds: dict[str, list[str]] = defaultdict(list)
    for final in plan.finals:
        folds[plan.jobs[final].wildcards["dataset"]] += plan.folds[final]
    for dataset, markers in folds.items():
        cells = defaultdict(list)
        for cell in strictest([plan.jobs[marker] for marker in markers]):
            cells[swept_system(cell.wildcards["system"])].append(cell.result)
        records = {system: own for system in cells if (own := [*chosen_folds(cells[system]).values()])}
        if not records:
            continue
        systems = [system for system, own in records.items() if not is_adapted(own[0])] or list(records)
        best = min(systems, key=lambda system: validation_rank(records[system]))
        reason = f", the best of {len(systems)} systems by validation accuracy" if len(systems) > 1 else ""
        lacking = "" if study.is_collected(dataset, best) else " (to make it, name it as the target)"
        yield f"The final model to take for {dataset}{reason}: {final_model(dataset, best)}{lacking}"


def _fetch_encoders(study: StudyWorkflow, jobs: list[Any]) -> None:
    """A missing network shows before any corpus is decoded, and a cluster's nodes need none."""
    systems = {job.wildcards.system for job in jobs if job.rule.name in ("train_cell", "measure_cell")}
    caches = (
        study.config.system(swept_system(name), point=study.plan.points.get(name)).cached for name in systems
    )
    for name, revision in {
        (one.encoder, one.revision) for one in caches if isinstance(one, PretrainedSettings)
    }:
        if not local_folder(name, revision):
            print(f"Fetching the encoder {name}.", file=sys.stderr)
            try:
                encoder_folder(name, revision)
            except InputError as error:
                sys.exit(f"error: {error}")


def _withdraw(outputs: list[Path]) -> None:
    """If a job fails, an earlier study's tables, report, models and weights must not stand for this one."""
    stale = [output for output in outputs if output.parent == _TABLES or output == _REPORT]
    if stale:
        gathered = RESULTS / "report" / GATHERED_FILE
        names = json.loads(gathered.read_bytes()) if gathered.exists() else []
        stale += [_REPORT, *(RESULTS / name for name in names)]
    # The job that trained a model, or weights, still holds them.
    for file in (*stale, *(output for output in outputs if {MODELS, WEIGHTS} & set(output.parents))):
        file.unlink(missing_ok=True)


def _share_gpus(study: StudyWorkflow, jobs: list[Any]) -> None:
    """Refuse a missing GPU before any corpus is decoded, and start no more jobs than the GPUs have slots."""
    os.environ.pop(POOL_VARIABLE, None)
    if not jobs:
        return
    python = f"{jobs[0].conda_env.address}/bin/python" if study.uses_conda else sys.executable
    command = f"{study.command(python, 'check_device.py')} --device {study.config.device}"
    variables = os.environ | {"OMP_NUM_THREADS": str(jobs[0].threads)}  # For the warm server of these jobs.
    check = subprocess.run(command, shell=True, env=variables, capture_output=True, text=True, check=False)
    if check.returncode:
        sys.exit(check.stderr.strip())
    if not study.in_image:  # An image has its own PyTorch, and its jobs speak for themselves.
        print(check.stderr, end="", file=sys.stderr)
    if gpus := check.stdout.partition("\n")[0]:
        each = study.cluster.jobs_per_gpu
        slots = gpus.split(",") * each
        os.environ[POOL_VARIABLE] = ",".join(slots)
        print(f"GPUs: {gpus}. Jobs on each: {each} (cluster.jobs_per_gpu).", file=sys.stderr)
        study.workflow.register_resource(GPU_SLOTS, len(slots))
        # The scheduler exists already, and has its own copy of the limits.
        study.workflow.scheduler.global_resources[GPU_SLOTS] = len(slots)
