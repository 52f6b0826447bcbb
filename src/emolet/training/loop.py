"""The training loop. It sees the training and validation parts, and nothing of the test part."""

import copy
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from emolet.analysis.metrics import scores
from emolet.config.training import TrainingSettings
from emolet.models.classifier import Classifier
from emolet.training.augmentation import augment
from emolet.training.checkpoint import TrainingState
from emolet.training.device import training_dtype
from emolet.training.examples import Batch, Examples, training_batches, whole_batches
from emolet.training.loss import class_weights, focal_loss

# Enough speech for each band's mean and deviation, whatever the size of the corpus.
_STATISTICS_CLIPS = 128
_STATISTICS_FRAMES = 200


@dataclass(frozen=True)
class Part:
    examples: Examples
    targets: Tensor


class Trainer:
    """Trains `model`, whose weights end as those of the best epoch on validation."""

    def __init__(
        self, model: Classifier, settings: TrainingSettings, train: Part, validation: Part, seed: int
    ) -> None:
        self.model, self.settings, self.seed = model, settings, seed
        self.train, self.validation = train, validation
        self.device = train.examples.device
        self.dtype = training_dtype(self.device, settings.mixed_precision)
        balancing = class_weights(train.targets, int(train.targets.max()) + 1)
        self.weights = (balancing if settings.class_balance else torch.ones_like(balancing)).to(self.device)
        frame_rate = model.frontend.sample_rate / model.frontend.hop
        self.crop = None if settings.crop_seconds is None else math.ceil(settings.crop_seconds * frame_rate)
        self.steps_per_epoch = math.ceil(len(train.examples) / settings.batch_size)
        self.steps = settings.epochs * self.steps_per_epoch

        self._fit_conditioning()
        averaged = copy.deepcopy(model).eval()
        self.state = TrainingState(
            model,
            averaged,
            self._optimiser(),
            torch.amp.GradScaler(self.device.type, enabled=self.dtype == torch.float16),
            f"{self.device.type} {self.dtype}",
        )
        self._averages, self._latest = (
            [tensor for tensor in module.state_dict().values() if tensor.is_floating_point()]
            for module in (averaged, model)
        )

    def run(self, checkpoint: Path, report: Callable[[str], None]) -> bool:
        """Train to the end, from `checkpoint` if it exists. False means that the run diverged."""
        state, settings = self.state, self.settings
        if checkpoint.exists():
            restored = state.restore(checkpoint)
            report(
                f"resuming after epoch {len(state.history)}"
                if restored
                else "starting afresh on another kind of device"
            )
        while len(state.history) < min(settings.epochs, state.best_epoch + settings.patience):
            epoch, started = len(state.history) + 1, time.perf_counter()
            row = {"epoch": epoch, "train_loss": self._train_epoch(epoch), **self._validate()}
            state.history.append(row | {"seconds": time.perf_counter() - started})
            report(
                f"epoch {epoch}/{settings.epochs}  loss {row['train_loss']:.3f}  validation loss "
                f"{row['loss']:.3f}, UAR {row['uar']:.1%}  {state.history[-1]['seconds']:.1f} s"
            )
            if not math.isfinite(row["train_loss"] + row["loss"]):
                return False
            if not state.best_epoch or self._rank(row) < self._rank(state.history[state.best_epoch - 1]):
                state.best_epoch, state.best_weights = epoch, copy.deepcopy(state.averaged.state_dict())
            state.save(checkpoint)
        self.model.load_state_dict(state.best_weights)
        return True

    def step(self, batch: Batch, number: int, random: np.random.Generator) -> Tensor:
        """One update. On a GPU, nothing in it waits for a result."""
        model, optimiser, scaler = self.model, self.state.optimiser, self.state.scaler
        for group in optimiser.param_groups:
            group["lr"] = group["peak"] * cosine_schedule(number, self.steps, self.settings.warmup)
        changed = partial(
            augment, settings=self.settings, spread=model.conditioning.spread[0].mean(), random=random
        )
        with torch.autocast(self.device.type, self.dtype, enabled=self.dtype != torch.float32):
            logits = model.classify(self.train.examples.maps(batch, model.frontend), changed)
        targets = self.train.targets[batch.rows].to(self.device, non_blocking=True)
        loss = focal_loss(logits, targets, self.weights, self.settings.focal_gamma)
        optimiser.zero_grad()
        scaler.scale(loss).backward()
        scaler.unscale_(optimiser)
        nn.utils.clip_grad_value_(model.parameters(), self.settings.clip_value, foreach=True)
        scaler.step(optimiser)
        scaler.update()
        # The average's memory grows with training, so that it soon forgets the random start.
        torch._foreach_lerp_(self._averages, self._latest, 1 / (1 + self.settings.weight_averaging * number))
        return loss.detach()

    def _train_epoch(self, epoch: int) -> float:
        # Batches, crops and augmentation depend on seed and epoch alone: all systems get the same.
        random = np.random.default_rng([self.seed, epoch])
        torch.manual_seed(random.integers(2**63))
        self.model.train()
        batches = training_batches(self.train.examples.frames, self.settings.batch_size, self.crop, random)
        first = (epoch - 1) * self.steps_per_epoch
        return (
            torch.stack([self.step(batch, number, random) for number, batch in enumerate(batches, first)])
            .mean()
            .item()
        )

    def _validate(self) -> dict[str, float]:
        logits = predict_logits(self.state.averaged, self.validation.examples)
        targets = self.validation.targets
        loss = focal_loss(logits, targets, self.weights.cpu(), self.settings.focal_gamma)
        return {"loss": loss.item(), **scores(targets.numpy(), logits.argmax(1).numpy())}

    def _rank(self, row: dict[str, float]) -> tuple[float, float]:
        return -row["uar"] if self.settings.stop_on == "uar" else 0.0, row["loss"]

    @torch.no_grad()
    def _fit_conditioning(self) -> None:
        examples, size = self.train.examples, self.settings.batch_size
        batches = training_batches(
            examples.frames, size, _STATISTICS_FRAMES, np.random.default_rng([self.seed, 0])
        )
        sample = batches[: math.ceil(_STATISTICS_CLIPS / size)]
        self.model.conditioning.fit([examples.maps(batch, self.model.frontend) for batch in sample])

    def _optimiser(self) -> torch.optim.Optimizer:
        settings, encoder = self.settings, list(self.model.encoder.parameters())
        front = [*self.model.frontend.parameters(), *self.model.conditioning.parameters()]
        groups = [
            (
                [weight for weight in encoder if weight.ndim > 1],
                settings.learning_rate,
                settings.weight_decay,
            ),
            ([weight for weight in encoder if weight.ndim <= 1], settings.learning_rate, 0.0),
            # Decay would pull frequencies and cycles towards values that mean nothing.
            (front, settings.frontend_learning_rate, 0.0),
        ]
        return torch.optim.AdamW(
            [{"params": weights, "peak": rate, "weight_decay": decay} for weights, rate, decay in groups],
            fused=True,
        )


def cosine_schedule(step: int, steps: int, warmup: float) -> float:
    """The share of the peak learning rate: a linear rise over the share `warmup` of steps, under a cosine."""
    return min(1.0, (step + 1) / max(1.0, warmup * steps)) * (1 + math.cos(math.pi * step / steps)) / 2


@torch.no_grad()
def predict_logits(model: Classifier, examples: Examples) -> Tensor:
    """Float32 logits of whole clips, on the CPU, in the order of `examples`."""
    model.eval()
    batches = list(whole_batches(examples.frames))
    logits = torch.cat([model.classify(examples.maps(batch, model.frontend)) for batch in batches]).cpu()
    return logits[np.concatenate([batch.rows for batch in batches]).argsort()]
