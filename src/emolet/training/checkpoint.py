"""Everything that training carries from one step to the next.

No random state is among it: each step seeds its own generators.
"""

import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from emolet.atomic import atomic_path

CHECKPOINT_FILE = "checkpoint.pt"


def read_checkpoint(path: Path) -> dict[str, Any] | None:
    """None if the file is missing or damaged. Training then starts again, and comes to the same result."""
    try:
        # torch.load does not look at the checksums that torch.save writes.
        with zipfile.ZipFile(path) as archive:
            if archive.testzip():
                return None
        return torch.load(path, map_location="cpu", weights_only=True)
    except Exception:  # Damage raises errors of many kinds.
        return None


@dataclass
class TrainingState:
    model: nn.Module
    averaged: nn.Module
    optimiser: torch.optim.Optimizer
    scaler: torch.amp.GradScaler
    arithmetic: str  # The device and the dtype.
    history: list[dict[str, float]] = field(default_factory=list)
    losses: list[Tensor] = field(default_factory=list)  # Of the steps done in an unfinished epoch.
    seconds: float = 0.0  # What they took.
    best_epoch: int = 0
    best_weights: dict[str, Tensor] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        content = {
            name: part.state_dict() if hasattr(part, "state_dict") else part
            for name, part in vars(self).items()
        }
        with atomic_path(path) as partial:
            torch.save(content, partial)

    def restore(self, path: Path) -> bool:
        """False, with nothing changed, if the checkpoint is damaged or was computed in another arithmetic."""
        content = read_checkpoint(path)
        if content is None or content["arithmetic"] != self.arithmetic:
            return False
        for name, stored in content.items():
            if hasattr(getattr(self, name), "load_state_dict"):
                getattr(self, name).load_state_dict(stored)
            else:
                setattr(self, name, stored)
        return True
