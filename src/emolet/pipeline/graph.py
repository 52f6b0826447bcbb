"""The jobs of a study, each in a folder that is named by its fingerprint."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from emolet.config.corpus import CorpusSettings
from emolet.config.kinds import FrontendSettings, ModelSettings
from emolet.config.measures import MeasureSettings
from emolet.config.study import Study
from emolet.config.training import Degradation, GANSettings
from emolet.corpora import catalogue
from emolet.pipeline.fingerprints import code_fingerprint, fingerprint, methods_fingerprint, outside_digests
from emolet.pipeline.stages import (
    FINAL,
    GAN_STATISTICS_FILE,
    RESULTS,
    SCRATCH,
    Cell,
    Dataset,
    Download,
    Features,
    Generated,
    Group,
    Job,
    Measure,
    Split,
)
from emolet.store.cells import RECORD_FILE, CellEntry

DEFAULT_FOLDS = 5
DEMO_FOLDS = 3
# None of the default systems has a GAN, so the demo trains a final model of this one too.
DEMO_GAN_SYSTEM = "dual_stream"


class Graph:
    """`cells` are the study's, `finals[dataset, system]` its final models, and `jobs` all by their file."""

    def __init__(self, study: Study, sources: Mapping[str, Any] = {}, only: Path | None = None) -> None:
        """`sources` has the identities of datasets that are known already, which saves listing their files.

        With `only`, the graph may lack whatever the job of that file does not need.
        """
        self.study = study
        self.sources = dict(sources)
        self.jobs: dict[Path, Any] = {}
        self.finals: dict[tuple[str, str], Cell] = {}
        self.measures: dict[Path, Measure] = {}
        self._datasets: dict[str, Dataset] = {}
        self._system = cache(study.system)
        self._splits = cache(self._make_splits)
        cells: dict[Path, Cell] = {}
        scope = _scope(only)
        for name, protocol, system, seeds, measures in study.entries():
            if (name, system)[: len(scope)] != scope:
                continue
            splits = [*self._splits(name, protocol, seeds), *self._splits(name, FINAL, 1)]
            *tested, self.finals[name, system] = self._cells(system, splits)
            cells |= {cell.file: cell for cell in tested}
            for measure in measures:
                self._measure(measure, tested)
        if not any(grid.systems for grid in (study, *study.grids.values())):
            self._add_demo_gan(scope)
        self.cells = list(cells.values())
        self.groups = self._groups(study.cluster.cells_per_job)

    def targets(self) -> list[Job]:
        """The costly results that the default target asks for."""
        finals = self.finals.values() if self.study.final_models else []
        return [*self.cells, *finals, *self.measures.values()]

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
            [str(cell.file) for cell in self.cells], code_fingerprint("emolet.report.result_tables")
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
            code = code_fingerprint(*catalogue.code_modules(corpus))
            if name not in self.sources:
                self.sources[name] = catalogue.source_identity(corpus, SCRATCH)
            digest = fingerprint(self.sources[name], code)
            file = RESULTS / "clips" / name / digest / "clips.json"
            self._datasets[name] = self._add(Dataset, file, name, corpus, download)
        return self._datasets[name]

    def _make_splits(self, name: str, protocol: str, seeds: int | None) -> list[Split]:
        dataset = self._dataset(name)
        folds = 1 if protocol in ("official", FINAL) else self._folds(dataset.corpus, protocol)
        return [self._split(dataset, protocol, folds, seed) for seed in range(seeds or folds)]

    def _folds(self, corpus: CorpusSettings, protocol: str) -> int:
        default = DEMO_FOLDS if catalogue.is_synthetic(corpus) else DEFAULT_FOLDS
        return corpus.folds or self.study.folds or catalogue.customary_folds(corpus, protocol) or default

    def _split(self, dataset: Dataset, protocol: str, folds: int, seed: int) -> Split:
        digest = fingerprint(
            dataset.file.parent.name, protocol, folds, seed, code_fingerprint("emolet.corpora.splits")
        )
        file = RESULTS / "splits" / dataset.name / protocol / f"seed{seed}-{digest}" / "split.parquet"
        return self._add(Split, file, dataset, protocol, folds, seed)

    def _features(
        self, dataset: Dataset, frontend: FrontendSettings, degradation: Degradation | None
    ) -> Features:
        code = _code("emolet.training.features", frontend)
        settings = frontend.model_dump(mode="json"), outside_digests(frontend)
        digest = fingerprint(
            dataset.file.parent.name, settings, degradation and degradation.model_dump(), code
        )
        file = RESULTS / "features" / dataset.name / frontend.kind / digest / "features.parquet"
        return self._add(Features, file, dataset, frontend, degradation)

    def _cells(self, name: str, splits: list[Split]) -> list[Cell]:
        dataset = splits[0].dataset
        if catalogue.is_synthetic(dataset.corpus):
            system = self._system(name, "demo")
        else:
            system = self._system(name, "cpu", dataset.corpus.speech is not False)
        features = (
            self._features(dataset, system.cached, system.training.degradation) if system.cached else None
        )
        code = _code("emolet.training.cell", system.frontend, system.model)
        settings = system.model_dump(mode="json", exclude={"gan"}), outside_digests(system.frontend)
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

    def _add_demo_gan(self, scope: tuple[str, ...]) -> None:
        for name in dict.fromkeys(entry.dataset for entry in self.study.entries()):
            key = name, DEMO_GAN_SYSTEM
            if key[: len(scope)] == scope and catalogue.is_synthetic(self._dataset(name).corpus):
                (self.finals[key],) = self._cells(DEMO_GAN_SYSTEM, self._splits(name, FINAL, 1))

    def _generated(self, split: Split, features: Features, settings: GANSettings) -> Generated:
        upstream = split.file.parent.name, features.file.parent.name
        code = code_fingerprint("emolet.training.gan.generation")
        digest = fingerprint(upstream, settings.model_dump(mode="json"), self.study.device, code)
        folder = RESULTS / "generated" / split.dataset.name / split.protocol / features.frontend.kind
        file = folder / f"seed{split.seed}-{digest}" / "generated.parquet"
        return self._add(Generated, file, split, features, settings)

    def _measure(self, name: str, cells: list[Cell]) -> None:
        settings, split = self.study.measure(name), cells[0].split
        if not settings.applies(cells[0].system):
            return
        left_out = (split.dataset.name, *self.study.without)
        others = tuple(self._dataset(other) for other in settings.other_datasets() if other not in left_out)
        digest = fingerprint(
            settings.model_dump(mode="json"),
            outside_digests(settings),
            [other.file.parent.name for other in others],
            code_fingerprint(_module(settings)),
        )
        for cell in cells[: split.folds if settings.cells == "repeat" else 1]:
            file = cell.file.with_name(f"{name}-{digest}.parquet")
            self.measures[file] = self._add(Measure, file, name, settings, cell, others)

    def _groups(self, size: int) -> list[Group]:
        if size == 1:
            return []
        seeds = defaultdict(list)
        for cell in self.cells:
            seeds[cell.file.parents[1].relative_to(RESULTS / "cells")].append(cell)
        groups = []
        for folder, cells in seeds.items():
            for first in range(0, len(cells), size):
                members = tuple(cells[first : first + size])
                digest = fingerprint([cell.file.parent.name for cell in members])
                groups.append(self._add(Group, RESULTS / "groups" / folder / digest / "complete", members))
        return groups


def missing(targets: Iterable[Job]) -> list[Job]:
    """The jobs that must run for `targets`, each after those that it needs."""
    found: dict[Path, Job] = {}

    def visit(job: Job) -> None:
        if job.file not in found and not job.file.exists():
            for need in job.needs:
                visit(need)
            found[job.file] = job

    for target in targets:
        visit(target)
    return list(found.values())


def _scope(file: Path | None) -> tuple[str, ...]:
    """The dataset and the system, as far as the path of a result tells them."""
    match file.parts[1:] if file else ():
        case ("cells" | "groups", dataset, _, system, *_):
            return dataset, system
        case ("splits" | "features" | "generated" | "models", dataset, *_):
            return (dataset,)
    return ()


def _code(module: str, *parts: Any) -> list[str]:
    """Digests of `module`, of the code that these settings name, and of their own methods."""
    return [code_fingerprint(module, *map(_module, parts)), *map(methods_fingerprint, map(type, parts))]


def _module(settings: FrontendSettings | ModelSettings | MeasureSettings) -> str:
    return settings.implementation.partition(":")[0]
