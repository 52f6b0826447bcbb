"""Reading a study's cells into comparisons: all systems on one dataset under one protocol."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from emolet.config.cross_corpus import CROSS_CORPUS, POOLED_PROTOCOLS
from emolet.config.presentation import Presentation
from emolet.config.sweep import LEARNING_RATE, Point, swept_system
from emolet.config.system import swept_rates
from emolet.errors import InputError
from emolet.evaluation.names import dataset_name, protocol_name, system_name, with_remarks
from emolet.store.cell_files import read_clips, read_predictions, read_split, read_table
from emolet.store.cells import (
    FINISHED,
    FRONTEND_FILE,
    MAJORITY,
    CellEntry,
    best_on_validation,
    is_adapted,
    protocol_names,
    read_record,
)

PREDICTION_COLUMNS = ["system", "seed", "clip_id", "speaker", "label", "predicted"]
# Flags for data that is not real speech with emotion labels, and how a title names each.
KINDS = {"synthetic": "synthetic", "simulated": "simulated telephone", "clustered": "cluster labels"}


class Trial(NamedTuple):
    """A trained cell, with the system that it counts for. Outside a sweep, its `point` is empty."""

    entry: CellEntry
    record: dict[str, Any]
    system: str
    point: Point


@dataclass(frozen=True, eq=False)
class Comparison:
    """The cells that share a dataset, a protocol and a number of folds, and so the splits of each seed.

    Of a swept system, all but `trials` hold only the cell that each seed chose on its validation set.
    """

    records: dict[CellEntry, dict[str, Any]]
    manifest: pd.DataFrame  # indexed by clip_id; under cross_corpus, that of the whole pool
    splits: pd.DataFrame  # seed, clip_id, speaker, part
    predictions: pd.DataFrame  # PREDICTION_COLUMNS and p_<class>, for the finished cells
    protocol: str  # such as `speaker`; or `speaker_10fold`, beside the same protocol with other folds
    trials: list[Trial]
    presentation: Presentation
    study_systems: tuple[str, ...]  # those of all comparisons, so that each keeps its style in figures

    @property
    def first(self) -> CellEntry:
        """A cell that stands for all in what they share."""
        return next(iter(self.records))

    @property
    def dataset(self) -> str:
        return self.first.dataset

    @property
    def base_protocol(self) -> str:
        """The `protocol` without any number of folds."""
        return self.first.protocol

    @cached_property
    def every_point(self) -> Comparison:
        """The comparison in which each point of a sweep is a system. Nothing may be chosen by its scores."""
        trials = [trial._replace(system=trial.entry.system) for trial in self.trials]
        if trials == self.trials:
            return self
        return _read_comparison(trials, self.protocol, self.presentation, self.study_systems)

    @property
    def folds(self) -> int:
        return self.first.folds

    @cached_property
    def pool(self) -> list[str]:
        """The datasets of the protocol `cross_corpus`. Under other protocols, none."""
        return sorted(self.manifest["dataset"].unique()) if self.protocol in POOLED_PROTOCOLS else []

    @property
    def trained_on(self) -> list[str]:
        if self.protocol == CROSS_CORPUS:
            return [name for name in self.pool if name != self.dataset]
        return [self.dataset]

    @property
    def own_clips(self) -> pd.DataFrame:
        """The rows of the manifest that belong to the comparison's own dataset."""
        return self.manifest[self.manifest["dataset"] == self.dataset] if self.pool else self.manifest

    @cached_property
    def uses_all_clips(self) -> bool:
        """False where the splits leave clips out, as for `rare_labels` or for fitting clusters."""
        return not self.splits["part"].eq("unused").any()

    @cached_property
    def identity(self) -> dict[str, Any]:
        """The columns that every file repeats, so that no row hides what speech it came from."""
        own = {key: getattr(self.first, key) for key in ("dataset", "protocol", "synthetic", "simulated")}
        own["protocol"] = self.protocol
        if self.pool:
            own["shared_classes"] = ", ".join(self.classes)
        return own | {"clustered": "clustered" in self.manifest and bool(self.manifest["clustered"].any())}

    @property
    def dataset_title(self) -> str:
        """Such as `EMO-DB` or `Demo (synthetic)`."""
        kinds = [words for kind, words in KINDS.items() if self.identity[kind]]
        return with_remarks(self.dataset_name(self.dataset), *kinds)

    @property
    def protocol_title(self) -> str:
        names = self.presentation.names
        if self.protocol == self.base_protocol or self.protocol in names:
            return protocol_name(self.protocol, names)
        return f"{protocol_name(self.base_protocol, names)}, {self.folds} folds"

    @property
    def title(self) -> str:
        """Such as `EMO-DB (unseen speakers)`."""
        return with_remarks(self.dataset_title, self.protocol_title)

    def dataset_name(self, dataset: str) -> str:
        """The display name of this dataset or another."""
        return dataset_name(dataset, self.presentation.names)

    def name(self, system: str) -> str:
        """The system's display name, which says whether it is pretrained or adapted."""
        return self._names.get(system) or system_name(system, self.presentation.names)

    @cached_property
    def _names(self) -> dict[str, str]:
        names = {}
        for system in self.study_systems:
            name = system_name(system, self.presentation.names)
            marks = [mark for mark in ("pretrained", "adapted") if getattr(self, mark)(system)]
            names[system] = with_remarks(
                name, *(mark for mark in marks if mark not in re.split(r"[ (),]", name))
            )
        # No two rows of a table may look alike.
        uses = Counter([*names.values(), system_name(MAJORITY, self.presentation.names)])
        return {
            system: with_remarks(name, system) if uses[name] > 1 else name for system, name in names.items()
        }

    @property
    def training_title(self) -> str:
        """What follows the words `trained on`."""
        return f"the corpora other than {self.title}" if self.protocol == CROSS_CORPUS else self.title

    def with_identity(self, rows: pd.DataFrame) -> pd.DataFrame:
        """`rows`, between the columns of `identity`."""
        return stacked([self], lambda _: rows)

    @property
    def systems(self) -> list[str]:
        return list(self._cells)

    @cached_property
    def classes(self) -> pd.Index:
        """All that are labelled or predicted, by name."""
        return pd.Index(sorted({*self.manifest["label"].unique(), *self.predictions["predicted"].unique()}))

    def seeds(self, system: str) -> list[int]:
        """All seeds of a system, whether their cells finished or diverged."""
        cells = self.records if system == MAJORITY else self._cells.get(system, [])
        return sorted({entry.seed for entry in cells})

    def finished(self, system: str) -> list[CellEntry]:
        """The cells of a system that did not diverge."""
        return [entry for entry in self._cells.get(system, []) if self.records[entry]["status"] == FINISHED]

    def diverged(self, system: str) -> int:
        """How many cells of a system diverged."""
        return len(self._cells.get(system, [])) - len(self.finished(system))

    def settings(self, system: str) -> dict[str, Any]:
        """The system's settings as its cells stored them, by part: frontend, model, training and gan.

        Of a swept system, they are those that its first seed chose.
        """
        stored = self.records[self._cells[system][0]]
        return {"frontend": {}, "model": {}, "training": {}, "gan": {}} | stored.get("settings", {})

    def kind(self, system: str, part: str) -> str | None:
        """The kind of the system's `frontend` or `model`."""
        return self.settings(system)[part].get("kind")

    def adapted(self, system: str) -> bool:
        """Whether the system heard unlabelled clips of each test speaker."""
        return system in self._cells and is_adapted(self.records[self._cells[system][0]])

    def pretrained(self, system: str) -> bool:
        """Whether the system starts from weights that emolet has pretrained."""
        return system in self._cells and self.kind(system, "frontend") == "distilled"

    def heard_in_pretraining(self, system: str) -> bool:
        """Whether those weights heard the corpus that they are tested on."""
        origins = (self.records[cell].get("provenance", {}) for cell in self._cells.get(system, []))
        return any(origin.get("heard_in_pretraining") for origin in origins)

    def trained_on_degraded_audio(self, system: str) -> bool:
        """Whether the system's training added noise, echo or narrow channels."""
        return any(self.settings(system)["training"].get(key) for key in ("noise", "narrowing", "echo"))

    def attached(self, name: str, system: str) -> pd.DataFrame:
        """An attachment of the system's finished cells, stacked, with a column `seed`. It may be empty."""
        cells = [entry for entry in self.finished(system) if name in entry.attachments]
        return _read_by_seed({entry.seed: entry.attachments[name] for entry in cells})

    def stored(self, file: str, system: str) -> pd.DataFrame:
        """As `attached`, for a CSV file in the cells' folders."""
        files = {entry.seed: entry.folder / file for entry in self.finished(system)}
        return _read_by_seed({seed: path for seed, path in files.items() if path.exists()})

    def frontend_parameters(self, system: str) -> pd.DataFrame:
        """The `stored` ones. If folds chose unlike front-ends, only of the cells that are like the first."""
        cells = self.finished(system)
        frontends = [self.records[cell].get("settings", {}).get("frontend") for cell in cells]
        alike = [cell.seed for cell, own in zip(cells, frontends, strict=True) if own == frontends[0]]
        rows = self.stored(FRONTEND_FILE, system)
        return rows[rows["seed"].isin(alike)].dropna(axis=1, how="all") if len(rows) else rows

    def predictions_of(self, system: str) -> pd.DataFrame:
        """Ordered by seed and clip_id. `MAJORITY` is a system of every comparison."""
        if system == MAJORITY:
            return self._majority_predictions
        return self._by_system.get(system, self.predictions[:0])

    @cached_property
    def _cells(self) -> dict[str, list[CellEntry]]:
        cells: dict[str, list[CellEntry]] = {}
        for entry in self.records:
            cells.setdefault(entry.system, []).append(entry)
        return cells

    @cached_property
    def _by_system(self) -> dict[Any, pd.DataFrame]:
        return dict(iter(self.predictions.groupby("system")))

    @cached_property
    def _majority_predictions(self) -> pd.DataFrame:
        clips = self.splits.join(self.manifest["label"], on="clip_id")
        # `mode` sorts, so a tie goes to the first class by name, whatever the order of the rows.
        commonest = clips[clips["part"] == "train"].groupby("seed")["label"].agg(lambda x: x.mode()[0])
        return clips[clips["part"] == "test"].join(commonest.rename("predicted"), on="seed", how="inner")


def read_comparisons(
    cells: Sequence[CellEntry], presentation: Presentation | None = None
) -> list[Comparison]:
    """One comparison for each dataset, protocol and number of folds, in the order of their first cells."""
    if not cells:
        raise InputError("The study has no cells. Give it at least one of datasets, systems and seeds each.")
    grouped: dict[tuple[str, str, int], dict[tuple[str, int], CellEntry]] = {}
    for entry in cells:
        if entry.system == MAJORITY:
            raise InputError(f"systems: the name {MAJORITY!r} belongs to the baseline. Choose another.")
        # Grids may overlap, and a cell that two of them list counts once.
        known = grouped.setdefault(entry.comparison, {})
        first = known.setdefault((entry.system, entry.seed), entry)
        if first.folder != entry.folder:
            raise InputError(
                f"{first.folder} and {entry.folder} both claim {entry.system!r}, seed {entry.seed}, on "
                f"{entry.dataset!r} under {entry.protocol!r}. Give each system its own name."
            )
    trials, names = {key: _trials(list(own.values())) for key, own in grouped.items()}, protocol_names(cells)
    systems = tuple(dict.fromkeys(trial.system for own in trials.values() for trial in own))
    presentation = presentation or Presentation()
    presentation.check_reference({*systems, *(swept_system(entry.system) for entry in cells)})
    return [_read_comparison(own, names[key], presentation, systems) for key, own in trials.items()]


def stacked(comparisons: Iterable[Comparison], rows_of: Callable[[Comparison], pd.DataFrame]) -> pd.DataFrame:
    """The rows of all comparisons, between the columns that say where each comes from.

    If any system is adapted, rows that name a system get the column `adapted`; and so for other flags.
    """
    pairs = [(comparison, rows_of(comparison)) for comparison in comparisons]
    for flag in ("adapted", "pretrained", "heard_in_pretraining"):
        if any(getattr(comparison, flag)(system) for comparison, _ in pairs for system in comparison.systems):
            pairs = [(comparison, _with_flag(flag, comparison, rows)) for comparison, rows in pairs]
    frames = [rows.assign(**comparison.identity) for comparison, rows in pairs]
    # An empty frame would blur the columns' types, so it only serves where no other gives the header.
    rows = pd.concat([frame for frame in frames if len(frame)] or frames[:1], ignore_index=True)
    first, last = ["dataset", "protocol"], list(KINDS)
    return rows[[*first, *(column for column in rows if column not in first + last), *last]]


def _with_flag(flag: str, comparison: Comparison, rows: pd.DataFrame) -> pd.DataFrame:
    flagged = list(filter(getattr(comparison, flag), comparison.systems))
    columns = {"system": flag, "other": f"other_{flag}"}
    return rows.assign(**{column: rows[key].isin(flagged) for key, column in columns.items() if key in rows})


def _trials(entries: list[CellEntry]) -> list[Trial]:
    rates, trials = swept_rates(swept_system(entry.system) for entry in entries), []
    for entry in entries:
        system, point = swept_system(entry.system), entry.point
        if system in rates:
            system, point = rates[system][0], {LEARNING_RATE: rates[system][1]} | point
        trials.append(Trial(entry, read_record(entry.folder), system, point))
    unswept = {trial.system for trial in trials if not trial.point}
    return [
        trial._replace(system=f"{trial.system}+sweep") if trial.point and trial.system in unswept else trial
        for trial in trials
    ]


def _chosen(trials: list[Trial]) -> dict[CellEntry, dict[str, Any]]:
    rivals: dict[tuple[str, int], dict[CellEntry, dict[str, Any]]] = {}
    for entry, record, system, _ in trials:
        rivals.setdefault((system, entry.seed), {})[entry] = record
    best = {key: best_on_validation(records) for key, records in rivals.items()}
    return {replace(entry, system=key[0]): rivals[key][entry] for key, entry in best.items()}


def _read_comparison(
    trials: list[Trial], protocol: str, presentation: Presentation, systems: tuple[str, ...]
) -> Comparison:
    records = _chosen(trials)
    entries = list(records)
    manifest = read_clips(entries[0].manifest, ["speaker", "label"])
    labels = dict(zip(manifest["clip_id"].to_pylist(), manifest["label"].to_pylist(), strict=True))
    splits, tested, predictions = {}, {}, []
    for entry in sorted(entries, key=lambda entry: entry.seed):
        if entry.seed not in splits:
            splits[entry.seed], tested[entry.seed] = read_split(entry, labels)
        if records[entry]["status"] == FINISHED:
            predictions.append(read_predictions(entry, tested[entry.seed]))
    if predictions:
        stacked = pa.concat_tables(predictions, promote_options="permissive").combine_chunks().to_pandas()
    else:
        stacked = pd.DataFrame(columns=PREDICTION_COLUMNS, dtype="string").astype({"seed": int})
    return Comparison(
        records,
        manifest.to_pandas().set_index("clip_id"),
        splits=pa.concat_tables(splits.values(), promote_options="permissive").to_pandas(),
        predictions=stacked[[*PREDICTION_COLUMNS, *stacked.filter(regex="^p_")]],
        protocol=protocol,
        trials=trials,
        presentation=presentation,
        study_systems=systems,
    )


def _read_by_seed(files: dict[int, Path]) -> pd.DataFrame:
    tables = [read_table(path).assign(seed=seed) for seed, path in files.items()]
    return pd.concat([table for table in tables if len(table)] or [pd.DataFrame()], ignore_index=True)
