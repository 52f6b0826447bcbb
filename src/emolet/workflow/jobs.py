"""What each rule does. A job imports only what it needs, since most need no torch."""

import json
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

from emolet.analysis.cells import FINISHED, MODEL_FILE, read_record
from emolet.atomic import atomic_path, write_json, write_text
from emolet.config.study import Study
from emolet.corpora import catalogue
from emolet.errors import InputError
from emolet.workflow.graph import (
    FINAL,
    GAN_STATISTICS_FILE,
    Cell,
    Dataset,
    Download,
    Features,
    Generated,
    Graph,
    Measure,
    Split,
)

_STAGES_OF_ONE_DATASET = ("clips", "splits", "features", "generated", "cells", "models")


def script(work: Callable[..., None]) -> Callable[[], None]:
    """Make `work(graph, *files)` a program, whose arguments are the study's file and then `files`."""

    @wraps(work)
    def main() -> None:
        study, *files = map(Path, sys.argv[1:])
        dataset = next((file.parts[2] for file in files if file.parts[1] in _STAGES_OF_ONE_DATASET), None)
        try:
            work(Graph(Study.parse(json.loads(study.read_text(encoding="utf-8"))), dataset), *files)
        except (InputError, OSError) as error:
            sys.exit(f"error: {error}")
        except KeyboardInterrupt:
            sys.exit(130)

    return main


def _job(graph: Graph, file: Path) -> Any:
    """The job has derived all fingerprints again, so its own is missing if anything has changed."""
    if file not in graph.jobs:
        raise InputError(f"the code or the data changed after {file.parent} was planned; run again")
    return graph.jobs[file]


@script
def check_device(graph: Graph) -> None:
    from emolet.training.device import select_device

    select_device(graph.study.device)


@script
def download_corpus(graph: Graph, file: Path) -> None:
    from emolet.corpora import download

    job: Download = _job(graph, file)
    download.download_corpus(job.corpus, file.parent)
    write_text(file, "")


@script
def prepare_clips(graph: Graph, file: Path) -> None:
    from emolet.corpora.clips import build_clips

    job: Dataset = _job(graph, file)
    build_clips(job.corpus, job.download.file.parent if job.download else None, file.parent)


@script
def split_clips(graph: Graph, file: Path) -> None:
    import pandas as pd

    from emolet.corpora.splits import make_final_split, make_split

    job: Split = _job(graph, file)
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

    job: Features = _job(graph, file)
    write_features(job.frontend, Clips(job.dataset.file.parent), file)


@script
def generate_examples(graph: Graph, file: Path) -> None:
    import pandas as pd

    from emolet.training.device import make_reproducible, select_device
    from emolet.training.generation import write_generated

    job: Generated = _job(graph, file)
    split = job.split
    write_generated(
        job.settings,
        job.features.frontend,
        split.seed,
        pd.read_parquet(split.dataset.manifest),
        pd.read_parquet(split.file),
        job.features.file,
        make_reproducible(select_device(graph.study.device)),
        file,
        file.with_name(GAN_STATISTICS_FILE),
        lambda message: print(
            f"{split.dataset.name} {split.protocol} GAN seed {split.seed}: {message}", flush=True
        ),
    )


@script
def train_cell(graph: Graph, file: Path) -> None:
    import pandas as pd

    from emolet.corpora.clips import Clips
    from emolet.training import cell
    from emolet.training.device import make_reproducible, select_device

    job: Cell = _job(graph, file)
    split, dataset = job.split, job.split.dataset
    synthetic = catalogue.is_synthetic(dataset.corpus)
    origin = {
        "dataset": dataset.name,
        "synthetic": synthetic,
        "protocol": split.protocol,
        "folds": split.folds,
        "system": job.name,
        "seed": split.seed,
        "fingerprint": file.parent.name,
    }
    title = (
        f"{dataset.name}{' (synthetic)' if synthetic else ''} {split.protocol} {job.name} seed {split.seed}"
    )
    cell.train_cell(
        job.system,
        split.seed,
        Clips(dataset.file.parent),
        pd.read_parquet(split.file),
        job.features.file if job.features else None,
        job.generated.file if job.generated else None,
        make_reproducible(select_device(graph.study.device)),
        file.parent,
        origin,
        lambda message: print(f"{title}: {message}", flush=True),
    )


@script
def measure_cell(graph: Graph, file: Path) -> None:
    """A diverged cell has no model, so its measures are empty tables."""
    from pkgutil import resolve_name

    import pandas as pd

    from emolet.corpora.clips import Clips
    from emolet.inference.model_file import read_model
    from emolet.measures.subject import Subject
    from emolet.training.device import select_device

    job: Measure = _job(graph, file)
    cell, table = job.cell, pd.DataFrame()
    if read_record(file.parent)["status"] == FINISHED:
        subject = Subject(
            *read_model(file.with_name(MODEL_FILE)),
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
    from emolet.analysis import tables

    write_text(file.with_name("table3.txt"), tables.write_tables(graph.entries(), file.parent))
    write_json(
        file,
        {
            "fingerprint": graph.tables_fingerprint,
            "study": graph.study.model_dump(mode="json", exclude_unset=True),
        },
    )
