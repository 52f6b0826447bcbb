"""What each rule does. A job imports only what it needs, since most need no torch."""

import signal
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from emolet.atomic import atomic_path, write_json, write_text
from emolet.config.builtin.custom import import_path
from emolet.corpora import catalogue
from emolet.errors import InputError
from emolet.pipeline.gpus import claim_gpu
from emolet.pipeline.graph import Graph
from emolet.pipeline.program import script
from emolet.pipeline.stages import (
    FINAL,
    GAN_STATISTICS_FILE,
    Cell,
    Dataset,
    Download,
    Features,
    Generated,
    Group,
    Job,
    Measure,
    Split,
    log_of,
)
from emolet.store.cells import FINISHED, MODEL_FILE, read_record
from emolet.training.interruption import listen

if TYPE_CHECKING:
    import torch


def check_device() -> None:
    """Print the GPUs that a local run may use, or refuse the device that is the first argument."""
    import torch

    from emolet.device import find_gpus, select_device
    from emolet.pipeline.gpus import visible_gpus

    try:
        select_device(sys.argv[1])
    except InputError as error:
        sys.exit(f"error: {error}")
    names = visible_gpus(torch.cuda.device_count())
    usable, problem = find_gpus()
    if problem:
        names = [names[number] for number in usable]
    print(",".join(names))


def _training_device(graph: Graph) -> torch.device:
    """From here on the job has a checkpoint to save, so SIGTERM waits for the end of a step."""
    from emolet.device import make_reproducible, select_device

    claim_gpu(graph.study.cluster.jobs_per_gpu)
    device = make_reproducible(select_device(graph.study.device))
    listen()
    return device


def _reporter(job: Job) -> Callable[[str], None]:
    return lambda message: print(f"{job.title}: {message}", flush=True)


@script
def download_corpus(graph: Graph, file: Path) -> None:
    from emolet.corpora import download

    job: Download = graph.jobs[file]
    download.download_corpus(job.corpus, file.parent)
    write_text(file, "")


@script
def prepare_clips(graph: Graph, file: Path) -> None:
    from emolet.corpora.clips import build_clips

    job: Dataset = graph.jobs[file]
    build_clips(job.corpus, job.download.file.parent if job.download else None, file.parent)


@script
def split_clips(graph: Graph, file: Path) -> None:
    import pandas as pd

    from emolet.corpora.splits import make_final_split, make_split

    job: Split = graph.jobs[file]
    manifest = pd.read_parquet(job.dataset.manifest)
    try:
        split = (
            make_final_split(manifest, job.seed)
            if job.protocol == FINAL
            else make_split(manifest, job.protocol, job.folds, job.seed)
        )
    except InputError as error:
        raise InputError(f"dataset {job.dataset.name}: {error}") from None
    with atomic_path(file) as partial:
        split.to_parquet(partial, index=False)


@script
def cache_features(graph: Graph, file: Path) -> None:
    from emolet.corpora.clips import Clips
    from emolet.training.features import write_features

    job: Features = graph.jobs[file]
    write_features(job.frontend, Clips(job.dataset.file.parent), file, job.degradation)


@script
def generate_examples(graph: Graph, file: Path) -> None:
    import pandas as pd

    from emolet.training.gan.generation import write_generated

    job: Generated = graph.jobs[file]
    split = job.split
    write_generated(
        job.settings,
        job.features.frontend,
        split.seed,
        pd.read_parquet(split.dataset.manifest),
        pd.read_parquet(split.file),
        job.features.file,
        _training_device(graph),
        file,
        file.with_name(GAN_STATISTICS_FILE),
        _reporter(job),
        job.features.degradation,
    )


@script
def train_cell(graph: Graph, file: Path) -> None:
    import pandas as pd

    from emolet.corpora.clips import Clips
    from emolet.training import cell

    job: Cell = graph.jobs[file]
    split, dataset = job.split, job.split.dataset
    origin = {
        "dataset": dataset.name,
        "synthetic": catalogue.is_synthetic(dataset.corpus),
        "protocol": split.protocol,
        "folds": split.folds,
        "system": job.name,
        "seed": split.seed,
        "fingerprint": file.parent.name,
    }
    cell.train_cell(
        job.system,
        split.seed,
        Clips(dataset.file.parent),
        pd.read_parquet(split.file),
        job.features.file if job.features else None,
        job.generated.file if job.generated else None,
        _training_device(graph),
        file.parent,
        origin,
        _reporter(job),
    )


@script
def train_group(graph: Graph, file: Path) -> None:
    """Each cell has its own process and log, so that one's crash leaves the others their turn."""
    job: Group = graph.jobs[file]
    command, failed = [sys.executable, str(Path(sys.argv[0]).with_name("train_cell.py")), sys.argv[1]], []
    for cell in job.unfinished:
        log = Path(log_of(cell.file))
        log.parent.mkdir(parents=True, exist_ok=True)
        _reporter(cell)(f"see {log}")
        with (
            log.open("wb") as stream,
            subprocess.Popen([*command, cell.file], stdout=stream, stderr=stream) as process,
        ):
            try:
                process.wait()
            except SystemExit:
                process.send_signal(signal.SIGTERM)
                raise
        if process.returncode:
            failed.append(log)
    if failed:
        raise InputError(f"{len(failed)} of {len(job.cells)} cells failed; see {', '.join(map(str, failed))}")
    write_text(file, "")


@script
def measure_cell(graph: Graph, file: Path) -> None:
    """A diverged cell has no model, so its measures are empty tables."""
    from pkgutil import resolve_name

    import pandas as pd

    from emolet.corpora.clips import Clips
    from emolet.device import select_device
    from emolet.measures.trained_cell import TrainedCell
    from emolet.store.model_file import read_model

    job: Measure = graph.jobs[file]
    cell, table = job.cell, pd.DataFrame()
    if read_record(file.parent)["status"] == FINISHED:
        claim_gpu(graph.study.cluster.jobs_per_gpu)
        subject = TrainedCell(
            *read_model(file.with_name(MODEL_FILE), frontend=import_path(cell.system.frontend)),
            seed=cell.split.seed,
            clips=Clips(cell.split.dataset.file.parent),
            split=pd.read_parquet(cell.split.file),
            features=cell.features.file if cell.features else None,
            others={other.name: Clips(other.file.parent) for other in job.others},
            device=select_device("cpu" if graph.study.device == "cpu" else "auto"),
        )
        table = resolve_name(job.settings.implementation)(subject, job.settings)
    with atomic_path(file) as partial:
        table.to_parquet(partial, index=False, compression="zstd")


@script
def collect_model(graph: Graph, file: Path) -> None:
    folder = graph.finals[file.parent.name, file.stem].file.parent
    record = read_record(folder)
    if record["status"] != FINISHED:
        raise InputError(
            f"{file.stem} diverged in {folder}, so there is no model; lower training.learning_rate"
        )
    with atomic_path(file) as partial:
        partial.write_bytes((folder / MODEL_FILE).read_bytes())
    write_json(file.with_suffix(".json"), {"fingerprint": folder.name, **record})


@script
def write_tables(graph: Graph, file: Path) -> None:
    from emolet.report import result_tables as tables

    write_text(file.with_name("table3.txt"), tables.write_tables(graph.entries(), file.parent))
    write_json(
        file,
        {
            "fingerprint": graph.tables_fingerprint,
            "study": graph.study.model_dump(mode="json", exclude_unset=True),
        },
    )
