"""What the networks on arrays share: standardisation and the means against overfitting."""

from collections.abc import Iterator

import torch
from torch import Tensor

from emolet.config.builtin.dual_stream import ArrayNetworkSettings
from emolet.config.system import System
from emolet.frontends.array import ArrayFrontend
from emolet.frontends.base import Maps
from emolet.models.classifier import Augment, Classifier, Inputs
from emolet.models.scaling import Scaler, Whitening

# Enough for each value's mean and deviation, whatever the size of the corpus.
_STATISTICS_CLIPS = 4096


class ArrayNetwork(Classifier):
    """Subclasses write `network`."""

    settings: ArrayNetworkSettings

    def __init__(self, system: System, sample_rate: int, classes: int) -> None:
        super().__init__(system, sample_rate, classes)
        assert isinstance(self.frontend, ArrayFrontend)
        self.selects = system.cached != system.frontend
        self.features, self.segments = self.frontend.bands, self.frontend.segments
        self.scaler = Scaler(self.features * self.segments)
        self.whitening = Whitening(self.features, self.settings.whitening)

    def network(self, arrays: Tensor) -> Tensor:
        """Logits from standardised `arrays[B, features, segments]`."""
        raise NotImplementedError

    def maps(self, inputs: Inputs) -> Maps:
        """The cache holds every family of descriptors, whichever this system leaves out."""
        if inputs.cached is not None and self.selects:
            return self.frontend.select(inputs.cached)  # type: ignore[operator]
        return super().maps(inputs)

    def classify(self, maps: Maps, augment: Augment | None = None) -> Tensor:
        values = self.scaler(maps.values).view(maps.values.shape)
        if augment:
            values = augment(Maps(values, maps.lengths), 1.0).values
        arrays = self.whitening(values[:, 0]).float()
        if self.settings.course_weight != 1:
            arrays = arrays.mean(2, keepdim=True).lerp(arrays, self.settings.course_weight)
        if self.training and self.settings.input_noise:
            arrays = arrays.add(torch.randn_like(arrays), alpha=self.settings.input_noise)
        return self.network(arrays)

    def prepare(self, batches: Iterator[Inputs]) -> None:
        sample = torch.cat([maps.values for maps in self.sample(batches, _STATISTICS_CLIPS)])
        self.scaler.fit(sample)
        self.whitening.fit(self.scaler(sample).view(-1, self.features, self.segments))
