"""The front-end `pretrained` on Whisper as an ONNX graph, with its resampling."""

import math

import numpy as np
import soxr
import torch
from onnx import GraphProto
from torch import Tensor, nn
from torch.nn import functional

from emolet.errors import InputError
from emolet.frontends.features.pretrained import LEAST_SECONDS, PretrainedEncoder, pooled
from emolet.inference.onnx_graphs import chained, for_each, traced

# In samples of the lower rate, to each side. soxr's filter is shorter.
_FILTER_REACH = 128
_MOST_PHASES = 1000
_START = 32


class _Resampler(nn.Module):
    """soxr as a convolution, whose kernels are its responses to impulses."""

    kernels: Tensor
    start: Tensor

    def __init__(self, rate: int, new_rate: int) -> None:
        super().__init__()
        self.down, self.up = (one // math.gcd(rate, new_rate) for one in (rate, new_rate))
        if max(self.down, self.up) > _MOST_PHASES:
            raise InputError(f"a graph cannot resample {rate:,} Hz for Whisper; train at {new_rate:,} Hz")
        periods = math.ceil(_FILTER_REACH / min(self.up, self.down))
        self.reach = periods * self.down
        responses = soxr.resample(np.eye(2 * self.reach + self.down, dtype=np.float32), rate, new_rate)
        self.register_buffer("kernels", torch.tensor(responses[periods * self.up :][: self.up, None]))
        # Where soxr works in two stages, its first few samples follow another rule.
        self.register_buffer("start", torch.tensor(responses[:_START]))

    def forward(self, wave: Tensor) -> Tensor:
        padded = functional.pad(wave, (self.reach, self.reach + 2 * self.down))
        phases = functional.conv1d(padded[None], self.kernels, stride=self.down)[0]
        samples = (2 * wave.shape[1] * self.up + self.down) // (2 * self.down)
        width = self.start.shape[1]
        start = self.start @ functional.pad(wave[0], (0, width))[torch.arange(width)]
        numbers = torch.arange(samples)
        values = phases.T.flatten()[numbers]
        return values.where(numbers >= _START, start[numbers.clamp(max=_START - 1)])[None]


class _Whisper(nn.Module):
    """The steps of `PretrainedEncoder.summarise`."""

    def __init__(self, frontend: PretrainedEncoder) -> None:
        super().__init__()
        self.frontend, self.network = frontend, frontend.network(torch.device("cpu"))
        rates = frontend.sample_rate, self.network.sample_rate
        self.resampler = nn.Identity() if rates[0] == rates[1] else _Resampler(*rates)

    def pieces(self, wave: Tensor) -> tuple[Tensor, Tensor]:
        """The waveform at Whisper's rate, and the bounds of its pieces as `tensor_split` cuts them."""
        missing = torch.sym_max(0, round(LEAST_SECONDS * self.frontend.sample_rate) - wave.shape[1])
        wave = self.resampler(functional.pad(wave, (0, missing)))  # type: ignore[arg-type]
        count = (wave.shape[1] + self.network.longest - 1) // self.network.longest
        numbers = torch.arange(count)[:, None] + torch.arange(2)
        return wave.clone(), numbers * (wave.shape[1] // count) + numbers.clamp(max=wave.shape[1] % count)

    def moments(self, piece: Tensor) -> Tensor:
        return self.frontend.moments(self.network, piece)

    def arrays(self, stacked: Tensor) -> Tensor:
        return pooled(stacked)[None, None]


def whisper_graph(frontend: PretrainedEncoder) -> GraphProto:
    """From `prepared[1, samples]` to `arrays[1, 1, features, layers]`."""
    whisper = _Whisper(frontend)
    second, clip = torch.zeros(1, whisper.network.sample_rate), torch.zeros(1, 3 * frontend.sample_rate)
    with torch.no_grad():
        stacked = whisper.moments(second).repeat(3, 1, 1, 1)
    body = traced(whisper.moments, {"piece": second}, ["piece_moments"], piece=1)
    return chained(
        traced(whisper.pieces, {"prepared": clip}, ["resampled", "pieces"], prepared=1),
        for_each("pieces", "resampled", body, "moments"),
        traced(whisper.arrays, {"moments": stacked}, ["arrays"], moments=0),
    )
