"""What a measure may look at, and taking one."""

from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pandas as pd
import torch

from emolet.atomic import atomic_path
from emolet.config.measures import MeasureSettings
from emolet.corpora.clips import Clips
from emolet.device import select_device
from emolet.models.classifier import Classifier
from emolet.store.cells import FINISHED, MODEL_FILE, read_record
from emolet.store.model_file import ModelCard, read_model
from emolet.training.features import Caches


@dataclass(frozen=True)
class TrainedCell:
    """A finished cell. `features` is the cache that it trained on, and `others` are further datasets."""

    classifier: Classifier
    card: ModelCard
    seed: int
    clips: Clips
    split: pd.DataFrame
    features: Caches | None
    others: dict[str, Clips]
    device: torch.device

    @property
    def tested(self) -> np.ndarray:
        """The positions of the test set in the manifest."""
        test = self.split["clip_id"][self.split["part"] == "test"]
        return np.flatnonzero(self.clips.manifest["clip_id"].isin(test))

    def shown_clips(self, usual: pd.DataFrame) -> pd.DataFrame:
        """The rows from which to pick a clip to show. In a pool, only the test set is the cell's dataset."""
        return self.clips.manifest.iloc[self.tested] if "dataset" in usual else usual


def write_measure(
    settings: MeasureSettings,
    folder: Path,
    clips: Clips,
    split: pd.DataFrame,
    features: Caches | None,
    others: dict[str, Clips],
    allow: list[str],
    device: str,
    path: Path,
) -> None:
    """Measure the cell in `folder`. One that diverged has no model, so its table is empty.

    `allow` has the import paths of the user's own classes, which a model file alone may not import.
    """
    table = pd.DataFrame()
    if read_record(folder)["status"] == FINISHED:
        model, card = read_model(folder / MODEL_FILE, allow)
        seed = card.provenance["seed"]
        cell = TrainedCell(model, card, seed, clips, split, features, others, select_device(device))
        table = resolve_name(settings.implementation)(cell, settings)
    with atomic_path(path) as partial:
        table.to_parquet(partial, index=False, compression="zstd")
