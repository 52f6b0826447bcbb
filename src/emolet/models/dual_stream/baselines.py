"""The networks that the dual-stream paper compares with: a perceptron and a CNN-LSTM."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from emolet.config.system import System
from emolet.models.dual_stream.array_network import ArrayNetwork


class MLP(ArrayNetwork):
    """The paper's baseline "DNN": a multilayer perceptron."""

    def __init__(self, system: System, sample_rate: int, classes: int) -> None:
        super().__init__(system, sample_rate, classes)
        width, dropout = self.settings.width, self.settings.dropout
        sizes = [self.features * self.segments, *[width] * self.settings.layers]
        hidden = [nn.Sequential(nn.Linear(*pair), nn.ReLU(), nn.Dropout(dropout)) for pair in pairwise(sizes)]
        self.layers = nn.Sequential(*hidden, nn.Linear(width, classes))

    def network(self, arrays: Tensor) -> Tensor:
        return self.layers(arrays.flatten(1))


class CNNLSTM(ArrayNetwork):
    """Convolutions along the segments, then a bidirectional LSTM."""

    def __init__(self, system: System, sample_rate: int, classes: int) -> None:
        super().__init__(system, sample_rate, classes)
        width, dropout = self.settings.width, self.settings.dropout
        self.convolutions = nn.Sequential()
        for sizes in pairwise([self.features, *[width] * self.settings.layers]):
            convolution = nn.Conv1d(*sizes, kernel_size=3, padding=1)
            self.convolutions.extend([convolution, nn.GroupNorm(1, width), nn.GELU(), nn.Dropout(dropout)])
        self.lstm = nn.LSTM(width, width // 2, batch_first=True, bidirectional=True)
        self.output = nn.Sequential(nn.Dropout(dropout), nn.Linear(width // 2 * 2, classes))

    def network(self, arrays: Tensor) -> Tensor:
        steps = self.convolutions(arrays).transpose(1, 2).float()
        # cuDNN wants all weights in one block of memory, and a copy of the model does not keep them so.
        with torch.backends.cudnn.flags(enabled=False), torch.autocast("cuda", enabled=False):
            steps = self.lstm(steps)[0]
        return self.output(steps.mean(1))
