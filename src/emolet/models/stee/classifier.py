"""STEE behind any front-end that gives maps."""

from collections.abc import Iterator

from torch import Tensor, nn

from emolet.config.builtin.stee import STEESettings
from emolet.config.system import System
from emolet.frontends.base import Maps
from emolet.models.classifier import Augment, Classifier, Inputs
from emolet.models.stee.conditioning import Conditioning
from emolet.models.stee.encoder import STEE

# Enough speech for each band's mean and deviation, whatever the size of the corpus.
_STATISTICS_CLIPS = 128


class STEEClassifier(Classifier):
    def __init__(self, system: System, sample_rate: int, classes: int) -> None:
        super().__init__(system, sample_rate, classes)
        assert isinstance(system.model, STEESettings)
        self.conditioning = Conditioning(system.model, self.frontend.bands, self.frontend.compressed)
        self.encoder = STEE(system.model, self.frontend.bands, classes)

    def classify(self, maps: Maps, augment: Augment | None = None) -> Tensor:
        maps = Maps(self.conditioning.compress(maps.values), maps.lengths)
        values, lengths = augment(maps, self.conditioning.spread[0].mean()) if augment else maps
        values = self.conditioning.standardise(values)
        return self.encoder(Maps(values, lengths), self.frontend.effective_order())

    def prepare(self, batches: Iterator[Inputs]) -> None:
        self.conditioning.fit(list(self.sample(batches, _STATISTICS_CLIPS)))

    def describe(self) -> dict[str, Tensor]:
        described, laht = super().describe(), self.conditioning.laht
        if laht is not None:
            described["threshold"] = (laht.thresholds()[0] * self.conditioning.unit).expand(
                self.frontend.bands
            )
        return described

    def front_parameters(self) -> list[nn.Parameter]:
        return [*self.frontend.parameters(), *self.conditioning.parameters()]
