"""Silero VAD (Silero Team, MIT licence), run on a whole clip at once with the weights from its package.

The package's own loop takes a call for each frame, and importing it sets torch to one thread.
"""

import re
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
_WEIGHTS = "silero_vad/data/silero_vad_16k.safetensors"


class Detector(nn.Module):
    """For audio at any rate, at which `hop` samples last `HOP_SECONDS`."""

    resampling: Tensor

    def __init__(self, hop: int) -> None:
        super().__init__()
        self.hop, self.context = hop, hop * _CONTEXT // _HOP
        # Each frame is resampled on its own, which an exported graph can do with one matrix.
        sources, cutoff = torch.arange(-self.context, hop)[:, None], min(1, _HOP / hop)
        distances = torch.arange(-_CONTEXT, _HOP) * (hop / _HOP) - sources
        self.register_buffer("resampling", cutoff * (cutoff * distances).sinc(), persistent=False)
        bins = _WINDOW // 2 + 1
        self.stft_conv = nn.Conv1d(1, 2 * bins, _WINDOW, _WINDOW // 2, bias=False)
        self.conv1 = nn.Conv1d(bins, 128, 3, padding=1)
        self.conv2 = nn.Conv1d(128, 64, 3, stride=2, padding=1)
        self.conv3 = nn.Conv1d(64, 64, 3, stride=2, padding=1)
        self.conv4 = nn.Conv1d(64, 128, 3, padding=1)
        self.lstm = nn.LSTM(128, 128)
        self.final_conv = nn.Conv1d(128, 1, 1)

    def forward(self, wave: Tensor) -> Tensor:
        """The probability of speech in each `hop` samples of `wave[N]`, and in a few beyond its end."""
        return self.probabilities(self.features(wave).mT).flatten()

    def features(self, wave: Tensor) -> Tensor:
        """`[frames, 128, 1]`, each from its own frame alone."""
        frames = framed(functional.pad(wave, (self.context, 0)), self.context + self.hop, self.hop)
        if self.hop != _HOP:
            frames = frames @ self.resampling
        spectra = self.stft_conv(functional.pad(frames[:, None], (0, _CONTEXT), "reflect"))
        real, imaginary = spectra.square().chunk(2, 1)
        values = (real + imaginary).sqrt()
        for layer in (self.conv1, self.conv2, self.conv3, self.conv4):
            values = layer(values).relu()
        return values

    def probabilities(self, features: Tensor) -> Tensor:
        """`[frames, 1, runs]` from `features[frames, runs, 128]`. Each run starts without memory."""
        return self.final_conv(self.lstm(features)[0].relu().mT).sigmoid()


def framed(values: Tensor, size: int, hop: int) -> Tensor:
    """`[frames, size]`, filled up with zeros. There are at least two, since tracing treats one apart."""
    return functional.pad(values, (0, size + hop)).unfold(0, size, hop)


@cache
def load_detector(hop: int) -> Detector:
    """The trained detector for audio in which `hop` samples last `HOP_SECONDS`. Callers share it."""
    weights = load_file(str(distribution("silero-vad").locate_file(_WEIGHTS)))
    # The random start is thrown away, so it must not move the caller's generator.
    with torch.inference_mode(False), torch.random.fork_rng(devices=[]):
        detector = Detector(hop)
        detector.load_state_dict(
            {re.sub(r"lstm_cell(.*)", r"lstm\1_l0", name): value for name, value in weights.items()}
        )
    return detector.eval().requires_grad_(False)
