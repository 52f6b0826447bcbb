"""The maps of a fixed front-end, computed once a dataset and kept in Parquet for all cells."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch

from emolet.atomic import atomic_path
from emolet.config.frontend import FrontendSettings
from emolet.corpora.clips import Clips
from emolet.frontends.build import build_frontend
from emolet.training.examples import Examples

_CLIPS_PER_ROW_GROUP = 64
_MOST_BYTES_IN_MEMORY = 1 << 30


def write_features(settings: FrontendSettings, clips: Clips, path: Path) -> None:
    """One row a clip, in the manifest's order: `clip_id`, `frames`, and `values` as flat `[T, C, F]`."""
    frontend = build_frontend(settings, clips.sample_rate).eval()
    schema = pa.schema(
        {"clip_id": pa.string(), "frames": pa.int64(), "values": pa.large_list(pa.float32())},
        metadata={"frame_shape": json.dumps([frontend.channels, frontend.bands])},
    )
    with (
        atomic_path(path) as partial,
        pq.ParquetWriter(partial, schema, use_dictionary=False, compression="none") as writer,
    ):
        for first in range(0, len(clips.manifest), _CLIPS_PER_ROW_GROUP):
            rows = clips.manifest[first : first + _CLIPS_PER_ROW_GROUP]
            # One by one: in a batch, not even the rounding of a clip's values may depend on a test clip.
            waves = (
                torch.tensor(clips.audio[None, start : start + size])
                for start, size in rows[["offset", "samples"]].to_numpy()
            )
            with torch.inference_mode():
                maps = [frontend(wave).values[0].movedim(-1, 0) for wave in waves]
            columns = [
                rows["clip_id"].tolist(),
                [len(clip) for clip in maps],
                [clip.flatten().numpy() for clip in maps],
            ]
            writer.write_table(pa.table(columns, schema=schema))


def read_features(path: Path, device: torch.device) -> Examples:
    """Batches draw clips at random, which Parquet is bad at: a large cache is unpacked into a mapped file."""
    file = pq.ParquetFile(path)
    frames = file.read(["frames"])["frames"].to_numpy().copy()
    shape = (int(frames.sum()), *json.loads(file.schema_arrow.metadata[b"frame_shape"]))
    if 4 * np.prod(shape) <= _MOST_BYTES_IN_MEMORY:
        data = np.empty(shape, np.float32)
    else:
        with tempfile.TemporaryFile(dir=path.parent) as scratch:
            data = np.memmap(scratch, np.float32, "w+", shape=shape)
    filled = 0
    for number in range(file.num_row_groups):
        values = file.read_row_group(number, ["values"])["values"].combine_chunks().flatten().to_numpy()
        data.reshape(-1)[filled : filled + len(values)] = values
        filled += len(values)
    return Examples.of(data, frames, 1, device)
