"""Which results no study uses any more. When in doubt they are kept, with the reason."""

import re
import shutil
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from emolet.atomic import PARTIAL_FILES
from emolet.config.cross_corpus import POOLED
from emolet.errors import InputError
from emolet.pipeline.config_files import parse_study, read_config
from emolet.pipeline.finished import CHECKSUMS_FILE, is_finished
from emolet.pipeline.paths import MARKER, MARKERS, RESULTS, log_of
from emolet.pipeline.plan import Plan, plan_study
from emolet.pipeline.runs import Run, read_run, run_files
from emolet.store.cells import RECORD_FILE

# Downloads stay, since they may be hard to get again.
_FOLDERS = [
    re.sub(r"[^/]*\{.*?\}[^/]*", "*", marker).removesuffix(f"/{MARKER}")
    for rule, marker in MARKERS.items()
    if rule not in ("download_corpus", "measure_cell")
]
# Only what the workflow has named is ever removed.
_FOLDER = re.compile(r"(seed\d+-)?[0-9a-f]{12}")
_MEASURE = re.compile(r"\w+-[0-9a-f]{12}\.parquet")


@dataclass
class Keeping:
    """What the studies of a folder still need."""

    studies: list[str] = field(default_factory=list)
    results: set[Path] = field(default_factory=set)
    datasets: set[str] = field(default_factory=set)  # All results of these stay.
    known: set[Path] | None = None  # If given, a result that is not among these stays too.
    reasons: list[str] = field(default_factory=list)

    def keep(self, plan: Plan) -> None:
        self.results |= {job.result for job in plan.jobs.values()}

    def keep_present(self, name: str, plan: Plan) -> None:
        """Also the older results of a dataset, as long as those of the study cannot replace them."""
        self.keep(plan)
        doubts = {}
        for cell in (plan.jobs[marker] for marker in plan.cells if not is_finished(marker)):
            if any(cell.result.parent.glob(f"seed{cell.wildcards['seed']}-*/{RECORD_FILE}")):
                doubts[cell.wildcards["dataset"]] = "it has not yet trained the cells that would replace them"
        for dataset in plan.datasets.values():
            if dataset.contents and (dataset.contents.problems or not dataset.contents.clips):
                doubts[dataset.name] = "some of the audio or the labels cannot be read"
        if reasons := [doubts[dataset] for dataset in plan.pool if dataset in doubts]:
            # The cells of each of these rest on all the others.
            doubts = dict.fromkeys([*plan.pool, POOLED], reasons[0]) | doubts
        self.datasets |= doubts.keys()
        self.reasons += [
            f"All results of {dataset} stay for {name}: {why}." for dataset, why in doubts.items()
        ]


def keep_named(plans: dict[str, Plan]) -> Keeping:
    keeping = Keeping(list(plans))
    for name, plan in plans.items():
        keeping.keep_present(name, plan)
    return keeping


def keep_recorded() -> Keeping:
    """Each set of arguments that has run here: as it is now, and back to its last run that finished."""
    histories: dict[str, list[Run]] = defaultdict(list)
    for run in map(read_run, reversed(run_files())):
        histories[run.name].append(run)
    if not histories:
        raise InputError("no study has run in this folder; name the config files of those to keep")
    known = {job.result for runs in histories.values() for run in runs for job in run.plan.jobs.values()}
    keeping = Keeping(list(histories), known=known)
    for name, runs in histories.items():
        finished = (number for number, run in enumerate(runs) if all(map(is_finished, run.plan.cells)))
        kept = runs[: next(finished, len(runs)) + 1]
        try:
            if runs[0].snakefile:
                raise InputError("its Snakefile may choose the config")
            keeping.keep_present(name, plan_study(parse_study(read_config(*runs[0].options), None)))
        except (InputError, OSError) as error:
            keeping.reasons.append(f"All results of {name} stay, as what it needs now is unknown: {error}")
            kept = runs
        for run in kept:
            keeping.keep(run.plan)
    return keeping


def find_unused(keeping: Keeping) -> list[Path]:
    """Folders of results; and within those that stay, old measures and what killed writers left."""
    unused: list[Path] = []
    strangers = 0
    for path in _results():
        if path.match(PARTIAL_FILES):
            is_unused = True
        elif path in keeping.results or path.parts[2] in keeping.datasets:
            is_unused = False
        else:
            is_unused = keeping.known is None or path in keeping.known
            strangers += not is_unused
        if is_unused and (not unused or not path.is_relative_to(unused[-1])):
            unused.append(path)
    if strangers:
        keeping.reasons.append(
            f"No recorded run made {strangers} results. They stay, unless you name the studies to keep."
        )
    return unused


def megabytes(path: Path) -> float:
    return sum(file.lstat().st_size for file in (path, *path.rglob("*")) if file.is_file()) / 1e6


def remove(path: Path) -> None:
    if path.is_dir():
        # First, so that what an interrupted removal leaves is never taken for a result.
        for name in (MARKER, RECORD_FILE, CHECKSUMS_FILE):
            (path / name).unlink(missing_ok=True)
        shutil.rmtree(path)
    else:
        path.with_suffix(f".{MARKER}").unlink(missing_ok=True)
        path.unlink()
    log = log_of(path)
    log.unlink(missing_ok=True)
    (RESULTS / "benchmarks").joinpath(*log.parts[2:]).with_suffix(".tsv").unlink(missing_ok=True)


def _results() -> Iterator[Path]:
    for folder in (folder for pattern in _FOLDERS for folder in sorted(Path().glob(pattern))):
        if _FOLDER.fullmatch(folder.name) and folder.is_dir() and not folder.is_symlink():
            yield folder
            files = sorted(folder.iterdir())
            yield from (file for file in files if file.match(PARTIAL_FILES) or _MEASURE.fullmatch(file.name))
