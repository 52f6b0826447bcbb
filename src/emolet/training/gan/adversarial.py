"""Training a GAN on clips, and drawing new clips from it."""

import copy
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from emolet.atomic import atomic_path
from emolet.config.training import GANSettings
from emolet.device import seed_torch
from emolet.errors import InputError
from emolet.training.checkpoint import read_checkpoint
from emolet.training.gan.networks import Discriminator, Generator, Trend, place_terms
from emolet.training.interruption import Interrupted, asked_to_leave
from emolet.training.replay import Replayer

_STEPS_PER_CHECKPOINT = 250
# Noise on all that the discriminator sees keeps it from learning a few hundred real clips by heart.
_INSTANCE_NOISE = 0.5
_EMA_MEMORY = 0.1


class Adversaries:
    """`scores[frames, features]` holds the real clips end to end, in the order of their `labels`."""

    def __init__(
        self,
        settings: GANSettings,
        scores: Tensor,
        lengths: np.ndarray,
        labels: np.ndarray,
        seed: int,
        device: torch.device,
    ) -> None:
        self.settings, self.seed, self.device = settings, seed, device
        self.window = min(settings.window, int(np.median(lengths)))
        counts, offsets = np.bincount(labels), np.cumsum(lengths) - lengths
        features, classes = scores.shape[1], len(counts)
        self.scores, self.one_hot = scores.to(device), torch.eye(classes, device=device)
        self.lengths, self.offsets, self.counts, self.firsts = (
            torch.tensor(numbers, device=device)
            for numbers in (lengths, offsets, counts, np.cumsum(counts) - counts)
        )

        self.trend = Trend(features, classes)
        places = torch.cat([place_terms(torch.arange(size), torch.tensor(size)) for size in lengths])
        for label in range(classes):
            own = torch.from_numpy(np.repeat(labels == label, lengths))
            self.trend.fit(label, scores[own], places[own])
        self.trend.to(device)

        torch.manual_seed(seed)
        self.generator = Generator(features, classes, settings.width).to(device)
        self.discriminator = Discriminator(features, classes, settings.width).to(device)
        self.averaged = copy.deepcopy(self.generator).requires_grad_(False)
        adam = partial(torch.optim.Adam, lr=settings.learning_rate, betas=(0.5, 0.99), fused=True)
        self.optimisers = [
            adam(network.parameters(), capturable=device.type == "cuda")
            for network in (self.discriminator, self.generator)
        ]
        self.parts: list[Any] = [self.generator, self.discriminator, self.averaged, *self.optimisers]

    def train(self, checkpoint: Path, report: Callable[[str], None]) -> None:
        """Train to the end, from `checkpoint` if it exists. Each step seeds torch anew."""
        steps, first = self.settings.steps, self._restore(checkpoint)
        if first:
            report(f"resuming after step {first}")
        step = Replayer(self._step, self.device)
        # The EMA's decay grows with training, so that it soon forgets the random start.
        shares = 1 / (1 + _EMA_MEMORY * torch.arange(steps, device=self.device))
        for number in range(first, steps):
            if asked_to_leave():
                self._save(checkpoint, number)
                raise Interrupted(f"saved after step {number}")
            self._seed(0, number)
            losses = step(shares[number])
            if (number + 1) % _STEPS_PER_CHECKPOINT == 0 or number + 1 == steps:
                if not losses.isfinite().all():
                    raise InputError("the GAN diverged; lower gan.learning_rate")
                self._save(checkpoint, number + 1)
                report(f"step {number + 1}/{steps}  discriminator {losses[0]:.3f}  generator {losses[1]:.3f}")

    @torch.no_grad()
    def draw(self, label: int, lengths: Sequence[int], number: int) -> list[Tensor]:
        """The scores `[T, features]` of new clips. Each `number` has its own noise."""
        self._seed(1, number)
        sizes = torch.tensor(lengths, device=self.device)
        labels = torch.full_like(sizes, label)
        places = place_terms(torch.arange(max(lengths), device=self.device), sizes[:, None])
        clips = self.trend(labels, places) + self.averaged(self.one_hot[labels], places)
        return [clip[:size] for clip, size in zip(clips.cpu(), lengths, strict=True)]

    def _step(self, share: Tensor) -> Tensor:
        """One update of each network under the logistic loss. `share` is its weight in the EMA."""
        real, classes, places = self._windows()
        fake = self.generator(classes, places)
        both = torch.cat([real, fake.detach()])
        logits = self.discriminator(_noisy(both), classes.repeat(2, 1), places.repeat(2, 1, 1))
        on_real, on_fake = logits.chunk(2)
        discriminator_loss = (functional.softplus(-on_real) + functional.softplus(on_fake)).mean()
        _descend(self.optimisers[0], self.discriminator, discriminator_loss)
        generator_loss = functional.softplus(-self.discriminator(_noisy(fake), classes, places)).mean()
        mismatch = (_moments(fake) - _moments(real)).square().sum()
        _descend(self.optimisers[1], self.generator, generator_loss + self.settings.moment_weight * mismatch)
        with torch.no_grad():
            for average, latest in zip(self.averaged.parameters(), self.generator.parameters(), strict=True):
                average.lerp_(latest, share)
            return torch.stack([discriminator_loss, generator_loss])

    def _windows(self) -> tuple[Tensor, Tensor, Tensor]:
        """Real windows minus their trend, with classes and places. All classes are drawn equally often."""
        size = self.settings.batch_size
        labels = torch.randint(len(self.counts), (size,), device=self.device)
        draws = torch.randint(2**31, (2, size), device=self.device)
        clips = self.firsts[labels] + draws[0] % self.counts[labels]
        lengths = self.lengths[clips, None]
        starts = draws[1, :, None] % (lengths - self.window + 1).clamp(min=1)
        # A clip that is shorter than the window starts over.
        frames = (starts + torch.arange(self.window, device=self.device)) % lengths
        places = place_terms(frames, lengths)
        real = self.scores[self.offsets[clips, None] + frames] - self.trend(labels, places)
        return real, self.one_hot[labels], places

    def _seed(self, purpose: int, number: int) -> None:
        seed_torch(int(np.random.default_rng([self.seed, purpose, number]).integers(2**63)), self.device)

    def _save(self, path: Path, steps: int) -> None:
        parts = [part.state_dict() for part in self.parts]
        with atomic_path(path) as file:
            torch.save({"device": self.device.type, "steps": steps, "parts": parts}, file)

    def _restore(self, path: Path) -> int:
        """The steps that are done. Those of a damaged file, or of another kind of device, do not count."""
        content = read_checkpoint(path)
        if content is None or content["device"] != self.device.type:
            return 0
        for part, stored in zip(self.parts, content["parts"], strict=True):
            part.load_state_dict(stored)
        return content["steps"]


def _noisy(sequences: Tensor) -> Tensor:
    return sequences.add(torch.randn_like(sequences), alpha=_INSTANCE_NOISE)


def _moments(windows: Tensor) -> Tensor:
    """Each feature's mean, its spread, and that of its means over time. The last is the first to collapse."""
    means = windows.mean(1)
    return torch.stack([means.mean(0), windows.std((0, 1)), means.std(0)])


def _descend(optimiser: torch.optim.Optimizer, network: nn.Module, loss: Tensor) -> None:
    optimiser.zero_grad()
    loss.backward(inputs=list(network.parameters()))
    optimiser.step()
