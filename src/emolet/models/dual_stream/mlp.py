"""The paper's baseline "DNN": a multilayer perceptron."""

from itertools import pairwise

from torch import Tensor, nn

from emolet.config.builtin.dual_stream import MLPSettings
from emolet.config.system import System
from emolet.models.dual_stream.array_network import ArrayNetwork


class MLP(ArrayNetwork):
    def __init__(self, system: System, sample_rate: int, classes: int) -> None:
        super().__init__(system, sample_rate, classes)
        settings = system.model
        assert isinstance(settings, MLPSettings)
        sizes = [self.features * self.segments, *[settings.width] * settings.layers]
        hidden = [
            nn.Sequential(nn.Linear(*pair), nn.ReLU(), nn.Dropout(settings.dropout))
            for pair in pairwise(sizes)
        ]
        self.layers = nn.Sequential(*hidden, nn.Linear(settings.width, classes))

    def network(self, arrays: Tensor) -> Tensor:
        return self.layers(arrays.flatten(1))
