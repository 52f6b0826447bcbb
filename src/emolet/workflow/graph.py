"""The jobs of a study. Each is known by its one declared file, in a folder named by its fingerprint."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from emolet.analysis.cells import RECORD_FILE, CellEntry
from emolet.config.corpus import CorpusSettings
from emolet.config.frontend import FrontendSettings
from emolet.config.gan import GANSettings
from emolet.config.measures import MeasureSettings
from emolet.config.model import ModelSettings
from emolet.config.study import Study
from emolet.config.system import System
from emolet.corpora import catalogue
from emolet.workflow.fingerprints import code_fingerprint, fingerprint

RESULTS = Path("results")
SCRATCH = Path(".snakemake/emolet")
DEFAULT_FOLDS = 5
DEMO_FOLDS = 3
# The split of a final model: no test part.
FINAL = "final"
GAN_STATISTICS_FILE = "statistics.parquet"


@dataclass(frozen=True)
class Download:
    file: Path
    corpus: CorpusSettings


@dataclass(frozen=True)
class Dataset:
    file: Path
    name: str
    corpus: CorpusSettings
    folds: int
    download: Download | None

    @property
    def manifest(self) -> Path:
        return self.file.with_name("manifest.parquet")


@dataclass(frozen=True)
class Split:
    file: Path
    dataset: Dataset
    protocol: str
    folds: int
    seed: int


@dataclass(frozen=True)
class Features:
    file: Path
    dataset: Dataset
    frontend: FrontendSettings


@dataclass(frozen=True)
class Generated:
    file: Path
    split: Split
    features: Features
    settings: GANSettings


@dataclass(frozen=True)
class Cell:
    file: Path
    name: str
    system: System
    split: Split
    features: Features | None
    generated: Generated | None

    def entry(self) -> CellEntry:
        split, dataset = self.split, self.split.dataset
        return CellEntry(
            dataset=dataset.name,
            protocol=split.protocol,
            system=self.name,
            seed=split.seed,
            folds=split.folds,
            folder=self.file.parent,
            split=split.file,
            manifest=dataset.manifest,
            synthetic=catalogue.is_synthetic(dataset.corpus),
            simulated=catalogue.is_simulated(dataset.corpus),
        )


@dataclass(frozen=True)
class Measure:
    file: Path
    name: str
    settings: MeasureSettings
    cell: Cell
    others: tuple[Dataset, ...]


class Graph:
    """`cells` are the study's, `finals[dataset, system]` its final models, and `jobs` all by their file."""

    def __init__(self, study: Study, only: str | None = None) -> None:
        """`only` names the one dataset to look at, since looking means listing all its files."""
        self.study = study
        self.jobs: dict[Path, Any] = {}
        self.finals: dict[tuple[str, str], Cell] = {}
        self._datasets: dict[str, Dataset] = {}
        self.measures: dict[Path, Measure] = {}
        cells: dict[Path, Cell] = {}
        for name, protocol, system, seeds, measures in study.entries():
            if only not in (None, name):
                continue
            dataset = self._dataset(name)
            folds = 1 if protocol == "official" else dataset.folds
            splits = [self._split(dataset, protocol, folds, seed) for seed in range(seeds or folds)]
            *tested, self.finals[name, system] = self._cells(
                system, [*splits, self._split(dataset, FINAL, 1, 0)]
            )
            cells |= {cell.file: cell for cell in tested}
            for measure in measures:
                self._measure(measure, tested)
        self.cells = list(cells.values())

    def entries(self) -> list[CellEntry]:
        """The study's cells, with the files that are attached to them."""
        attached: dict[Path, dict[str, Path]] = {cell.file: {} for cell in self.cells}
        for measure in self.measures.values():
            attached[measure.cell.file][measure.name] = measure.file
        for cell in self.cells:
            if cell.generated:
                attached[cell.file]["gan"] = cell.generated.file.with_name(GAN_STATISTICS_FILE)
        return [replace(cell.entry(), attachments=attached[cell.file]) for cell in self.cells]

    @cached_property
    def tables_fingerprint(self) -> str:
        return fingerprint(
            [str(cell.file) for cell in self.cells], code_fingerprint("emolet.analysis.tables")
        )

    def _add(self, kind: type, file: Path, *details: Any) -> Any:
        return self.jobs.setdefault(file, kind(file, *details))

    def _dataset(self, name: str) -> Dataset:
        if name not in self._datasets:
            corpus = catalogue.resolve_corpus(name, self.study.corpora.get(name, CorpusSettings()))
            download = None
            if key := catalogue.download_key(corpus):
                download = self._add(
                    Download, RESULTS / "downloads" / str(corpus.reader) / key / "complete", corpus
                )
            code = code_fingerprint("emolet.corpora.clips", catalogue.reader_module(corpus))
            digest = fingerprint(catalogue.source_identity(corpus, SCRATCH), code)
            folds = (
                corpus.folds
                or self.study.folds
                or (DEMO_FOLDS if catalogue.is_synthetic(corpus) else DEFAULT_FOLDS)
            )
            file = RESULTS / "clips" / name / digest / "clips.json"
            self._datasets[name] = self._add(Dataset, file, name, corpus, folds, download)
        return self._datasets[name]

    def _split(self, dataset: Dataset, protocol: str, folds: int, seed: int) -> Split:
        digest = fingerprint(
            dataset.file.parent.name, protocol, folds, seed, code_fingerprint("emolet.corpora.splits")
        )
        file = RESULTS / "splits" / dataset.name / protocol / f"seed{seed}-{digest}" / "split.parquet"
        return self._add(Split, file, dataset, protocol, folds, seed)

    def _features(self, dataset: Dataset, frontend: FrontendSettings) -> Features:
        code = code_fingerprint("emolet.training.features", _module(frontend))
        settings = frontend.model_dump(mode="json"), frontend.outside_identity()
        digest = fingerprint(dataset.file.parent.name, settings, code)
        file = RESULTS / "features" / dataset.name / frontend.kind / digest / "features.parquet"
        return self._add(Features, file, dataset, frontend)

    def _cells(self, name: str, splits: list[Split]) -> list[Cell]:
        dataset = splits[0].dataset
        system = self.study.system(name, "demo" if catalogue.is_synthetic(dataset.corpus) else "cpu")
        features = self._features(dataset, system.cached) if system.cached else None
        code = code_fingerprint("emolet.training.cell", _module(system.frontend), _module(system.model))
        settings = system.model_dump(mode="json", exclude={"gan"}), system.frontend.outside_identity()
        shared = fingerprint(settings, self.study.device, features and features.file.parent.name, code)
        cells = []
        for split in splits:
            generated = None
            if features and system.gan.method != "none":
                generated = self._generated(split, features, system.gan)
            digest = fingerprint(shared, split.file.parent.name, generated and generated.file.parent.name)
            folder = RESULTS / "cells" / dataset.name / split.protocol / name / f"seed{split.seed}-{digest}"
            cells.append(self._add(Cell, folder / RECORD_FILE, name, system, split, features, generated))
        return cells

    def _generated(self, split: Split, features: Features, settings: GANSettings) -> Generated:
        upstream = split.file.parent.name, features.file.parent.name
        code = code_fingerprint("emolet.training.generation")
        digest = fingerprint(upstream, settings.model_dump(mode="json"), self.study.device, code)
        folder = RESULTS / "generated" / split.dataset.name / split.protocol / features.frontend.kind
        file = folder / f"seed{split.seed}-{digest}" / "generated.parquet"
        return self._add(Generated, file, split, features, settings)

    def _measure(self, name: str, cells: list[Cell]) -> None:
        settings, split = self.study.measure(name), cells[0].split
        if not settings.applies(cells[0].system):
            return
        others = tuple(
            self._dataset(other) for other in settings.other_datasets() if other != split.dataset.name
        )
        digest = fingerprint(
            settings.model_dump(mode="json"),
            [other.file.parent.name for other in others],
            code_fingerprint(_module(settings)),
        )
        for cell in cells[: {"all": None, "round": split.folds, "first": 1}[settings.cells]]:
            file = cell.file.with_name(f"{name}-{digest}.parquet")
            self.measures[file] = self._add(Measure, file, name, settings, cell, others)


def _module(settings: FrontendSettings | ModelSettings | MeasureSettings) -> str:
    return settings.implementation.partition(":")[0]
