"""Silero VAD (Silero Team, MIT licence), run on a whole clip at once with the weights from its package.

The package's own loop takes a call for each frame, and importing it sets torch to one thread.
"""

from functools import cache
from importlib.metadata import distribution

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

HOP_SECONDS = 0.032
# These count samples at 16 kHz.
_HOP = 512
# Each frame also holds the end of the one before it, and is mirrored at its own end.
_CONTEXT = 64
_WINDOW = 256
# The steps within a frame that each takes, and its stride.
_CONVOLUTIONS = {"conv1": (4, 1), "conv2": (4, 2), "conv3": (2, 2), "conv4": (1, 1)}
_WEIGHTS = "silero_vad/data/silero_vad_16k.safetensors"


class Detector(nn.Module):
    """For audio at any rate, at which `hop` samples last `HOP_SECONDS`."""

    resampling: Tensor
    fourier: Tensor

    def __init__(self, hop: int, weights: dict[str, Tensor]) -> None:
        super().__init__()
        self.hop, self.context = hop, hop * _CONTEXT // _HOP
        # Each frame is resampled on its own, which an exported graph can do with one matrix.
        sources, cutoff = torch.arange(-self.context, hop)[:, None], min(1, _HOP / hop)
        distances = torch.arange(-_CONTEXT, _HOP) * (hop / _HOP) - sources
        self.register_buffer("resampling", cutoff * (cutoff * distances).sinc(), persistent=False)
        self.register_buffer("fourier", weights["stft_conv.weight"][:, 0])
        self.layers = nn.Sequential()
        for name, (steps, stride) in _CONVOLUTIONS.items():
            self.layers += nn.Sequential(_dense(weights, name, steps, stride), nn.ReLU())
        self.lstm = nn.LSTM(128, 128)
        self.lstm.load_state_dict(
            {name: weights[f"lstm_cell.{name.removesuffix('_l0')}"] for name in self.lstm.state_dict()}
        )
        self.output = _dense(weights, "final_conv", steps=1, stride=1)

    def forward(self, wave: Tensor) -> Tensor:
        """The probability of speech in each `hop` samples of `wave[N]`, and in a few beyond its end."""
        return self.probabilities(self.features(wave)[:, None]).flatten()

    def features(self, wave: Tensor) -> Tensor:
        """`[frames, 128]`, each from its own frame alone."""
        frames = framed(functional.pad(wave, (self.context, 0)), self.context + self.hop, self.hop)
        if self.hop != _HOP:
            frames = frames @ self.resampling
        windows = functional.pad(frames, (0, _CONTEXT), "reflect").unfold(1, _WINDOW, _WINDOW // 2)
        real, imaginary = functional.linear(windows.contiguous(), self.fourier).square().chunk(2, 2)
        return self.layers((real + imaginary).sqrt().flatten(1))

    def probabilities(self, features: Tensor) -> Tensor:
        """`[frames, runs]` from `features[frames, runs, 128]`. Each run starts without memory."""
        return self.output(self.lstm(features)[0].relu())[..., 0].sigmoid()


def _dense(weights: dict[str, Tensor], name: str, steps: int, stride: int) -> nn.Linear:
    """A convolution over so few `steps` as one matrix, which a CPU runs several times as fast.

    Its inputs and outputs are flat, one step after another.
    """
    kernels, bias = weights[f"{name}.weight"], weights[f"{name}.bias"]
    taps = kernels.shape[2]
    impulses = functional.pad(torch.eye(steps), (taps // 2, taps // 2)).unfold(1, taps, stride)
    matrix = torch.einsum("stk,oik->tosi", impulses, kernels).flatten(2).flatten(0, 1)
    layer = nn.Linear(*matrix.T.shape)
    layer.load_state_dict({"weight": matrix, "bias": bias.repeat(impulses.shape[1])})
    return layer


def framed(values: Tensor, size: int, hop: int) -> Tensor:
    """`[frames, size]`, filled up with zeros. There are at least two, since tracing treats one apart."""
    return functional.pad(values, (0, size + hop)).unfold(0, size, hop)


@cache
def load_detector(hop: int) -> Detector:
    """The trained detector for audio in which `hop` samples last `HOP_SECONDS`. Callers share it."""
    weights = load_file(str(distribution("silero-vad").locate_file(_WEIGHTS)))
    # The random start is thrown away, so it must not move the caller's generator.
    with torch.inference_mode(False), torch.random.fork_rng(devices=[]):
        return Detector(hop, weights).eval().requires_grad_(False)
