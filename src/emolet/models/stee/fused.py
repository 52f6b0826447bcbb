"""STEE beside a probe on a pretrained encoder, fused late.

Trained together, the probe would fit the training set at once and leave STEE nothing to learn. So the
probe is solved first, STEE trains as it would alone, and their logits meet only in evaluation.
"""

from torch import Tensor

from emolet.config.builtin.references import FusedSettings
from emolet.config.system import System
from emolet.frontends.base import Maps
from emolet.frontends.features.pretrained import PretrainedEncoder
from emolet.models.classical.probe import LinearProbe, WithProbe
from emolet.models.classifier import Augment, Inputs
from emolet.models.stee.classifier import STEEClassifier


class FusedClassifier(WithProbe, STEEClassifier):
    settings: FusedSettings
    solves_cache = True

    def __init__(self, system: System, sample_rate: int, classes: int) -> None:
        super().__init__(system, sample_rate, classes)
        self.refits = self.settings.refit
        self.pretrained = PretrainedEncoder(**self.settings.cached(system.frontend).arguments(sample_rate))
        self.probe = LinearProbe(self.pretrained, classes, self.settings.shrinkages, self.settings.emphasis)

    def maps(self, inputs: Inputs) -> Maps:
        """The front-end's features. Without a waveform, the encoder's arrays from the cache."""
        return super().maps(inputs if inputs.wave is None else inputs._replace(cached=None))

    def logits(self, inputs: Inputs, augment: Augment | None = None) -> Tensor:
        own = super().logits(inputs, augment)
        if self.training:
            return own
        arrays = self.pretrained(inputs.wave, inputs.lengths) if inputs.cached is None else inputs.cached
        return own.lerp(self.probe(arrays.values), self.settings.probe_share)
