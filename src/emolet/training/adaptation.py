"""Centring each speaker's clips: with their labels in training, and without in an adapted system's test."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from emolet.errors import InputError
from emolet.frontends.base import Maps
from emolet.models.classifier import Classifier
from emolet.training.examples import Examples, whole_batches


def speakers_of(clips: pd.DataFrame, sample_rate: int) -> pd.DataFrame:
    """All that adaptation may know of these rows of a manifest: their `speaker` and their `seconds`."""
    if len(unnamed := clips["clip_id"][clips["speaker"] == ""]):
        raise InputError(
            f"this system centres each speaker's clips, and the clip {unnamed.iloc[0]} has no speaker. "
            "Add a `speaker` column, or choose a system without `adapt` and `centring`, such as whisper"
        )
    return clips[["speaker"]].assign(seconds=clips["samples"] / sample_rate)


def centre_labelled(
    values: Tensor, targets: Tensor, speakers: np.ndarray, means: Tensor, share: float
) -> None:
    """Subtract `share` of each speaker's mean difference from the `means` of the classes, in place."""
    for rows in pd.Series(speakers).groupby(speakers).indices.values():
        if speakers[rows[0]]:  # Generated clips have none.
            values[rows] -= share * (values[rows] - means[targets[rows]]).nanmean(0).nan_to_num(0, 0, 0)


@torch.no_grad()
def whole_arrays(model: Classifier, examples: Examples) -> Tensor:
    """`[B, 1, features, layers]` of a front-end that gives arrays, in the order of `examples`."""
    batches = list(whole_batches(examples.frames, examples.device.type))
    values = torch.cat([model.maps(examples.inputs(batch)).values for batch in batches])
    return values[np.concatenate([batch.rows for batch in batches]).argsort()]


@torch.no_grad()
def centred(model: Classifier, values: Tensor, speakers: pd.DataFrame) -> Tensor:
    """`values`, less the offset of each one's speaker. `speakers` has a row for each."""
    values, seconds, offset_of = values.clone(), speakers["seconds"].to_numpy(), model.adaptation()
    for rows in speakers.groupby("speaker").indices.values():
        values[rows] -= offset_of(values[rows], torch.tensor(seconds[rows]))
    return values


@torch.no_grad()
def adapted_logits(model: Classifier, values: Tensor, speakers: pd.DataFrame) -> Tensor:
    """`[B, classes]` on the CPU."""
    lengths = torch.full((len(values),), values.shape[-1])
    return model.classify(Maps(centred(model, values, speakers), lengths)).cpu()
