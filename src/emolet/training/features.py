"""The values of a fixed front-end, computed once a dataset and kept in Parquet for all cells."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch

from emolet.atomic import atomic_path
from emolet.config.frontend import FrontendSettings
from emolet.config.system import System
from emolet.corpora.clips import Clips
from emolet.frontends.array import ArrayFrontend
from emolet.frontends.build import build_frontend
from emolet.training.examples import Examples, Store

_CLIPS_PER_ROW_GROUP = 64
# Reading thousands of columns would take longer than fitting a model to them.
_MOST_NAMED_COLUMNS = 1000
_MOST_BYTES_IN_MEMORY = 1 << 30


def write_features(settings: FrontendSettings, clips: Clips, path: Path) -> None:
    """One row a clip, in the manifest's order."""
    frontend = build_frontend(settings, clips.sample_rate).eval()

    @torch.inference_mode()
    def row_groups() -> Iterator[tuple[dict[str, list[Any]], list[np.ndarray]]]:
        for first in range(0, len(clips.manifest), _CLIPS_PER_ROW_GROUP):
            rows = clips.manifest[first : first + _CLIPS_PER_ROW_GROUP]
            # One by one: in a batch, not even the rounding of a clip's values may depend on a test clip.
            waves = (
                torch.tensor(clips.audio[None, start : start + size])
                for start, size in rows[["offset", "samples"]].to_numpy()
            )
            maps = [frontend(wave).values[0].movedim(-1, 0).numpy() for wave in waves]
            yield {"clip_id": rows["clip_id"].tolist()}, maps

    names = frontend.feature_names() if isinstance(frontend, ArrayFrontend) else None
    write_rows(path, row_groups(), names if frontend.bands <= _MOST_NAMED_COLUMNS else None)


def write_rows(
    path: Path, row_groups: Iterable[tuple[dict[str, list[Any]], list[np.ndarray]]], names: list[str] | None
) -> None:
    """Write groups of clips, each `[T, C, F]`, after their own columns.

    A row has `frames`, and then a list over T for each of the F `names`, or else all `values` flat.
    """
    with atomic_path(path) as partial, ExitStack() as stack:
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
                pq.ParquetWriter(partial, table.schema, use_dictionary=False, compression="none")
            )
            writer.write_table(table)


def value_columns(schema: pa.Schema) -> list[str]:
    return schema.names[schema.names.index("frames") + 1 :]


def read_features(path: Path, device: torch.device) -> Store:
    """Batches draw clips at random, which Parquet is bad at: a large cache is unpacked into a mapped file."""
    file = pq.ParquetFile(path)
    frames = file.read(["frames"])["frames"].to_numpy().copy()
    shape = (int(frames.sum()), *json.loads(file.schema_arrow.metadata[b"frame_shape"]))
    if 4 * np.prod(shape) <= _MOST_BYTES_IN_MEMORY:
        data = np.empty(shape, np.float32)
    else:
        with tempfile.TemporaryFile(dir=path.parent) as scratch:
            data = np.memmap(scratch, np.float32, "w+", shape=shape)
    names, filled = value_columns(file.schema_arrow), 0
    for number in range(file.num_row_groups):
        columns = [part.combine_chunks().flatten().to_numpy() for part in file.read_row_group(number, names)]
        values = np.stack(columns, -1).reshape(-1, *shape[1:])
        data[filled : filled + len(values)] = values
        filled += len(values)
    return Store.of(data, frames, device)


def read_examples(
    system: System, clips: Clips, features: Path | None, hop: int, device: torch.device
) -> Examples:
    """All clips of the manifest, in the forms that `system` trains on."""
    sizes = clips.manifest["samples"].to_numpy()
    return Examples(
        device,
        Store.of(clips.audio, sizes, device, hop) if system.reads_waves else None,
        read_features(features, device) if features else None,
        whole_cache=system.cached is not None and system.cached.gives == "array",
    )
