"""The answers that the rules ask for while Snakemake builds its graph. Nothing here imports torch."""

import filecmp
import gc
import inspect
import json
import os
import shlex
import sys
from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, NoReturn

from snakemake.settings.types import DeploymentMethod
from snakemake_interface_common.exceptions import WorkflowError

from emolet.config.cluster import KERNEL_CACHES
from emolet.config.study import Study
from emolet.config.sweep import swept_system
from emolet.encoders.weights import WEIGHTS_FILE
from emolet.errors import InputError
from emolet.parallel import MOST_THREADS
from emolet.pipeline.chatter import drop_chatter
from emolet.pipeline.config_files import ConfigOptions, is_main, parse_study, whole_config
from emolet.pipeline.fingerprints import Code, digest_bytes, fingerprint
from emolet.pipeline.finished import is_finished, is_made_from
from emolet.pipeline.paths import (
    PUBLISHED,
    RESULTS,
    ROOT,
    RUN_VARIABLE,
    SCRATCH,
    SCRIPTS,
    WEIGHTS,
    final_model,
    result_of,
)
from emolet.pipeline.plan import Job, Plan, plan_study
from emolet.pipeline.resources import TRAINING_RULES, Requests, placement
from emolet.pipeline.runs import read_run, readable_runs
from emolet.report.parts import PARTS_FOLDER
from emolet.shutdown import spare_last_collection
from emolet.store.cells import RECORD_FILE, collection_digest, read_json

GPU_SLOTS = "gpu_slots"
_GROUP_SLOTS = "cells_at_once"
# Enough to fit one number, and few enough for a command line.
_MOST_CALIBRATING_CELLS = 300
_PACKAGE = Path(__file__).parents[1]
# glibc would hand every large array back to the system, and fault it in again a moment later.
_KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": "1073741824", "MALLOC_TRIM_THRESHOLD_": "1073741824"}
# Linux often gives huge pages only on request. They speed up training with a learned front-end by 4 to 10%.
_HUGE_PAGES = {"GLIBC_TUNABLES": os.environ.get("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1")}
# SLURM sends SIGTERM to every process. The shell and `tee` must outlive the script while it saves.
OUTLIVE_THE_SCRIPT = "trap '' TERM;"
# A folder that holds only the installed emolet, whose neighbours must not shadow a conda environment.
PACKAGE_LINK = SCRATCH / f"path-{fingerprint(str(_PACKAGE))}" / "emolet"


def _input(name: str) -> Callable[[StudyWorkflow, Any], list[str]]:
    def markers(self: StudyWorkflow, wildcards: Any) -> list[str]:
        job = self._job(wildcards)
        if any(map(self._exists, job.inputs[name])) and not self.is_finished(job.marker):
            self._usable(job.inputs[name])
        # Never `ancient`: Snakemake overlooks missing outputs behind such an input if its job runs again.
        return job.inputs[name]

    return markers


def _param(name: str) -> Callable[[StudyWorkflow, Any, Any], str]:
    """Snakemake reruns nothing for a param that takes `input`. What matters of it is in the fingerprint."""
    return lambda self, wildcards, input: self._job(wildcards).params[name]


class StudyWorkflow:
    """`study` in the rules. Most members are functions of a job's wildcards, which `plan.py` answers."""

    download, audio, clips, split = map(_input, ("download", "audio", "clips", "split"))
    features, generated, cell = map(_input, ("features", "generated", "cell"))
    pieces, targets, weights = map(_input, ("pieces", "targets", "weights"))
    card, start, allow, rare_labels = map(_param, ("card", "start", "allow", "rare_labels"))
    corpus, digest, folds, frontend = map(_param, ("corpus", "digest", "folds", "frontend"))
    degradation, settings, device, origin = map(_param, ("degradation", "settings", "device", "origin"))

    def __init__(self, workflow: Any, config: dict[str, Any]) -> None:
        self._spare_snakemake_work()
        drop_chatter(workflow)
        self.workflow, self.code = workflow, Code()
        self.snakefile = None if is_main(workflow) else Path(workflow.main_snakefile)
        self.options = ConfigOptions([], [])
        # Asked once, while the graph is built.
        self._exists = cache(os.path.exists)
        self.is_finished = cache(lambda marker: self._within_job or is_finished(marker))
        # Whether the targets rest on any job of the study, as those that publish do not.
        self.has_jobs = False
        self._scripts: dict[Callable[..., str], str] = {}
        # What a job's shell does first, and what stands between Python and a script. `hooks` adds to both.
        self.prelude = OUTLIVE_THE_SCRIPT
        self.launcher: list[str] = []
        # A cluster job reads the Snakefile again, only to start a script whose inputs are there.
        self._within_job = workflow.remote_exec and RUN_VARIABLE in os.environ
        try:
            if self._within_job:
                run = read_run(Path(os.environ[RUN_VARIABLE]))
                self.config, self.plan = Study.parse(run.study), run.plan
            else:
                config, self.options = whole_config(workflow, config)
                self.config = parse_study(config, self.snakefile)
        except (InputError, OSError) as error:
            _refuse(error)
        self.cluster, self.threads = self.config.cluster, self.config.threads
        self.environment = str(ROOT / "envs" / ("cpu.yaml" if self.config.device == "cpu" else "cuda.yaml"))
        methods = workflow.deployment_settings.deployment_method
        self.uses_conda = DeploymentMethod.CONDA in methods
        self.in_image = DeploymentMethod.APPTAINER in methods and self.cluster.image is not None
        if self.cluster.cells_per_job > 1:
            # Snakemake runs a group's jobs at once, unless a resource that is local to the group forbids it.
            workflow.register_resource(_GROUP_SLOTS, 1)
            workflow.resource_scopes.update({_GROUP_SLOTS: "local"})

    @cached_property
    def plan(self) -> Plan:
        """Made at the first question, since the published cells need none."""
        try:
            return plan_study(self.config, self.code)
        except (InputError, OSError) as error:
            _refuse(error)

    def title(self, wildcards: Any, input: Any) -> str:
        return self._job(wildcards).title

    def script(self, name: str) -> Callable[..., str]:
        """The command that runs a script, which may change without a rerun."""
        python = "python" if self.uses_conda or self.in_image else sys.executable
        ask = _with_signature(lambda wildcards, input: f"{self.prelude} {self.command(python, name)}")
        self._scripts[ask] = name
        return ask

    def command(self, python: str, script: str) -> str:
        variables = (f"{name}={shlex.quote(value)}" for name, value in self.variables(python).items())
        return " ".join([*variables, shlex.join([python, *self.launcher, str(SCRIPTS / script)])])

    def variables(self, python: str) -> dict[str, str]:
        """Of the environment. Jobs run the code that planned them, whichever emolet their Python has."""
        variables = _KEEP_FREED_MEMORY | _HUGE_PAGES | KERNEL_CACHES
        if _PACKAGE.parent.name == "src":
            folders = [str(_PACKAGE.parent), os.environ.get("PYTHONPATH")]
            variables["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
        elif python != sys.executable:
            variables["PYTHONPATH"] = str(PACKAGE_LINK.parent.absolute())
        return variables

    def script_of(self, job: Any) -> str | None:
        """The script of one of Snakemake's jobs, if it has one of emolet's."""
        ask = job.rule.params.get("script")
        return self._scripts.get(ask) if callable(ask) else None

    def planned(self, job: Any) -> Job | None:
        """The plan's entry for one of Snakemake's jobs. Only costly jobs have one."""
        return self.plan.jobs.get(str(job.output[0])) if self.has_jobs and job.output else None

    def caching_threads(self, wildcards: Any) -> int:
        """All cells wait for an encoder's features, so that job takes the cores that would idle."""
        return max(self.threads, MOST_THREADS if wildcards.frontend in ("pretrained", "distilled") else 1)

    def minutes(self, wildcards: Any, attempt: int) -> int:
        """Within a job, SLURM has granted time and memory already."""
        return 1 if self._within_job else self._requests.minutes(self._job(wildcards), attempt)

    def megabytes(self, wildcards: Any, attempt: int) -> int:
        return 1 if self._within_job else self._requests.megabytes(self._job(wildcards), attempt)

    def placement(self, rule: str) -> dict[str, Any]:
        """The partition, the account and the GPU; and the slots by which jobs take turns."""
        resources = placement(self.config, rule)
        if rule in (*TRAINING_RULES, "measure_cell") and self.config.device != "cpu":
            resources[GPU_SLOTS] = 1
        if rule == "train_cell" and self.cluster.cells_per_job > 1:
            resources[_GROUP_SLOTS] = lambda _: int(self._within_job or not self.workflow.local_exec)
        return resources

    def group(self, wildcards: Any) -> str | None:
        """On a cluster, the short cells of one system take turns in jobs of `cells_per_job`."""
        if not self._requests.is_grouped(self._job(wildcards)):
            return None
        # Snakemake passes groups on as NAME=NUMBER, which the `=` in the name of a sweep's point would break.
        name = f"{wildcards.dataset}-{wildcards.protocol}-{swept_system(wildcards.system)}"
        # Snakemake takes these settings only after it has read the Snakefile.
        groups = self.workflow.group_settings
        groups.group_components = {name: self.cluster.cells_per_job, **groups.group_components}
        if self._within_job:
            self.workflow.execution_settings.keep_going = True
        return name

    def cells(self, _: Any) -> list[str]:
        """With the splits, manifests and attributes, which tables read too."""
        cells = [self.plan.jobs[marker] for marker in self.plan.cells]
        others = {marker for cell in cells for name in ("clips", "split") for marker in cell.inputs[name]}
        markers = self._usable([*self.plan.cells, *sorted(others), *self.plan.attributes.values()])
        self._require_current(RESULTS / "tables", self.tables_sources(), "table3.csv", markers)
        return markers

    def measures(self, _: Any) -> list[str]:
        return self._usable(self.plan.measures)

    def cell_list(self, _: Any = None) -> str:
        return self._active_list

    def cells_to_publish(self, _: Any) -> str:
        if self._earlier_cells:
            print("The code has changed. Publishing the cells of the earlier code.", file=sys.stderr)
        return _list_file(self._earlier_cells or self._active_cells)

    def listed_cells(self, wildcards: Any, input: Any) -> str:
        if wildcards.fingerprint == fingerprint(self._active_cells):
            return self._active_cells
        if self._earlier_cells and wildcards.fingerprint == fingerprint(self._earlier_cells):
            return self._earlier_cells
        raise WorkflowError(f"{wildcards.fingerprint} is not the active study")

    def corpora(self, _: Any) -> str:
        return json.dumps(
            {name: one.corpus.model_dump(mode="json") for name, one in self.plan.datasets.items()}
        )

    def final_models(self, _: Any) -> list[str]:
        return [str(final_model(*names)) for names in self._finals]

    def final_cell(self, wildcards: Any) -> list[str]:
        markers, names = self._final(wildcards), (wildcards.dataset, wildcards.system)
        self._redo_unless(final_model(*names), lambda: self.is_collected(*names))
        return self._usable(markers)

    def all_weights(self, _: Any) -> list[str]:
        return [f"{WEIGHTS}/{name}.safetensors" for name in self.config.pretraining]

    def pretrained(self, wildcards: Any) -> str:
        copy = WEIGHTS / f"{wildcards.name}.safetensors"
        if not (marker := self.plan.weights.get(wildcards.name)):
            _refuse(f"{copy}: the active study has no entry '{wildcards.name}' under `pretraining`")
        trained = result_of(marker) / WEIGHTS_FILE
        self._redo_unless(copy, lambda: trained.exists() and filecmp.cmp(copy, trained, shallow=False))
        return self._usable([marker])[0]

    def final_split(self, wildcards: Any) -> list[str]:
        return self._usable(self.plan.jobs[self._final(wildcards)[0]].inputs["split"])

    def calibrating_cells(self, wildcards: Any) -> list[str]:
        return self._usable(self._calibrating(self._final(wildcards)))

    def collecting_code(self, _: Any = None, input: Any = None) -> str:
        return self.code.of_rule("collect_model")

    def is_collected(self, dataset: str, system: str) -> bool:
        """Whether the model in `results/models/` is whole, and made from the study's final cell and folds."""
        finals, model = self._finals[dataset, system], final_model(dataset, system)
        cells, folds = map(result_of, finals), map(result_of, self._calibrating(finals))
        try:
            recorded = read_json(model.with_suffix(".json"))["collected"]
        except InputError, KeyError, TypeError:
            return False
        return recorded == collection_digest(model, cells, folds, self.collecting_code())

    def presentation(self, _: Any = None, input: Any = None) -> str:
        return self.config.model_dump_json(include={"reference", "names"})

    # `_require_current` checks these. Taking `input` spares Snakemake its own check, which imports pandas.
    def tables_sources(self, _: Any = None, input: Any = None) -> str:
        return fingerprint(self._active_list, self._report_code, self.presentation())

    def published_folder(self, _: Any = None, input: Any = None) -> str:
        """Where nothing has been published, the cells that come with emolet."""
        return str(PUBLISHED if PUBLISHED.exists() else ROOT / PUBLISHED)

    def published_sources(self, _: Any = None, input: Any = None) -> str:
        return fingerprint(self._published, self._report_code, self.presentation())

    def published_cells(self, _: Any) -> list[str]:
        """None is an input, or Snakemake would try to train one that is missing."""
        self._require_current(RESULTS / "paper/report" / PARTS_FOLDER, self.published_sources())
        return []

    def report_inputs(self, wildcards: Any) -> list[str]:
        self._require_current(RESULTS / "report" / PARTS_FOLDER, self.tables_sources())
        return ["results/tables/table3.csv", *self.measures(wildcards)]

    @cached_property
    def _requests(self) -> Requests:
        return Requests(self.config, self.plan)

    @cached_property
    def _jobs(self) -> dict[frozenset[tuple[str, str]], Job]:
        return {frozenset(job.wildcards.items()): job for job in self.plan.jobs.values()}

    @cached_property
    def _finals(self) -> dict[tuple[str, str], list[str]]:
        """The cells of each final model: one, or one for each point of its sweep."""
        finals: dict[tuple[str, str], list[str]] = {}
        for marker in self.plan.finals:
            names = self.plan.jobs[marker].wildcards
            finals.setdefault((names["dataset"], swept_system(names["system"])), []).append(marker)
        return finals

    @cached_property
    def _active_list(self) -> str:
        return _list_file(self._active_cells)

    @cached_property
    def _active_cells(self) -> str:
        return self.plan.cell_list()

    @cached_property
    def _earlier_cells(self) -> str | None:
        """After a change of the code, those of the study's earlier run, until the new code has as many."""
        if (finished := sum(map(is_finished, self.plan.cells))) < len(self.plan.cells):
            study = self.config.model_dump(mode="json", exclude_unset=True)
            data = {name: dataset.contents for name, dataset in self.plan.datasets.items()}
            for run in readable_runs():
                is_same = run.study == study and data == {n: d.contents for n, d in run.plan.datasets.items()}
                if is_same and sum(map(is_finished, run.plan.cells)) > finished:
                    return run.plan.cell_list()
        return None

    @cached_property
    def _report_code(self) -> str:
        files = (file for name in ("evaluation", "report") for file in (_PACKAGE / name).rglob("*.*"))
        return digest_bytes(_PACKAGE, (file for file in files if file.suffix != ".pyc"))

    @cached_property
    def _published(self) -> str:
        folder = Path(self.published_folder())
        if not any(folder.glob(f"*/*/*/*/{RECORD_FILE}")):
            _refuse(f"there are no cells in {PUBLISHED}. The target publish adds a study's finished ones.")
        if folder != PUBLISHED:
            print(
                f"There is no {PUBLISHED} here, so these are emolet's own published cells.", file=sys.stderr
            )
        return digest_bytes(folder, [*folder.glob("*/**/*.*"), *folder.glob("*.json")])

    def _spare_snakemake_work(self) -> None:
        """Together these would take a quarter of a large dry run."""
        # The graph is many small objects that all stay.
        gc.set_threshold(100_000)
        spare_last_collection()
        # Snakemake asks for a function's signature several times a job, and Python works it out anew.
        for name, function in vars(StudyWorkflow).items():
            if inspect.isfunction(function) and not name.startswith("_"):
                setattr(self, name, _with_signature(partial(function, self)))

    def _job(self, wildcards: Any) -> Job:
        self.has_jobs = True
        if not (job := self._jobs.get(frozenset(wildcards.items()))):
            raise WorkflowError(f"the active study has no job for {wildcards}")
        return job

    def _final(self, wildcards: Any) -> list[str]:
        dataset, system = wildcards.dataset, wildcards.system
        if not (markers := self._finals.get((dataset, system))):
            # An exception would make Snakemake take another study's file for a finished one.
            _refuse(
                f"{final_model(dataset, system)}: the active study has no system '{system}' on '{dataset}'"
            )
        return markers

    def _calibrating(self, finals: list[str]) -> list[str]:
        each = max(1, _MOST_CALIBRATING_CELLS // len(finals)) if self.config.calibrate_on == "folds" else 0
        return [cell for final in finals for cell in self.plan.folds[final][:each]]

    def _usable(self, markers: list[str]) -> list[str]:
        """Where a marker has outlived its result, or the result is damaged, its job runs again."""
        for marker in markers:
            if self._exists(marker) and not self.is_finished(marker):
                self._force(marker)
        return markers

    def _require_current(
        self, folder: Path, sources: str, output: str = "", inputs: Sequence[str] = ()
    ) -> None:
        self._redo_unless(
            folder / output, lambda: is_made_from(folder, sources) and all(map(self.is_finished, inputs))
        )

    def _redo_unless(self, output: Path, is_current: Callable[[], bool]) -> None:
        """For outputs of fixed name. Snakemake would miss a change of study when `.snakemake/` is gone."""
        if output.exists() and not is_current():
            self._force(str(output))

    def _force(self, output: str) -> None:
        """As `--forcerun` does, but without making it a target."""
        self.workflow.dag.forcefiles.add(output)


def _list_file(cells: str) -> str:
    return f"results/studies/{fingerprint(cells)}/cells.json"


def _with_signature(function: Any) -> Any:
    function.__signature__ = inspect.signature(function)
    return function


def _refuse(problem: object) -> NoReturn:
    """Snakemake would add a stack trace to any exception."""
    sys.exit(f"error: {problem}")
