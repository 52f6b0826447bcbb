"""A pretrained encoder that trains on, together with the probe that was first solved on it."""

import torch
from torch import Tensor

from emolet.config.system import System
from emolet.frontends.base import Maps
from emolet.frontends.features.distilled import DistilledEncoder
from emolet.models.classical.probe import LinearProbe, WithProbe
from emolet.models.classifier import Augment, Inputs


class FineTunedClassifier(WithProbe):
    """The encoder learns at `frontend_learning_rate`. The front-end under it stays as it was pretrained."""

    frontend: DistilledEncoder
    solves_cache = True

    def __init__(self, system: System, sample_rate: int, classes: int) -> None:
        super().__init__(system, sample_rate, classes)
        self.probe = LinearProbe(self.frontend, classes, self.settings.shrinkages)
        self.frontend.student.encoder.requires_grad_(True)

    def maps(self, inputs: Inputs) -> Maps:
        """The cache holds the arrays from before training, so it serves only where there is no waveform."""
        wave, lengths, _ = inputs
        if wave is None:
            return super().maps(inputs)
        if not self.training or lengths is None or lengths.min() < wave.shape[1]:
            return self.frontend(wave, lengths)
        values = self.frontend.summarise_batch(wave)[:, None]
        return Maps(values, torch.full((len(wave),), self.frontend.segments))

    def classify(self, maps: Maps, augment: Augment | None = None) -> Tensor:
        with torch.autocast(maps.values.device.type, enabled=False):
            return self.probe(maps.values)
