"""Adding a study's finished cells to the published ones: no audio, no weights, no path of this machine."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

import pandas as pd

from emolet.atomic import atomic_path, write_json, write_text
from emolet.config.sweep import swept_system
from emolet.corpora import ATTRIBUTES_FILE, CHECK_FILE, CLIPS_FILE
from emolet.corpora.builtin import CORPORA
from emolet.evaluation.comparisons import read_comparisons
from emolet.report.wording import counted, listed
from emolet.store.cell_files import read_table
from emolet.store.cells import (
    FINISHED,
    FORMAT_VERSION,
    FRONTEND_FILE,
    HISTORY_FILE,
    PREDICTIONS_FILE,
    PUBLICATION,
    RECORD_FILE,
    CellEntry,
    protocol_names,
    read_json,
    read_record,
)
from emolet.store.privacy import Openness, PublicView
from emolet.store.published import (
    CORPUS_FILE,
    Published,
    place,
    read_published,
    require_agreement,
)

_MANIFEST_COLUMNS = ["clip_id", "speaker", "label", "group", "samples", "language", "clustered", "dataset"]
_FOLDERS = re.compile(r"(?<![\w.:/])(?:~|\.\.)?/(?:[^\s/]+/)+")


def publish(cells: Sequence[CellEntry], root: Path, known: Mapping[str, Openness] = {}) -> str:
    """Add those cells that have ended, unless any conflicts with `root`. Returns what was done, in words.

    `known` says how open each dataset is. One that it lacks is private.
    """
    ended = _ended(cells)
    # What the report could not read must not be published.
    for comparison in read_comparisons(ended) if ended else []:
        comparison.every_point  # noqa: B018 (reads the cells that no fold chose)
    present = read_published(root)
    folders = protocol_names([*(entry for entry, _ in present), *cells])
    folders |= {entry.comparison: entry.split.parent.name for entry, _ in present}
    # A dataset has a manifest of its own, and may also be in a pool.
    firsts = {(entry.dataset, entry.manifest): entry for entry in ended}
    corpora = {key: PublicView(entry, known) for key, entry in firsts.items()}
    arriving = [
        _as_published(entry, root, folders[entry.comparison], corpora[entry.dataset, entry.manifest])
        for entry in ended
    ]
    require_agreement([*present, *arriving])

    records = {entry.folder: record for entry, record in present}
    # A file that no published cell rests on was left by deleted ones, and is written anew.
    shared = {path for entry, _ in present for path in (entry.manifest, entry.split)}
    done: Counter[str] = Counter()
    for source, (target, record) in zip(ended, arriving, strict=True):
        corpus = corpora[source.dataset, source.manifest]
        if target.manifest not in shared:
            _publish_corpus(source, target.manifest, corpus)
        if target.split not in shared:
            _write_table(corpus.read(source.split)[["clip_id", "speaker", "part"]], target.split)
        attributes = target.manifest.with_name(ATTRIBUTES_FILE)
        if attributes not in shared and source.attributes and corpus.allows_attributes(source.attributes):
            _write_table(read_table(source.attributes), attributes)
        shared |= {target.manifest, target.split, attributes}
        if target.folder not in records:
            _publish_cell(source, target.folder, record, corpus)
            done["added"] += 1
        elif records[target.folder].get("provenance") == record.get("provenance"):
            changed = _publish_attachments(source, target.folder, corpus)
            done["given new measures" if changed else "there already"] += 1
        else:
            done["kept as published, from another run with the same settings"] += 1
    done["not finished yet"] = len(cells) - len(ended)
    size = sum(file.stat().st_size for file in root.rglob("*") if file.is_file())
    outcomes = ", ".join(f"{number} {what}" for what, number in done.items() if number)
    total = counted(len(present) + done["added"], "cell")
    lines = [f"Cells: {outcomes}. {root} holds {total} in {size / 1e6:.1f} MB."]
    for (name, _), corpus in corpora.items():
        where = ", also with the other datasets of cross_corpus" if corpus.is_pool else ""
        lines += [
            f"{private} is not known to be public: labels are published, "
            f"and clips, speakers and groups only by number{where}."
            for private in corpus.private
        ]
        if corpus.withheld:
            lines.append(f"{name}: kept private are {listed(sorted(corpus.withheld))}.")
    return "\n".join(dict.fromkeys(lines))


def _ended(cells: Sequence[CellEntry]) -> list[CellEntry]:
    """A fold of a sweep ends with its last point, since only then is its choice known."""

    def fold(entry: CellEntry) -> tuple[Any, ...]:
        return entry.comparison, swept_system(entry.system), entry.seed

    waiting = {fold(entry) for entry in cells if not (entry.folder / RECORD_FILE).exists()}
    return [entry for entry in cells if fold(entry) not in waiting]


def _as_published(entry: CellEntry, root: Path, protocol: str, corpus: PublicView) -> Published:
    stated = {
        "seed": entry.seed,
        "folds": entry.folds,
        "clips": corpus.digest,
        "split": corpus.split_digest(entry.split),
        **({"point": _without_folders(entry.point)} if entry.point else {}),
    }
    record = _without_folders(read_record(entry.folder)) | {
        "format_version": FORMAT_VERSION,
        PUBLICATION: stated,
    }
    paths = place(root, entry.dataset, protocol, entry.system, entry.seed)
    return Published(replace(entry, **paths), record)


def _without_folders(value: Any) -> Any:
    """A setting may name a folder, such as that of a pretrained model."""
    if isinstance(value, dict):
        return {key: _without_folders(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_without_folders, value))
    return PurePath(value).name if isinstance(value, str) and value.startswith(("/", "~/", "../")) else value


def _publish_corpus(source: CellEntry, manifest: Path, corpus: PublicView) -> None:
    clips, facts = corpus.read(source.manifest), CORPORA[source.reader] if corpus.has_public_names else None
    _write_table(clips.filter(_MANIFEST_COLUMNS), manifest)
    described = read_json(source.manifest.with_name(CLIPS_FILE))
    described.pop("names", None)  # A pool's digests would let anyone test a guess at private names.
    write_json(manifest.with_name(CLIPS_FILE), described)
    credit = {key: getattr(facts, key) for key in ("title", "credit", "licence")} if facts else {}
    kind = {key: getattr(source, key) for key in ("reader", "synthetic", "simulated")}
    write_json(manifest.with_name(CORPUS_FILE), kind | credit)
    if corpus.is_pool or not corpus.has_public_audio:
        return  # The check names speakers, files and their subfolders.
    # The corpus's own folder goes first, since only it is known to the letter, with any spaces.
    folder = os.path.commonprefix(list(clips["file"])).rpartition("/")[0]  # noqa: RUF071
    check = source.manifest.with_name(CHECK_FILE).read_text(encoding="utf-8")
    write_text(
        manifest.with_name(CHECK_FILE), _FOLDERS.sub("", check.replace(f"{folder}/", "") if folder else check)
    )


def _publish_cell(source: CellEntry, folder: Path, record: dict[str, Any], corpus: PublicView) -> None:
    if record["status"] == FINISHED:
        _write_table(corpus.read(source.folder / PREDICTIONS_FILE), folder / PREDICTIONS_FILE)
    for name in (HISTORY_FILE, FRONTEND_FILE):
        if (source.folder / name).exists():
            write_text(
                folder / name, read_table(source.folder / name).to_csv(index=False, float_format="%.6g")
            )
    _publish_attachments(source, folder, corpus)
    # Last, since a folder counts as a cell once it has this.
    write_json(folder / RECORD_FILE, record)


def _publish_attachments(source: CellEntry, folder: Path, corpus: PublicView) -> bool:
    """Whether any is new, or has changed."""
    changed = False
    for name, path in source.attachments.items():
        if path.exists() and corpus.allows(name):
            changed |= _write_table(corpus.read(path), folder / f"{name}.parquet")
    return changed


def _write_table(rows: pd.DataFrame, path: Path) -> bool:
    """Whether the file has changed."""
    content = rows.to_parquet(index=False, compression="zstd", store_schema=False, write_statistics=False)
    if path.exists() and path.read_bytes() == content:
        return False
    with atomic_path(path) as partial:
        partial.write_bytes(content)
    return True
