"""The training loop and its loss. It sees the training and validation sets, and nothing of the test set."""

import copy
import math
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn

from emolet.config.training import TrainingSettings
from emolet.device import seed_torch, training_dtype
from emolet.evaluation.metrics import scores
from emolet.frontends.base import STEPS_PER_GPU_PLAN, Frontend
from emolet.models.classifier import Classifier, Inputs
from emolet.training.adaptation import adapted_logits, whole_arrays
from emolet.training.augmentation import Augmentation, draw
from emolet.training.checkpoint import TrainingState
from emolet.training.curves import Row, curves
from emolet.training.degradation import draw_views
from emolet.training.examples import Batch, Examples, training_batches, whole_batches
from emolet.training.interruption import Interrupted, asked_to_leave
from emolet.training.optimiser import build_optimiser, hidden_matrices
from emolet.training.replay import Replayer

_STATISTICS_FRAMES = 200
# A checkpoint can take as long as a short epoch.
SECONDS_BETWEEN_CHECKPOINTS = {"cpu": 10, "cuda": 30}


@dataclass(frozen=True)
class LabelledExamples:
    """A training or validation set: its examples, and the number of each one's class in `targets[clips]`."""

    examples: Examples
    targets: Tensor
    generated: int = 0  # So many of the last examples are no real clips.


class Step(NamedTuple):
    """The data of one update. Only batches that are `regular` recur in one shape, and become CUDA graphs."""

    inputs: Inputs
    targets: Tensor
    regular: bool


class Loop:
    """Trains `model` under a cosine schedule, and keeps a moving average (EMA) of its weights.

    Validation scores the EMA, and `model` ends with the EMA of the best epoch. Subclasses give the batches,
    the loss and the validation. `frontend` is the model's, unless training reads its values from a cache.
    """

    def __init__(
        self,
        model: nn.Module,
        frontend: Frontend | None,
        optimiser: torch.optim.Optimizer,
        settings: TrainingSettings,
        steps_per_epoch: int,
        seed: int,
    ) -> None:
        self.frontend, self.settings, self.seed = frontend, settings, seed
        self.device = next(model.parameters()).device
        self.dtype = training_dtype(self.device, settings.mixed_precision)
        self.steps_per_epoch, self.steps = steps_per_epoch, settings.epochs * steps_per_epoch
        averaged = copy.deepcopy(model).eval()
        self.state = TrainingState(
            model,
            averaged,
            optimiser,
            torch.amp.GradScaler(self.device.type, enabled=self.dtype == torch.float16),
            f"{self.device.type} {self.dtype}",
        )
        # By identity, since a state dict lists tied weights twice.
        self._ema_weights, self._weights = (
            list({id(one): one.detach() for one in tensors if one.is_floating_point()}.values())
            for tensors in (module.state_dict(keep_vars=True).values() for module in (averaged, model))
        )
        self._replayer = Replayer(self._update, self.device)
        self._plan: Hashable = None
        self._replayable = (
            settings.cuda_graphs and self.dtype != torch.float16 and (frontend is None or frontend.replayable)
        )

    def batches(self, epoch: int, random: np.random.Generator) -> list[Batch]:
        raise NotImplementedError

    def load(self, batch: Batch) -> Step:
        raise NotImplementedError

    def losses(self, inputs: Inputs, targets: Tensor, augmentation: Augmentation) -> tuple[Tensor, Tensor]:
        """The loss to report, and the one to minimise."""
        raise NotImplementedError

    def end_epoch(self) -> dict[str, float]:
        """The epoch's row of the history, with the validation `loss` of the EMA."""
        raise NotImplementedError

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, self.dtype, self.dtype != torch.float32, cache_enabled=False)

    def run(self, checkpoint: Path, report: Callable[[str], None]) -> bool:
        """Train to the end, from `checkpoint` if it exists. False means that the run diverged."""
        state = self.state
        if checkpoint.exists():
            if state.restore(checkpoint):
                report(f"resuming after epoch {len(state.history)}")
            else:
                report("starting afresh: the checkpoint is damaged, or from another kind of device")
        with curves(checkpoint.parent, state.history) as draw_epoch:
            return self._run_epochs(checkpoint, report, draw_epoch)

    def _run_epochs(
        self, checkpoint: Path, report: Callable[[str], None], draw_epoch: Callable[[Row], None]
    ) -> bool:
        state, saved = self.state, time.monotonic()
        while not self._finished():
            epoch, started = len(state.history) + 1, time.perf_counter() - state.seconds
            completed = self.train_epoch(epoch)
            if not completed:
                state.seconds = time.perf_counter() - started
                state.save(checkpoint)
                raise Interrupted(f"saved in epoch {epoch}, after step {len(state.losses)}")

            loss = torch.stack([loss.to(self.device) for loss in state.losses]).mean().item()
            row = {"epoch": epoch, "train_loss": loss, **self.end_epoch()}
            row["seconds"] = time.perf_counter() - started
            state.history.append(row)
            draw_epoch(row)
            state.losses, state.seconds = [], 0.0
            uar = f", UAR {row['uar']:.1%}" if "uar" in row else ""
            report(
                f"epoch {epoch}/{self.settings.epochs}  loss {row['train_loss']:.3f}  validation loss "
                f"{row['loss']:.3f}{uar}  {row['seconds']:.1f} s"
            )
            if not math.isfinite(row["train_loss"] + row["loss"]):
                return False

            if not state.best_epoch or self._rank(row) < self._rank(state.history[state.best_epoch - 1]):
                state.best_epoch, state.best_weights = epoch, copy.deepcopy(state.averaged.state_dict())
            if epoch == 1 or time.monotonic() - saved >= SECONDS_BETWEEN_CHECKPOINTS[self.device.type]:
                state.save(checkpoint)
                saved = time.monotonic()
        state.model.load_state_dict(state.best_weights)
        return True

    def train_epoch(self, epoch: int) -> bool:
        """Do the steps that the epoch still lacks. False means that the job was asked to leave first."""
        # Batches, crops and augmentation depend on seed, epoch and step alone: all systems get the same.
        losses, batches = self.state.losses, self.batches(epoch, np.random.default_rng([self.seed, epoch]))
        self.state.model.train()
        for number in range(len(losses), len(batches)):
            # A GPU keeps the front-end's plan for some steps, and resumes exactly only at a new plan.
            on_cpu, new_plan = self.device.type == "cpu", number % STEPS_PER_GPU_PLAN == 0
            if (on_cpu or new_plan) and asked_to_leave():
                return False
            if new_plan and not on_cpu and self.frontend is not None:
                learning = [weight.requires_grad for weight in self.frontend.parameters()]
                self._plan = self.frontend.hold_plan(), *learning
            random = np.random.default_rng([self.seed, epoch, number + 1])
            losses.append(self.step(batches[number], (epoch - 1) * self.steps_per_epoch + number, random))
        return True

    def step(self, batch: Batch, number: int, random: np.random.Generator) -> Tensor:
        """One update. On a GPU, nothing in it waits for a result."""
        settings, (inputs, targets, regular) = self.settings, self.load(batch)
        seed_torch(int(random.integers(2**63)), self.device)
        rate_share = cosine_schedule(number, self.steps, settings.warmup)
        # The EMA's decay grows with training, so that it soon forgets the random start.
        ema_share = 1 / (1 + settings.weight_averaging * number)
        numbers = targets, draw(len(batch.rows), settings, random), torch.tensor([rate_share, ema_share])
        return self._replayer(
            inputs,
            *(values.to(self.device, non_blocking=True) for values in numbers),
            key=self._plan,
            replay=self._replayable and regular,
        )

    def _update(self, inputs: Inputs, targets: Tensor, drawn: Tensor, shares: Tensor) -> Tensor:
        """`shares` are those of the peak learning rate, and of the new weights in their EMA."""
        optimiser, scaler = self.state.optimiser, self.state.scaler
        loss, minimised = self.losses(inputs, targets, Augmentation(self.settings, drawn))
        optimiser.zero_grad()
        scaler.scale(minimised).backward()
        scaler.unscale_(optimiser)
        nn.utils.clip_grad_value_(self.state.model.parameters(), self.settings.clip_value, foreach=True)
        for group in optimiser.param_groups:
            group["lr"] = group["peak"] * shares[0]
        scaler.step(optimiser)
        scaler.update()
        changes = torch._foreach_sub(self._weights, self._ema_weights)
        torch._foreach_mul_(changes, shares[1])
        torch._foreach_add_(self._ema_weights, changes)
        return loss.detach()

    def _finished(self) -> bool:
        history, settings = self.state.history, self.settings
        converged = bool(history and history[-1].get("stop"))
        return converged or len(history) >= min(settings.epochs, self.state.best_epoch + settings.patience)

    def _rank(self, row: dict[str, float]) -> tuple[float, float]:
        """The best epoch has the lowest."""
        if self.settings.stop_on == "last":
            return -row["epoch"], 0.0
        if self.settings.stop_on == "uar":
            return -row["uar"], row["loss"]
        return 0.0, row["loss"]


class Trainer(Loop):
    """Trains a classifier with the focal loss.

    Example:
        trainer = Trainer(model, system.training, train, validation, seed=0)
        finished = trainer.run(folder / "checkpoint.pt", print)
    """

    def __init__(
        self,
        model: Classifier,
        settings: TrainingSettings,
        train: LabelledExamples,
        validation: LabelledExamples,
        seed: int,
    ) -> None:
        self.model, self.settings, self.seed = model, settings, seed
        self.train, self.validation = train, validation
        self.device = train.examples.device
        balancing = class_weights(train.targets, int(train.targets.max()) + 1)
        self.class_weights = (balancing if settings.class_balance else torch.ones_like(balancing)).to(
            self.device
        )
        frame_rate = model.frontend.sample_rate / model.frontend.hop
        cropping = settings.crop_seconds if train.examples.framed else None
        self.crop = None if cropping is None else math.ceil(cropping * frame_rate)
        if self.crop and settings.repeat_short_clips:
            # A corpus of short words must not be trained on mere repetitions.
            self.crop = min(self.crop, int(np.quantile(train.examples.frames, 0.9, method="higher")))
        self._prepare_model()
        frontend = None if train.examples.waveforms is None else model.frontend
        steps = math.ceil(len(train.examples) / settings.batch_size)
        hidden = hidden_matrices(model) if settings.optimiser == "muon" else []
        optimiser = build_optimiser(model.parameter_groups(settings), hidden)
        super().__init__(model, frontend, optimiser, settings, steps, seed)

    def batches(self, epoch: int, random: np.random.Generator) -> list[Batch]:
        settings, frames = self.settings, self.train.examples.frames
        batches = training_batches(
            frames, settings.batch_size, self.crop, random, settings.repeat_short_clips
        )
        return self._in_views(batches, random)

    def load(self, batch: Batch) -> Step:
        inputs = self.train.examples.inputs(batch)
        lengths = inputs.cached.lengths if inputs.lengths is None and inputs.cached else inputs.lengths
        regular = lengths is not None and bool(lengths.min() == lengths.max())
        return Step(inputs, self.train.targets[batch.rows], regular and self.model.replayable)

    def losses(self, inputs: Inputs, targets: Tensor, augmentation: Augmentation) -> tuple[Tensor, Tensor]:
        with self.autocast():
            logits = self.model.logits(inputs, augmentation)
        gamma, smoothing = self.settings.focal_gamma, self.settings.label_smoothing
        loss = focal_loss(logits, targets, self.class_weights, gamma, smoothing, augmentation.mixed)
        own = self.model.own_loss(logits, targets)
        return loss, loss if own is None else loss + own

    def end_epoch(self) -> dict[str, float]:
        averaged, weights = cast(Classifier, self.state.averaged), self.class_weights.cpu()
        return self.model.end_epoch() | validate(
            averaged, self.validation, weights, self.settings.focal_gamma
        )

    def _in_views(self, batches: list[Batch], random: np.random.Generator) -> list[Batch]:
        if self.train.examples.views is None:
            return batches
        return [replace(batch, views=draw_views(len(batch.rows), self.settings, random)) for batch in batches]

    @torch.no_grad()
    def _prepare_model(self) -> None:
        examples, random = self.train.examples, np.random.default_rng([self.seed, 0])
        frames = examples.frames[: len(examples) - self.train.generated]
        crop = _STATISTICS_FRAMES if examples.framed else None
        batches = training_batches(frames, self.settings.batch_size, crop, random)
        # The floor of maps is set by clean clips, or the bands that a telephone empties would pull it down.
        if not examples.framed:
            batches = self._in_views(batches, random)
        self.model.prepare(map(examples.inputs, batches))


def cosine_schedule(step: int, steps: int, warmup: float) -> float:
    """The share of the peak learning rate: a linear rise over the share `warmup` of steps, under a cosine."""
    return min(1.0, (step + 1) / max(1.0, warmup * steps)) * (1 + math.cos(math.pi * step / steps)) / 2


def validate(
    model: Classifier, labelled: LabelledExamples, weights: Tensor, gamma: float
) -> dict[str, float]:
    logits = predict_logits(model, labelled.examples)
    loss = focal_loss(logits, labelled.targets, weights, gamma)
    return {"loss": loss.item(), **scores(labelled.targets.numpy(), logits.argmax(1).numpy())}


@torch.no_grad()
def predict_logits(model: Classifier, examples: Examples) -> Tensor:
    """Float32 logits of whole clips, on the CPU, in the order of `examples`."""
    model.eval()
    if examples.speakers is not None and model.settings.adapt:
        return adapted_logits(model, whole_arrays(model, examples), examples.speakers)
    batches = list(whole_batches(examples.frames, examples.device.type))
    logits = torch.cat([model.logits(examples.inputs(batch)) for batch in batches]).cpu()
    return logits[np.concatenate([batch.rows for batch in batches]).argsort()]


def class_weights(targets: Tensor, classes: int) -> Tensor:
    """Inversely proportional to each class's frequency, and 1 on average over the clips."""
    return len(targets) / (classes * torch.bincount(targets, minlength=classes))


def focal_loss(
    logits: Tensor,
    targets: Tensor,
    weights: Tensor,
    gamma: float,
    smoothing: float = 0.0,
    mixed: Tensor | None = None,
) -> Tensor:
    """The mean of -weight (1 - p)^gamma log p, with p the probability of the right class.

    The share `smoothing` of each target goes to all classes alike, and `mixed[B]` to the target before it.
    """
    classes = logits.shape[1]
    shares = (targets[:, None] == torch.arange(classes, device=targets.device)) * weights
    if mixed is not None:
        shares = shares.lerp(shares.roll(1, 0), mixed[:, None])
    if smoothing:
        shares = shares.lerp(shares.mean(1, keepdim=True), smoothing)
    surprise = -logits.float().log_softmax(1)
    if gamma:
        # For gamma under 1 the power has no finite slope at a certain answer.
        shares = shares * (-torch.expm1(-surprise)).clamp(min=1e-12) ** gamma
    return (shares * surprise).sum(1).mean()
