"""Whisper's encoder (Radford et al., 2022), with the names of weights that transformers gives it.

transformers' own class takes only 30 s of audio, and importing it costs 200 MB and seconds.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, scaled_dot_product_attention


class _Linear(nn.Linear):
    def reset_parameters(self) -> None:
        """Weights are always loaded, so a random start would only take time and memory."""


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
    def __init__(self, config: Any) -> None:
        super().__init__()
        width, inner = config.d_model, config.encoder_ffn_dim
        self.self_attn = _Attention(width, config.encoder_attention_heads)
        self.self_attn_layer_norm, self.final_layer_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.fc1, self.fc2 = _Linear(width, inner), _Linear(inner, width)
        self.activation = gelu
        if config.activation_function != "gelu":
            from transformers.activations import ACT2FN

            self.activation = ACT2FN[config.activation_function]

    def forward(self, hidden: Tensor) -> Tensor:
        hidden = hidden + self.self_attn(self.self_attn_layer_norm(hidden))
        return hidden + self.fc2(self.activation(self.fc1(self.final_layer_norm(hidden))))


class WhisperEncoder(nn.Module):
    """From a log-mel spectrogram `[B, bands, frames]` to each layer's output `[B, frames / 2, width]`."""

    def __init__(self, config: Any) -> None:
        super().__init__()
        width, self.max_source_positions = config.d_model, config.max_source_positions
        self.conv1 = nn.Conv1d(config.num_mel_bins, width, 3, padding=1)
        self.conv2 = nn.Conv1d(width, width, 3, stride=2, padding=1)
        self.embed_positions = nn.Embedding.from_pretrained(torch.empty(self.max_source_positions, width))
        self.layers = nn.ModuleList(_Layer(config) for _ in range(config.encoder_layers))
        self.layer_norm = nn.LayerNorm(width)

    def forward(self, mel: Tensor, depth: int) -> list[Tensor]:
        """Of the first `depth` layers. Only the very last one has a layer norm after it."""
        hidden, outputs = gelu(self.conv2(gelu(self.conv1(mel)))).mT, []
        hidden = hidden + self.embed_positions.weight[: hidden.shape[1]]
        for layer in list(self.layers)[:depth]:
            outputs.append(hidden := layer(hidden))
        return outputs if depth < len(self.layers) else [*outputs[:-1], self.layer_norm(hidden)]
