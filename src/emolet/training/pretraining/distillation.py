"""Distillation: from a clean or degraded crop, a student predicts the teacher's frames of the clean one."""

import json
import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from safetensors.torch import save
from torch import Tensor, nn
from torch.nn.functional import smooth_l1_loss

from emolet.atomic import atomic_path, write_text
from emolet.config.builtin.distilled import FRAME_SAMPLES, RATE, DistilledSettings, WeightsCard, weights_path
from emolet.config.pretraining import PretrainingSettings
from emolet.config.training import TrainingSettings
from emolet.encoders.student import moments
from emolet.encoders.weights import FORMAT_VERSION, HEADER_KEY, WEIGHTS_FILE, read_header
from emolet.errors import InputError
from emolet.frontends.features.distilled import Student, load_weights
from emolet.models.classifier import Augment, Inputs, parameter_groups
from emolet.store.cells import HISTORY_FILE
from emolet.store.heard_clips import pack_digests
from emolet.training.augmentation import Augmentation
from emolet.training.checkpoint import CHECKPOINT_FILE
from emolet.training.degradation import draw_views
from emolet.training.examples import Batch
from emolet.training.loop import Loop, Step
from emolet.training.optimiser import build_optimiser
from emolet.training.pretraining.pieces import Pieces
from emolet.training.pretraining.targets import read_targets
from emolet.training.provenance import provenance

# A probe reads means over time. They vary about a third as much as frames do.
_MEAN_WEIGHT, _MEAN_GAIN = 0.5, 3
_VALIDATION_SHARE, _MOST_VALIDATION_CLIPS, _VALIDATION_BATCHES = 0.02, 200, 4
_STATISTICS_CROPS = 256
_HISTORY_KEYS = "amounts", "settings", "provenance", "start"


class Distillation(nn.Module):
    """The student, with the heads that are thrown away after pretraining."""

    def __init__(self, settings: PretrainingSettings) -> None:
        super().__init__()
        self.student, self.norm = Student(settings), nn.LayerNorm(settings.width)
        self.frames = nn.Linear(settings.width, settings.teacher.components)
        self.mean = nn.Linear(2 * settings.width, settings.teacher.components)

    def forward(self, wave: Tensor, targets: Tensor, augment: Augment | None = None) -> Tensor:
        """The loss on the frames `targets[B, T, components]`, and on their mean."""
        states = self.norm(self.student(wave, augment)[-1][0])
        of_mean = smooth_l1_loss(self.mean(moments(states)).float(), _MEAN_GAIN * targets.mean(1))
        return smooth_l1_loss(self.frames(states).float(), targets) + _MEAN_WEIGHT * of_mean


class Pretrainer(Loop):
    """An epoch is `steps_per_epoch` batches of random crops. A piece that is shorter than a crop repeats."""

    def __init__(
        self,
        settings: PretrainingSettings,
        pieces: Pieces,
        targets: Path,
        device: torch.device,
        start: DistilledSettings | None = None,
    ) -> None:
        training, random = settings.loop(), np.random.default_rng([settings.seed, 0])
        self.audio, self.targets = pieces.store(device), read_targets(targets, pieces, device)
        self.crop = math.ceil(round((training.crop_seconds or 0) * RATE) / FRAME_SAMPLES)
        weights = pieces.table["dataset"].map({name: one.weight for name, one in settings.datasets.items()})
        chances, held_out = weights.to_numpy() * pieces.frames, _held_out(pieces.table, random)
        self.chances = chances * ~held_out
        self.validation = self._crops(chances * held_out, _VALIDATION_BATCHES, training.batch_size, random)

        torch.manual_seed(settings.seed)
        self.model, self.device = Distillation(settings).to(device), device
        if start:
            load_weights(self.model.student, weights_path(start.weights), start.digest)
        else:
            crops = self._crops(self.chances, 1, _STATISTICS_CROPS, random)[0]
            self.model.student.eval().fit(self._wave(crops))
        frontend = self.model.student.frontend
        self.learnable = [one for one in frontend.parameters() if one.requires_grad]
        self.frontend_epochs = settings.frontend_epochs if settings.frontend.learned else 0
        optimiser = _optimiser(self.model, training)
        super().__init__(self.model, frontend, optimiser, training, settings.steps_per_epoch, settings.seed)

    def train_epoch(self, epoch: int) -> bool:
        for weight in self.learnable:
            weight.requires_grad_(self.frontend_epochs is None or epoch <= self.frontend_epochs)
        return super().train_epoch(epoch)

    def batches(self, epoch: int, random: np.random.Generator) -> list[Batch]:
        settings = self.settings
        batches = self._crops(self.chances, self.steps_per_epoch, settings.batch_size, random)
        if not settings.degradation:
            return batches
        return [replace(batch, views=draw_views(len(batch.rows), settings, random)) for batch in batches]

    def load(self, batch: Batch) -> Step:
        targets = self.targets.cut(replace(batch, views=None))[0].to(self.device, non_blocking=True)
        return Step(Inputs(self._wave(batch)), targets.float(), regular=True)

    def losses(self, inputs: Inputs, targets: Tensor, augmentation: Augmentation) -> tuple[Tensor, Tensor]:
        with self.autocast():
            loss = self.model(inputs.wave, targets, augmentation)
        return loss, loss

    @torch.no_grad()
    def end_epoch(self) -> dict[str, float]:
        losses = [
            self.state.averaged(step.inputs.wave, step.targets) for step in map(self.load, self.validation)
        ]
        return {"loss": torch.stack(losses).mean().item()}

    def _wave(self, batch: Batch) -> Tensor:
        return self.audio.cut(batch)[0].to(self.device, non_blocking=True).flatten(1).float()

    def _crops(self, chances: np.ndarray, count: int, size: int, random: np.random.Generator) -> list[Batch]:
        rows = random.choice(len(chances), (count, size), p=chances / chances.sum())
        starts = random.integers(0, np.maximum(self.audio.sizes[rows] - self.crop, 0) + 1)
        return [Batch(*one, np.full(size, self.crop), looping=True) for one in zip(rows, starts, strict=True)]


def pretrain(
    settings: PretrainingSettings,
    card: WeightsCard,
    pieces: Pieces,
    targets: Path,
    device: torch.device,
    folder: Path,
    report: Callable[[str], None],
    start: DistilledSettings | None = None,
) -> None:
    """Write the student's weights and its history into `folder`. It resumes from a checkpoint there."""
    trainer = Pretrainer(settings, pieces, targets, device, start)
    # Read now, since that file may be moved or replaced while this run lasts.
    earlier = read_header(weights_path(start.weights)) if start else {}
    if not trainer.run(folder / CHECKPOINT_FILE, report):
        raise InputError("pretraining diverged: the loss is not finite; lower `training.learning_rate`")
    history = pd.DataFrame(trainer.state.history).rename(columns={"loss": "validation_loss"})
    write_text(folder / HISTORY_FILE, history.to_csv(index=False))
    table = pieces.table.assign(hours=pieces.frames * pieces.table["speed"] * FRAME_SAMPLES / RATE / 3600)
    heard = table.groupby("dataset").agg(clips=("clip_id", "nunique"), hours=("hours", "sum"))
    heard["hours"] /= table.groupby("dataset")["speed"].nunique()
    header = {
        "format_version": FORMAT_VERSION,
        "card": card.model_dump(mode="json"),
        "heard_clips": pack_digests(table["digest"], earlier.get("heard_clips", "")),
        "amounts": heard.round(2).to_dict("index"),
        "settings": settings.model_dump(mode="json"),
        "provenance": provenance(device) | {"training_seconds": float(history["seconds"].sum())},
        "start": {key: earlier.get(key) for key in _HISTORY_KEYS} if start else None,
    }
    # Half precision halves the file. The front-end is small, and a rounded frequency would detune it.
    weights = {
        name: (tensor.half() if name.startswith("encoder.") else tensor).cpu().contiguous()
        for name, tensor in trainer.model.student.state_dict().items()
    }
    with atomic_path(folder / WEIGHTS_FILE) as partial:
        partial.write_bytes(save(weights, {HEADER_KEY: json.dumps(header)}))
    (folder / CHECKPOINT_FILE).unlink(missing_ok=True)


def _held_out(table: pd.DataFrame, random: np.random.Generator) -> np.ndarray:
    """Which pieces only show the progress: those of a few clips, at all their speeds."""
    clip = table.groupby(["dataset", "clip_id"]).ngroup().to_numpy()
    if (clips := clip.max() + 1) < 2:
        raise InputError("pretraining needs at least two clips with speech")
    count = min(math.ceil(_VALIDATION_SHARE * clips), _MOST_VALIDATION_CLIPS)
    return np.isin(clip, random.choice(clips, count, replace=False))


def _optimiser(model: Distillation, training: TrainingSettings) -> torch.optim.Optimizer:
    others = [weight for name, weight in model.named_parameters() if not name.startswith("student.frontend.")]
    encoder = model.student.encoder.named_parameters()
    hidden = [
        one for name, one in encoder if one.ndim > 1 and "depthwise" not in name and "stem.0" not in name
    ]
    groups = parameter_groups(list(model.student.frontend.parameters()), others, training)
    return build_optimiser(groups, hidden, betas=(0.9, 0.98))
