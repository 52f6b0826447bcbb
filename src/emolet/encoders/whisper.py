"""Whisper's encoder (Radford et al., 2022), with the names of weights that transformers gives it.

transformers' own class takes only 30 s of audio, and importing it costs 200 MB and seconds.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, pad, scaled_dot_product_attention

_HIGHEST_HZ = 8000


class WhisperSettings(NamedTuple):
    """The keys of a model's config and of its feature extractor that the encoder needs."""

    d_model: int
    encoder_layers: int
    encoder_ffn_dim: int
    encoder_attention_heads: int
    num_mel_bins: int = 80
    max_source_positions: int = 1500
    activation_function: str = "gelu"
    sampling_rate: int = 16000
    n_fft: int = 400
    hop_length: int = 160
    chunk_length: int = 30


class _LogMel(nn.Module):
    """From `waveforms[B, N]` to `[B, frames, bands]`, as transformers' `WhisperFeatureExtractor` gives it."""

    window: Tensor
    fourier: Tensor
    filters: Tensor

    def __init__(self, settings: WhisperSettings) -> None:
        super().__init__()
        self.size, self.hop = settings.n_fft, settings.hop_length
        self.register_buffer("window", torch.hann_window(self.size), persistent=False)
        # ONNX runtimes are slow or inexact on an FFT whose size is no power of two, so a graph gets a matrix.
        basis = torch.view_as_real(torch.fft.rfft(self.window.double().diag()))
        self.register_buffer("fourier", basis.mT.flatten(1).float(), persistent=False)
        hertz = torch.linspace(0, settings.sampling_rate // 2, basis.shape[1], dtype=torch.float64)
        self.register_buffer("filters", _mel_filters(hertz, settings.num_mel_bins).float(), persistent=False)

    def forward(self, waveforms: Tensor) -> Tensor:
        padded = pad(waveforms, (self.size // 2, self.size // 2), "reflect")
        frames = padded.unfold(1, self.size, self.hop)[:, :-1]
        if torch.compiler.is_exporting():
            real, imaginary = (frames @ self.fourier).chunk(2, 2)
        else:
            real, imaginary = torch.view_as_real(torch.fft.rfft(frames * self.window)).unbind(3)
        with torch.autocast(waveforms.device.type, enabled=False):
            mel = ((real.square() + imaginary.square()) @ self.filters).clamp(min=1e-10).log10()
        return (mel.maximum(mel.amax((1, 2), keepdim=True) - 8) + 4) / 4


def _mel_filters(hertz: Tensor, bands: int) -> Tensor:
    """`[hertz, bands]`: triangles of equal area on Slaney's scale, which is linear up to 15 mel at 1 kHz."""
    step = math.log(6.4) / 27
    mels = torch.linspace(0, 15 + math.log(_HIGHEST_HZ / 1000) / step, bands + 2, dtype=hertz.dtype)
    edges = 1000 * torch.where(mels < 15, mels / 15, (step * (mels - 15)).exp())
    low, centre, high = edges.unfold(0, 3, 1).T
    rising, falling = (hertz[:, None] - low) / (centre - low), (high - hertz[:, None]) / (high - centre)
    return rising.minimum(falling).clamp(min=0) * 2 / (high - low)


class _Linear(nn.Linear):
    def reset_parameters(self) -> None:
        """Weights are always loaded, so a random start would only take time and memory."""


class _Convolution(nn.Conv1d):
    """On `[B, T, channels]`, as a product: a CPU's convolution is planned anew for each length of clip."""

    def reset_parameters(self) -> None:
        """As for `_Linear`."""

    def forward(self, values: Tensor) -> Tensor:
        patches = pad(values, (0, 0, 1, 1)).unfold(1, 3, self.stride[0]).flatten(2)
        return nn.functional.linear(patches, self.weight.flatten(1), self.bias)


class _Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.scale = heads, (width // heads) ** -0.5
        self.q_proj, self.v_proj, self.out_proj = (_Linear(width, width) for _ in range(3))
        self.k_proj = _Linear(width, width, bias=False)

    def forward(self, hidden: Tensor) -> Tensor:
        queries, keys, values = (
            one.unflatten(2, (self.heads, -1)).transpose(1, 2).contiguous()
            for one in (self.q_proj(hidden) * self.scale, self.k_proj(hidden), self.v_proj(hidden))
        )
        attended = scaled_dot_product_attention(queries, keys, values, scale=1.0)
        return self.out_proj(attended.transpose(1, 2).flatten(2))


class _Layer(nn.Module):
    def __init__(self, settings: WhisperSettings) -> None:
        super().__init__()
        width, inner = settings.d_model, settings.encoder_ffn_dim
        self.self_attn = _Attention(width, settings.encoder_attention_heads)
        self.self_attn_layer_norm, self.final_layer_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.fc1, self.fc2 = _Linear(width, inner), _Linear(inner, width)
        self.activation = gelu
        if settings.activation_function != "gelu":
            from transformers.activations import ACT2FN

            self.activation = ACT2FN[settings.activation_function]

    def forward(self, hidden: Tensor, halve: bool) -> tuple[Tensor, Tensor]:
        hidden = hidden + self.self_attn(self.self_attn_layer_norm(hidden))
        inner = self.activation(self.fc1(self.final_layer_norm(hidden)))
        if halve:  # The last step is linear, so averaging before it saves half of its work.
            return _halved(hidden) + self.fc2(_halved(inner)), inner
        return hidden + self.fc2(inner), inner


class WhisperEncoder(nn.Module):
    """Its first `depth` layers, on a clip's true length. Only the very last has a layer norm after it."""

    def __init__(self, settings: WhisperSettings, depth: int) -> None:
        super().__init__()
        width = settings.d_model
        self.log_mel = _LogMel(settings)
        self.conv1 = _Convolution(settings.num_mel_bins, width, 3)
        self.conv2 = _Convolution(width, width, 3, stride=2)
        self.embed_positions = nn.Embedding.from_pretrained(torch.empty(settings.max_source_positions, width))
        self.layers = nn.ModuleList(_Layer(settings) for _ in range(depth))
        self.layer_norm = nn.LayerNorm(width) if depth == settings.encoder_layers else nn.Identity()

    def states(self, waveforms: Tensor, halve_after: int | None = None) -> Iterator[tuple[Tensor, Tensor]]:
        """Layer by layer, its output and the units inside its feed-forward block, each `[B, T, units]`.

        The output of the layer `halve_after`, counted from 1, has its frames averaged in pairs.
        """
        hidden = gelu(self.conv2(gelu(self.conv1(self.log_mel(waveforms)))))
        hidden = hidden + self.embed_positions.weight[: hidden.shape[1]]
        for number, layer in enumerate(self.layers, 1):
            hidden, inner = layer(hidden, number == halve_after)
            yield self.layer_norm(hidden) if number == len(self.layers) else hidden, inner


def _halved(hidden: Tensor) -> Tensor:
    """An odd frame at the end stays as it is."""
    firsts = 2 * torch.arange((hidden.shape[1] + 1) // 2, device=hidden.device)
    seconds = (firsts + 1).clamp(max=hidden.shape[1] - 1)
    return (hidden.index_select(1, firsts) + hidden.index_select(1, seconds)) / 2
