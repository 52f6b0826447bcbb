"""The kinds of job. Each job is known by its one declared file, which it writes last."""

from dataclasses import dataclass
from pathlib import Path

from emolet.config.corpus import CorpusSettings
from emolet.config.kinds import FrontendSettings
from emolet.config.measures import MeasureSettings
from emolet.config.system import System
from emolet.config.training import Degradation, GANSettings
from emolet.corpora import catalogue
from emolet.store.cells import CellEntry

RESULTS = Path("results")
LOGS = RESULTS / "logs"
SCRATCH = Path(".snakemake/emolet")
# The folders of results, under RESULTS, that are named by fingerprints.
STAGES = ("downloads", "clips", "splits", "features", "generated", "cells", "groups")
# The split of a final model: no test part.
FINAL = "final"
GAN_STATISTICS_FILE = "statistics.parquet"


@dataclass(frozen=True)
class Job:
    file: Path

    @property
    def needs(self) -> list[Job]:
        return []

    @property
    def title(self) -> str:
        raise NotImplementedError


@dataclass(frozen=True)
class Download(Job):
    corpus: CorpusSettings

    @property
    def title(self) -> str:
        return f"{self.corpus.reader} download"


@dataclass(frozen=True)
class Dataset(Job):
    name: str
    corpus: CorpusSettings
    download: Download | None

    @property
    def manifest(self) -> Path:
        return self.file.with_name("manifest.parquet")

    @property
    def needs(self) -> list[Job]:
        return [self.download] if self.download else []

    @property
    def title(self) -> str:
        return f"{self.name} clips"


@dataclass(frozen=True)
class Split(Job):
    dataset: Dataset
    protocol: str
    folds: int
    seed: int

    @property
    def needs(self) -> list[Job]:
        return [self.dataset]

    @property
    def title(self) -> str:
        return self.title_of("split")

    def title_of(self, what: str) -> str:
        synthetic = " (synthetic)" if catalogue.is_synthetic(self.dataset.corpus) else ""
        return f"{self.dataset.name}{synthetic} {self.protocol} {what} seed {self.seed}"


@dataclass(frozen=True)
class Features(Job):
    dataset: Dataset
    frontend: FrontendSettings
    degradation: Degradation | None

    @property
    def needs(self) -> list[Job]:
        return [self.dataset]

    @property
    def title(self) -> str:
        return f"{self.dataset.name} {self.frontend.kind} features"


@dataclass(frozen=True)
class Generated(Job):
    split: Split
    features: Features
    settings: GANSettings

    @property
    def needs(self) -> list[Job]:
        return [self.split.dataset, self.split, self.features]

    @property
    def title(self) -> str:
        return self.split.title_of("GAN")


@dataclass(frozen=True)
class Cell(Job):
    name: str
    system: System
    split: Split
    features: Features | None
    generated: Generated | None

    @property
    def needs(self) -> list[Job]:
        return [job for job in (self.split.dataset, self.split, self.features, self.generated) if job]

    @property
    def title(self) -> str:
        return self.split.title_of(self.name)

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
            reader=str(dataset.corpus.reader),
        )


@dataclass(frozen=True)
class Group(Job):
    """Seeds of one system that take turns in one job. Its file says only that all of them have finished.

    Snakemake's own groups would delete the finished cells of a job that fails, and train them again.
    """

    cells: tuple[Cell, ...]

    @property
    def unfinished(self) -> list[Cell]:
        return [cell for cell in self.cells if not cell.file.exists()]

    @property
    def needs(self) -> list[Job]:
        return [need for cell in self.unfinished for need in cell.needs]

    @property
    def title(self) -> str:
        return f"{self.cells[0].title} to {self.cells[-1].split.seed}"


@dataclass(frozen=True)
class Measure(Job):
    name: str
    settings: MeasureSettings
    cell: Cell
    others: tuple[Dataset, ...]

    @property
    def needs(self) -> list[Job]:
        cell = self.cell
        return [job for job in (cell, cell.split.dataset, cell.split, cell.features, *self.others) if job]

    @property
    def title(self) -> str:
        return f"{self.cell.title}, {self.name}"


def log_of(file: Path | str) -> str:
    """The log of the job that declares `file`, which may be a rule's pattern."""
    stage, *folders, name = Path(file).relative_to(RESULTS).parts
    if stage == "cells" and name.endswith(".parquet"):
        stage, folders = "measures", [*folders, name.removesuffix(".parquet")]
    return f"{LOGS.joinpath(stage, *folders)}.log"
