"""Reading published cells. No file lists them, so two such folders merge by copying one into the other.

names.json, if there is one: the keys `names` and `reference`, as in a study
<dataset>/corpus.json, clips.json, check.txt, manifest.parquet, and any attributes.parquet
<dataset>/<protocol>/split<seed>.parquet
<dataset>/<protocol>/<system>/seed<seed>/cell.json, and the cell's other small files

The protocols that pool datasets keep the files of the first line in their own folder.
A protocol's further fold counts have folders such as `speaker_10fold`.
"""

import json
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from emolet.config.builtin import SYSTEMS
from emolet.config.cross_corpus import POOLED_PROTOCOLS
from emolet.config.presentation import Presentation
from emolet.config.study import PROTOCOLS, TABLE3_SYSTEMS
from emolet.corpora import ATTRIBUTES_FILE, CLIPS_FILE
from emolet.corpora.builtin import CORPORA
from emolet.corpora.digests import digest_of
from emolet.errors import InputError
from emolet.store.cell_files import read_clips
from emolet.store.cells import (
    PREDICTIONS_FILE,
    PUBLICATION,
    RECORD_FILE,
    CellEntry,
    flat_settings,
    read_cell_list,
    read_json,
    read_record,
)

CORPUS_FILE = "corpus.json"
NAMES_FILE = "names.json"
MANIFEST_FILE = "manifest.parquet"

# For each column of names, what each name is published as.
Aliases = dict[str, dict[str, str]]


class Published(NamedTuple):
    """A published cell: where its files are, and the content of its cell.json."""

    entry: CellEntry
    record: dict[str, Any]


def place(root: Path, dataset: str, protocol: str, system: str, seed: int) -> dict[str, Any]:
    """The paths of a published cell, by the fields of `CellEntry`."""
    return {
        "folder": root / dataset / protocol / system / f"seed{seed}",
        "split": root / dataset / protocol / f"split{seed}.parquet",
        "manifest": _clips_folder(root, dataset, protocol) / MANIFEST_FILE,
    }


def _clips_folder(root: Path, dataset: str, protocol: str) -> Path:
    return root / dataset / protocol if protocol in POOLED_PROTOCOLS else root / dataset


def read_published(root: Path) -> list[Published]:
    """All cells under `root`, which must agree with each other and with the splits and clips beside them."""
    corpus_of, digests = cache(read_json), {"clips": cache(clips_digest), "split": cache(split_digest)}
    cells = []
    for file in root.glob(f"*/*/*/seed*/{RECORD_FILE}"):
        dataset, protocol, system, name = file.parent.relative_to(root).parts
        record, corpus = (
            read_record(file.parent),
            corpus_of(_clips_folder(root, dataset, protocol) / CORPUS_FILE),
        )
        stated = record.get(PUBLICATION, {})
        if name != f"seed{stated.get('seed')}":
            raise InputError(f"{file.parent} was not put there by the target publish. Delete it.")
        attributes = _clips_folder(root, dataset, protocol) / ATTRIBUTES_FILE
        entry = CellEntry(
            dataset,
            re.sub(r"_\d+fold$", "", protocol),
            system,
            stated["seed"],
            stated["folds"],
            **place(root, dataset, protocol, system, stated["seed"]),
            **{key: corpus[key] for key in ("synthetic", "simulated", "reader")},
            attachments={
                path.stem: path for path in file.parent.glob("[!.]*.parquet") if path.name != PREDICTIONS_FILE
            },
            point=stated.get("point", {}),
            attributes=attributes if attributes.exists() else None,
        )
        for key, path in {"clips": entry.manifest, "split": entry.split}.items():
            if digests[key](path) != stated[key]:
                raise InputError(
                    f"{file.parent} was not trained on {path}: folders of unlike studies were merged. "
                    "Delete the cells of one, and publish the other again."
                )
        cells.append(Published(entry, record))
    cells.sort(key=lambda cell: _order(cell.entry))
    require_agreement(cells)
    return cells


def require_agreement(cells: Iterable[Published]) -> None:
    """One corpus a dataset, one split a seed, one configuration a system. The first cell sets each."""
    agreed: dict[tuple[str, Path], tuple[Any, CellEntry]] = {}
    conflicts: dict[Path, str] = {}
    for entry, record in cells:
        stated, system = record[PUBLICATION], entry.folder.parent
        claims = [
            ("other clips, labels or preprocessing", entry.manifest.parent, stated["clips"]),
            ("another number of folds", system.parent, stated["folds"]),
            (f"another split for seed {entry.seed}", system.parent, stated["split"]),
            ("other settings", system, flat_settings(record["settings"])),
        ]
        for what, folder, claim in claims:
            known, first = agreed.setdefault((what, folder), (claim, entry))
            if claim != known:
                detail = _differences(known, claim) if isinstance(claim, dict) else ""
                message = f"{entry.system}, seed {entry.seed}, has {what} than {first.folder}{detail}"
                conflicts.setdefault(
                    folder, f"{message}. To replace what is there, delete {folder} and publish again."
                )
                break
    if conflicts:
        raise InputError("\n  ".join(["Published cells must agree, and these do not:", *conflicts.values()]))


def clips_digest(manifest: Path, aliases: Aliases | None = None) -> str:
    """Identifies a dataset's clips, speakers, labels and preprocessing, under their published names."""
    preparation = read_json(manifest.with_name(CLIPS_FILE))["preprocessing"]
    # A later release may know more steps, which are off for this corpus.
    steps = {step: how for step, how in preparation.items() if how}
    return _digest(manifest, ["speaker", "label"], aliases or {}, steps)


def split_digest(split: Path, aliases: Aliases | None = None) -> str:
    """Identifies which clips a split puts into the training, validation and test sets."""
    return _digest(split, ["part"], aliases or {})


def _digest(path: Path, columns: list[str], aliases: Aliases, *more: Any) -> str:
    """Of the content as published, since the bytes of a Parquet file depend on the library that wrote it."""
    content = read_clips(path, columns).select(["clip_id", *columns]).to_pydict()
    for column in content.keys() & aliases.keys():
        content[column] = [aliases[column].get(name, name) for name in content[column]]
    return digest_of([content, *more])[:12]


def _differences(known: dict[str, Any], new: dict[str, Any]) -> str:
    keys = sorted(key for key in known.keys() | new.keys() if known.get(key, ...) != new.get(key, ...))
    changes = [f"{key} is {new.get(key, 'absent')}, not {known.get(key, 'absent')}" for key in keys]
    if len(changes) > 4:
        changes[4:] = ["and more"]
    return f" ({'; '.join(changes)})"


def _order(entry: CellEntry) -> tuple[Any, ...]:
    """What is built in comes in its own order, and the rest after it by name."""

    def rank(name: str, known: Iterable[str]) -> int:
        return [*known, name].index(name)

    corpus = entry.synthetic, rank(entry.reader, CORPORA), entry.dataset, rank(entry.protocol, PROTOCOLS)
    return (
        *corpus,
        entry.split.parent.name,
        rank(entry.system.partition("+")[0], [*TABLE3_SYSTEMS, *SYSTEMS]),
        entry.system,
        entry.seed,
    )


def with_published_names(presentation: Presentation, cells: Path) -> Presentation:
    """`presentation` on top of the one in `cells`, if that is a folder of published cells which has one."""
    if not (file := cells / NAMES_FILE).exists():
        return presentation
    try:
        stored = Presentation.parse(json.loads(file.read_bytes()))
    except (ValueError, InputError) as error:
        raise InputError(f"{file}: {error}") from None
    reference = presentation.reference or stored.reference
    return Presentation(reference=reference, names=stored.names | presentation.names)


def read_cells(path: Path) -> list[CellEntry]:
    """Those of a folder of published cells, or those that a study's list names."""
    return [cell.entry for cell in read_published(path)] if path.is_dir() else read_cell_list(path)
