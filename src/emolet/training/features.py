"""The values of a fixed front-end, computed once a dataset and kept in Parquet for all cells."""

import json
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch

from emolet.atomic import atomic_path
from emolet.config.kinds import FrontendSettings
from emolet.config.system import System
from emolet.config.training import Degradation
from emolet.corpora.clips import Clips
from emolet.corpora.pool import own_names, pooled_names
from emolet.frontends.array import ArrayFrontend
from emolet.frontends.base import build_frontend
from emolet.parallel import in_parallel
from emolet.progress_bar import progress_bar
from emolet.store.cells import FEATURES_FILE
from emolet.training.adaptation import speakers_of
from emolet.training.degradation import Views
from emolet.training.examples import Examples, Store

# The cached features of one dataset, or of each dataset of a pool.
type Caches = Path | Mapping[str, Path]

VIEWS_FILE = "views.parquet"
_CLIPS_PER_ROW_GROUP = 64
# Reading thousands of columns would take longer than fitting a model to them.
_MOST_NAMED_COLUMNS = 1000
_MOST_BYTES_IN_MEMORY = 1 << 30


def write_features(
    settings: FrontendSettings, clips: Clips, path: Path, degradation: Degradation | None = None
) -> None:
    """One row a clip, in the manifest's order. `VIEWS_FILE`, beside it, has those rows for each view."""
    frontend = build_frontend(settings, clips.sample_rate).eval()
    views, count = Views.of(clips, degradation or Degradation()), len(clips.manifest)
    run = in_parallel if frontend.reentrant else map

    @torch.inference_mode()
    def values(row: int, view: int) -> np.ndarray:
        progress.update()
        # One by one: in a batch, not even the rounding of a clip's values may depend on a test clip.
        return frontend(torch.tensor(views.wave(row, view)[None])).values[0].movedim(-1, 0).numpy()

    def row_groups(numbers: Iterable[int]) -> Iterator[tuple[dict[str, list[Any]], list[np.ndarray]]]:
        for view, first in product(numbers, range(0, count, _CLIPS_PER_ROW_GROUP)):
            rows = range(count)[first : first + _CLIPS_PER_ROW_GROUP]
            maps = list(run(partial(values, view=view), rows))
            yield {"clip_id": views.ids[rows].tolist()} | ({"view": [view] * len(rows)} if view else {}), maps

    names = frontend.feature_names() if isinstance(frontend, ArrayFrontend) else None
    names = names if frontend.bands <= _MOST_NAMED_COLUMNS else None
    with progress_bar("Encoding", total=count * (1 + degradation.views if degradation else 1)) as progress:
        if degradation:
            write_rows(path.with_name(VIEWS_FILE), row_groups(range(1, degradation.views + 1)), names)
        write_rows(path, row_groups([0]), names)


def write_rows(
    path: Path, row_groups: Iterable[tuple[dict[str, list[Any]], list[np.ndarray]]], names: list[str] | None
) -> None:
    """Write groups of clips, each `[T, C, F]`, after their own columns.

    A row has `frames`, and then a list over T for each of the F `names`, or else all `values` flat.
    """
    with atomic_path(path) as unfinished, ExitStack() as stack:
        writer = None
        for columns, clips in row_groups:
            frames, joined = [len(clip) for clip in clips], np.concatenate(clips, dtype=np.float32)
            flat = {"values": joined} if names is None else dict(zip(names, joined[:, 0].T, strict=True))
            ends = np.cumsum([0, *frames]) * (joined[0].size if names is None else 1)
            lists = {
                name: pa.LargeListArray.from_arrays(ends, values.ravel()) for name, values in flat.items()
            }
            metadata = {"frame_shape": json.dumps(joined.shape[1:])}
            table = pa.table({**columns, "frames": frames, **lists}, metadata=metadata)
            writer = writer or stack.enter_context(
                pq.ParquetWriter(unfinished, table.schema, use_dictionary=False, compression="none")
            )
            writer.write_table(table)


def value_columns(schema: pa.Schema) -> list[str]:
    return schema.names[schema.names.index("frames") + 1 :]


def cache_files(features: Sequence[Path], clips: Path) -> Caches | None:
    """The files in the folders `features`, for the dataset or pool in the folder `clips`."""
    files, names = [folder / FEATURES_FILE for folder in features], pooled_names(clips)
    if not files:
        return None
    return dict(zip(names, files, strict=True)) if names else files[0]


def read_features(
    caches: Caches, device: torch.device, with_views: bool = False, clip_ids: Sequence[str] | None = None
) -> Store:
    """The rows of `clip_ids`, or else all.

    Batches draw clips at random, which Parquet is bad at: a large cache is unpacked into a mapped file.
    """
    paths = {"": caches} if isinstance(caches, Path) else {f"{name}/": path for name, path in caches.items()}
    files, ids, sizes, offsets, total = [], [], [], [], 0
    for prefix, path in paths.items():
        own = [pq.ParquetFile(one) for one in ([path, path.with_name(VIEWS_FILE)] if with_views else [path])]
        frames = np.concatenate([file.read(["frames"])["frames"].to_numpy() for file in own])
        clips = own[0].metadata.num_rows
        files += own
        if clip_ids is not None:
            ids += [prefix + name for name in own[0].read(["clip_id"])["clip_id"].to_pylist()]
        sizes.append(frames[:clips])
        offsets.append((total + np.cumsum(frames) - frames).reshape(-1, clips).T)
        total += int(frames.sum())
    store = Store.of(_unpacked(files, total, path.parent), np.concatenate(sizes), device)
    store = replace(store, offsets=np.concatenate(offsets))
    if clip_ids is None:
        return store
    rows = {name: row for row, name in enumerate(ids)}
    return store.select(np.array([rows[name] for name in clip_ids]))


def _unpacked(files: list[pq.ParquetFile], frames: int, scratch_folder: Path) -> np.ndarray:
    """The values of all files end to end, as `[frames, C, F]`."""
    schema = files[0].schema_arrow
    shape = (frames, *json.loads(schema.metadata[b"frame_shape"]))
    if 4 * np.prod(shape) <= _MOST_BYTES_IN_MEMORY:
        data = np.empty(shape, np.float32)
    else:
        with tempfile.TemporaryFile(dir=scratch_folder) as scratch:
            data = np.memmap(scratch, np.float32, "w+", shape=shape)
    names, filled = value_columns(schema), 0
    for group in (file.read_row_group(n, names) for file in files for n in range(file.num_row_groups)):
        columns = [part.combine_chunks().flatten().to_numpy() for part in group]
        values = np.stack(columns, -1).reshape(-1, *shape[1:])
        data[filled : filled + len(values)] = values
        filled += len(values)
    return data


def read_examples(
    system: System,
    clips: Clips,
    features: Caches | None,
    hop: int,
    device: torch.device,
    degradation: Degradation | None = None,
) -> Examples:
    """All clips of the manifest, in the forms that `system` reads, and with the views of `degradation`."""
    sizes, offsets = (clips.manifest[key].to_numpy() for key in ("samples", "offset"))
    ids = clips.manifest["clip_id"].tolist()
    # A clip's views depend on its name, and must be the ones in its own dataset's cache.
    seeding = own_names(clips.manifest, "clip_id").to_numpy()
    return Examples(
        device,
        replace(Store.of(clips.audio, sizes, device, hop), offsets=offsets[:, None])
        if system.reads_waveforms
        else None,
        read_features(features, device, bool(degradation), ids) if features else None,
        whole_cache=system.cached is not None and system.cached.gives == "array",
        views=replace(Views.of(clips, degradation), ids=seeding) if degradation else None,
        speakers=speakers_of(clips.manifest, clips.sample_rate) if system.needs_speakers else None,
    )
