"""Silero VAD (Silero Team, MIT licence), run on a whole clip at once with the weights from its package.

The package's own loop takes a call for each frame, and importing it sets torch to one thread.
"""

from functools import cache
from importlib.metadata import distribution

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional
from torchaudio.functional import resample

RATE = 16_000
HOP = 512
# Each frame also holds the end of the one before it, and is mirrored at its own end.
_CONTEXT = 64
_WINDOW = 256
_WEIGHTS = "silero_vad/data/silero_vad_16k.safetensors"


class Detector(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        bins = _WINDOW // 2 + 1
        self.stft_conv = nn.Conv1d(1, 2 * bins, _WINDOW, _WINDOW // 2, bias=False)
        self.conv1 = nn.Conv1d(bins, 128, 3, padding=1)
        self.conv2 = nn.Conv1d(128, 64, 3, stride=2, padding=1)
        self.conv3 = nn.Conv1d(64, 64, 3, stride=2, padding=1)
        self.conv4 = nn.Conv1d(64, 128, 3, padding=1)
        self.lstm = nn.LSTM(128, 128)
        self.final_conv = nn.Conv1d(128, 1, 1)

    def forward(self, wave: Tensor, rate: int, samples: Tensor) -> Tensor:
        """The probability of speech in `wave[N]` at each of the positions `samples`."""
        # An odd rate would need a huge resampling filter, and the detector does not mind a change of speed.
        rounded = 1000 * round(rate / 1000)
        probabilities = self.probabilities(resample(wave, rounded, RATE))
        return probabilities[(samples * RATE // (rounded * HOP)).clamp(max=probabilities.shape[0] - 1)]

    def probabilities(self, wave: Tensor) -> Tensor:
        """One for each `HOP` samples of `wave[N]`, which is at `RATE`."""
        frames = framed(functional.pad(wave, (_CONTEXT, 0)), _CONTEXT + HOP, HOP)
        spectra = self.stft_conv(functional.pad(frames[:, None], (0, _CONTEXT), "reflect"))
        real, imaginary = spectra.square().chunk(2, 1)
        values = (real + imaginary).sqrt()
        for layer in (self.conv1, self.conv2, self.conv3, self.conv4):
            values = layer(values).relu()
        states = self.lstm(values.mT)[0]
        return self.final_conv(states.relu().mT).sigmoid().flatten()


def framed(values: Tensor, size: int, hop: int) -> Tensor:
    """`[frames, size]`, filled up with zeros. There are at least two, since tracing treats one apart."""
    return functional.pad(values, (0, size + hop)).unfold(0, size, hop)


@cache
def load_detector() -> Detector:
    weights = load_file(str(distribution("silero-vad").locate_file(_WEIGHTS)))
    # Without a random start, which would move the caller's generator.
    with torch.inference_mode(False), torch.device("meta"):
        detector = Detector()
    detector.load_state_dict(
        {
            name.replace("lstm_cell", "lstm") + ("_l0" if name.startswith("lstm") else ""): value
            for name, value in weights.items()
        },
        assign=True,
    )
    return detector.eval().requires_grad_(False)
