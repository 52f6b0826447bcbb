"""One utterance through a cell's trained front-end. All systems of a dataset show the same one."""

import numpy as np
import pandas as pd
import torch

from emolet.config.measures import ExampleSettings
from emolet.measures.trained_cell import TrainedCell

# Under the logarithm, whatever is below this share of the peak lies on the floor.
_FLOOR = 1e-8
# More than a picture can show. Rounded values take a third of the room.
_MANTISSA_STEPS = 1 << 10


@torch.no_grad()
def example(cell: TrainedCell, settings: ExampleSettings) -> pd.DataFrame:
    clips, frontend = cell.clips, cell.classifier.frontend
    wanted = settings.seconds * clips.sample_rate
    own = cell.shown_clips(clips.manifest)
    by_fit = own.assign(misfit=(own["samples"] - wanted).abs())
    clip = by_fit.sort_values(["misfit", "clip_id"]).iloc[0]
    samples = min(clip["samples"], int(np.ceil(2 * wanted)))
    start = clip["offset"] + (clip["samples"] - samples) // 2
    values = frontend(torch.tensor(clips.audio[start : start + samples][None])).values[0].numpy().copy()
    if not frontend.compressed:
        level = np.abs(values[0])  # The K-transform can be negative.
        values[0] = np.log(level.clip(min=max(_FLOOR * level.max(), np.finfo(np.float32).tiny)))
    mantissas, exponents = np.frexp(values)
    row = {
        "clip_id": clip["clip_id"],
        "label": clip["label"],
        "sample_rate": clips.sample_rate,
        "hop": frontend.hop,
        "frequencies": frontend.frequencies().tolist(),
        "values": np.ldexp(np.round(mantissas * _MANTISSA_STEPS) / _MANTISSA_STEPS, exponents).tolist(),
    }
    return pd.DataFrame([row])
