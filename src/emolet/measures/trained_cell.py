"""What a measure may look at."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from emolet.corpora.clips import Clips
from emolet.models.classifier import Classifier
from emolet.store.model_file import ModelCard


@dataclass(frozen=True)
class TrainedCell:
    """A finished cell. `features` is the cache that it trained on, and `others` are further datasets."""

    classifier: Classifier
    card: ModelCard
    seed: int
    clips: Clips
    split: pd.DataFrame
    features: Path | None
    others: dict[str, Clips]
    device: torch.device

    @property
    def tested(self) -> np.ndarray:
        """The positions of the test set in the manifest."""
        test = self.split["clip_id"][self.split["part"] == "test"]
        return np.flatnonzero(self.clips.manifest["clip_id"].isin(test))
