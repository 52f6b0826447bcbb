"""More training examples for one split, made from its training set alone: by a GAN, or by repetition."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import torch
from torch import Tensor

from emolet.atomic import atomic_path
from emolet.config.kinds import FrontendSettings
from emolet.config.training import Degradation, GANSettings
from emolet.training.checkpoint import CHECKPOINT_FILE
from emolet.training.degradation import draw_views
from emolet.training.features import Caches, read_features, value_columns, write_rows
from emolet.training.gan.adversarial import Adversaries
from emolet.training.gan.diagnostics import Sketch, gan_diagnostics, sketch
from emolet.training.gan.networks import NormalScores

_CLIPS_PER_ROW_GROUP = 64
# These bound the memory that a large corpus takes. The GAN and the statistics then see a random sample.
_MOST_CLIPS_PER_CLASS = 2000
_MOST_VALUES = 1 << 26


def write_generated(
    settings: GANSettings,
    frontend: FrontendSettings,
    seed: int,
    manifest: pd.DataFrame,
    split: pd.DataFrame,
    features: Caches,
    device: torch.device,
    path: Path,
    statistics: Path,
    report: Callable[[str], None],
    degradation: Degradation | None = None,
) -> None:
    """Write the new clips to `path`, laid out as the cache `features` is, and their `statistics`."""
    store = read_features(features, torch.device("cpu"), bool(degradation), manifest["clip_id"].tolist())
    shape, random = store.data.shape[1:], np.random.default_rng(seed)
    members, views = _training_rows(manifest, split, random), np.zeros(len(manifest), int)
    if degradation:
        # New clips are degraded as often as real ones, or clean audio would be a sign of the rare classes.
        for rows in members.values():
            views[rows] = draw_views(len(rows), degradation, random)

    def clip(row: int) -> Tensor:
        return store.data.narrow(0, store.offsets[row, views[row]], store.sizes[row]).flatten(1)

    wanted = shortfalls({label: len(rows) for label, rows in members.items()}, settings.extra)
    values_per_clip = store.sizes[np.concatenate(list(members.values()))].mean() * shape.numel()
    most = int(np.clip(_MOST_VALUES / values_per_clip / len(members), 2, _MOST_CLIPS_PER_CLASS))
    real = {label: [clip(row) for row in rows[:most]] for label, rows in members.items()}
    frames = torch.cat([one for clips in real.values() for one in clips])
    lengths = np.array([len(one) for clips in real.values() for one in clips])
    scale, checkpoint = NormalScores(frames), path.with_name(CHECKPOINT_FILE)

    gan = None
    if settings.method == "gan" and any(wanted.values()):
        ties = torch.from_numpy(random.random(frames.shape, np.float32))
        labels = np.repeat(np.arange(len(real)), [len(clips) for clips in real.values()])
        gan = Adversaries(settings, scale.scores(frames, ties), lengths, labels, seed, device)
        gan.train(checkpoint, report)

    sketches: dict[str, list[Sketch]] = {label: [] for label in members}

    def row_groups() -> Iterator[tuple[dict[str, list[Any]], list[np.ndarray]]]:
        for index, (label, rows) in enumerate(members.items()):
            # Real clips take turns: oversampling repeats them, and the GAN borrows their lengths.
            turns = np.resize(rows, wanted[label])
            for first in range(0, len(turns), _CLIPS_PER_ROW_GROUP):
                clips = [clip(row) for row in turns[first : first + _CLIPS_PER_ROW_GROUP]]
                if gan:
                    drawn = gan.draw(index, [len(one) for one in clips], first * len(members) + index)
                    clips = [scale.values(scores) for scores in drawn]
                kept = clips[: max(0, most - first)]
                sketches[label] += [sketch(one, scale, int(lengths.min())) for one in kept]
                marks: dict[str, list[Any]] = {
                    "label": [label] * len(clips),
                    "generated": [True] * len(clips),
                }
                yield marks, [one.reshape(-1, *shape).numpy() for one in clips]

    schema = pq.read_schema(features if isinstance(features, Path) else min(features.values()))
    columns = value_columns(schema)
    names = None if columns == ["values"] else columns
    # The declared file appears last, so that it never stands without its statistics.
    with atomic_path(path) as rows_file, atomic_path(statistics) as statistics_file:
        if any(wanted.values()):
            write_rows(rows_file, row_groups(), names)
        else:
            own = [pa.field("label", pa.string()), pa.field("generated", pa.bool_())]
            fields = [*own, *map(schema.field, ["frames", *columns])]
            pq.write_table(pa.schema(fields, schema.metadata).empty_table(), rows_file)
        originals = {label: [sketch(one, scale, int(lengths.min())) for one in real[label]] for label in real}
        table = gan_diagnostics(originals, sketches, names or _numbered(frontend, *shape))
        table.assign(method=settings.method).to_parquet(statistics_file, index=False, compression="zstd")
    checkpoint.unlink(missing_ok=True)
    report(f"{sum(wanted.values())} examples added to {sum(map(len, members.values()))} real ones")


def shortfalls(counts: dict[str, int], extra: float) -> dict[str, int]:
    """What each class lacks of the largest's size plus the share `extra` of it."""
    goal = math.floor(max(counts.values()) * (1 + extra) + 0.5)
    return {label: goal - count for label, count in counts.items()}


def _training_rows(
    manifest: pd.DataFrame, split: pd.DataFrame, random: np.random.Generator
) -> dict[str, np.ndarray]:
    """The rows of each class, in a random order that depends on the training set alone."""
    clips = manifest.assign(row=np.arange(len(manifest)))
    clips = clips[clips["clip_id"].isin(split["clip_id"][split["part"] == "train"])].sort_values("clip_id")
    return {str(label): random.permutation(rows.to_numpy()) for label, rows in clips.groupby("label")["row"]}


def _numbered(frontend: FrontendSettings, channels: int, bands: int) -> list[str]:
    word = "band" if frontend.gives == "maps" else "feature"
    return [
        f"{word} {band}" + (f", channel {channel}" if channel else "")
        for channel, band in np.ndindex(channels, bands)
    ]
