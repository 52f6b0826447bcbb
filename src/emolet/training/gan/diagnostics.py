"""GAN diagnostics: how close generated clips are to real ones, in a table small enough to publish.

Rows with `level` "feature" describe the clips' means over time: `mean`, `std`, `min`, `max`, and `counts`
in equal bins from `low` to `high`. Rows with `level` "class" hold distances between clips, as the root mean
square difference of their normal scores. `source` is "real" or "generated".
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional

from emolet.training.gan.networks import NormalScores

_BINS = 24
_MOST_FEATURES = 512
_MOST_STRETCHES = 8
# A clip counts as a copy if it is this much nearer to a real clip than real clips typically are.
_COPY_DISTANCE = 0.25


class Sketch(NamedTuple):
    """A clip's mean of each feature, and its normal scores over a few equal stretches of time."""

    means: Tensor
    outline: Tensor


def sketch(clip: Tensor, scale: NormalScores, shortest: int) -> Sketch:
    outline = functional.adaptive_avg_pool1d(scale.scores(clip).T, min(shortest, _MOST_STRETCHES))
    return Sketch(clip.mean(0), outline.flatten())


def gan_diagnostics(
    real: dict[str, list[Sketch]], generated: dict[str, list[Sketch]], names: Sequence[str]
) -> pd.DataFrame:
    """`real` and `generated` hold the sketches of each class."""
    sources = {"real": real, "generated": generated}
    table = pd.DataFrame([*_class_rows(sources), *_feature_rows(sources, names)])
    return table.astype(dict.fromkeys(table.select_dtypes(float), np.float32))


def _feature_rows(sources: dict[str, dict[str, list[Sketch]]], names: Sequence[str]) -> Iterator[dict]:
    """Real clips are weighted to the generated ones' mix of classes, in which the rare ones abound."""
    mix = {label: len(clips) for label, clips in sources["generated"].items() if clips}
    mix = mix or {label: len(clips) for label, clips in sources["real"].items()}
    means, weights = {}, {}
    for source, classes in sources.items():
        if any(classes.values()):
            clips = [clip for label in mix for clip in classes[label]]
            means[source] = np.stack([clip.means.double().numpy() for clip in clips])
            own = np.array([mix[label] / len(classes[label]) for label in mix for _ in classes[label]])
            weights[source] = own / own.mean()
    for feature in np.linspace(0, len(names) - 1, min(len(names), _MOST_FEATURES)).round().astype(int):
        columns = {source: values[:, feature] for source, values in means.items()}
        edges = np.histogram_bin_edges(np.concatenate(list(columns.values())), _BINS)
        for source, column in columns.items():
            mean = np.average(column, weights=weights[source])
            std = np.average((column - mean) ** 2, weights=weights[source]) ** 0.5
            counts = np.histogram(column, edges, weights=weights[source])[0].round().astype(int)
            yield (
                {"level": "feature", "name": names[feature], "source": source, "clips": len(column)}
                | {"mean": mean, "std": std, "min": column.min(), "max": column.max()}
                | {"low": edges[0], "high": edges[-1], "counts": counts}
            )


def _class_rows(sources: dict[str, dict[str, list[Sketch]]]) -> Iterator[dict[str, Any]]:
    """`diversity` falls with collapse, as does `nearest_fellow`; `nearest_real` falls with copying."""
    for label, originals in sources["real"].items():
        usual = _apart(originals).amin(1).quantile(0.5)
        for source, classes in sources.items():
            if not (clips := classes.get(label)):
                continue
            fellows = _apart(clips)
            nearest = (fellows if source == "real" else _distances(clips, originals)).amin(1)
            copies = (nearest < _COPY_DISTANCE * usual).double().mean() if usual.isfinite() else np.nan
            distances = {
                "diversity": fellows[fellows.isfinite()].mean(),
                "nearest_fellow": fellows.amin(1).quantile(0.5),
                "nearest_real": nearest.quantile(0.5),
                "copies": copies,
            }
            row = {"level": "class", "name": label, "source": source, "clips": len(clips)}
            yield row | {name: float(value) for name, value in distances.items()}


def _distances(clips: list[Sketch], others: list[Sketch]) -> Tensor:
    ours, theirs = (torch.stack([clip.outline for clip in group]).double() for group in (clips, others))
    return torch.cdist(ours, theirs) / ours.shape[1] ** 0.5


def _apart(clips: list[Sketch]) -> Tensor:
    """No clip is its own neighbour."""
    return _distances(clips, clips).fill_diagonal_(torch.inf)
