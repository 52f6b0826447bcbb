"""STEE behind any time-frequency front-end: threshold, logarithm, standardisation, and then the encoder."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from emolet.config.builtin.stee import STEESettings
from emolet.config.system import System
from emolet.frontends.base import Maps
from emolet.frontends.superlets.laht import LAHT
from emolet.models.classifier import Augment, Classifier, Inputs
from emolet.models.scaling import LogScaler, noise_level
from emolet.models.stee.encoder import STEE

# Under the logarithm, magnitudes are measured in the `noise_level`, where LAHT's threshold thus starts.
_LOG_FLOOR = 0.3
_LEAST_SPREAD = 1e-3
# Enough speech for each band's mean and deviation, whatever the size of the corpus.
_STATISTICS_CLIPS = 128


class Conditioning(LogScaler):
    """Gives every front-end two channels: one that has no κ gets zeros in its place."""

    unit: Tensor

    def __init__(self, settings: STEESettings, bands: int, compressed: bool) -> None:
        super().__init__(2, bands, standardises=settings.standardise)
        self.settings = settings
        self.logarithmic = settings.compression == "log" and not compressed
        self.laht = LAHT() if settings.laht and not compressed else None
        self.register_buffer("unit", torch.ones(()))

    def compress(self, values: Tensor) -> Tensor:
        level = values[:, 0] / self.unit
        if self.laht is not None:
            level = self.laht(level)
        if self.logarithmic:
            level = (level + _LOG_FLOOR).log()
        kappa = values[:, 1] if self.settings.kappa and values.shape[1] > 1 else torch.zeros_like(level)
        return torch.stack([level, kappa], 1)

    def fit_floor(self, frames: Tensor) -> None:
        if self.logarithmic:
            self.unit.copy_(noise_level(frames[:, 0]))

    def bounded(self, spread: Tensor) -> Tensor:
        return torch.maximum(spread, 0.1 * spread.mean(1, keepdim=True)).clamp(min=_LEAST_SPREAD)


class STEEClassifier(Classifier):
    def __init__(self, system: System, sample_rate: int, classes: int) -> None:
        super().__init__(system, sample_rate, classes)
        self.conditioning = Conditioning(self.settings, self.frontend.bands, self.frontend.compressed)
        self.encoder = STEE(self.settings, self.frontend.bands, classes)

    def classify(self, maps: Maps, augment: Augment | None = None) -> Tensor:
        maps = Maps(self.conditioning.compress(maps.values), maps.lengths)
        values, lengths = augment(maps, self.conditioning.spread[0].mean()) if augment else maps
        values = self.conditioning.standardise(values)
        return self.encoder(Maps(values, lengths), self.frontend.effective_order())

    def prepare(self, batches: Iterator[Inputs]) -> None:
        self.conditioning.fit(self.sample(batches, _STATISTICS_CLIPS))

    def describe(self) -> dict[str, Tensor]:
        described, laht = super().describe(), self.conditioning.laht
        if laht is not None:
            threshold = laht.thresholds()[0] * self.conditioning.unit
            described["threshold"] = threshold.expand(self.frontend.bands)
        return described

    def front_parameters(self) -> list[nn.Parameter]:
        return [*self.frontend.parameters(), *self.conditioning.parameters()]
