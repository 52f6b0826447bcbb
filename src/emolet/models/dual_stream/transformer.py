"""The dual-stream transformer: equations 17 to 21, 23, 24 and 29 to 32 of its paper."""

import math
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from emolet.config.builtin.dual_stream import DualStreamSettings
from emolet.config.system import System
from emolet.config.training import TrainingSettings
from emolet.models.classifier import ParameterGroup
from emolet.models.dual_stream.array_network import ArrayNetwork
from emolet.models.dual_stream.head_policy import HeadPolicy

_EXPANSION = 2
_POSITION_SPREAD = 0.2


class Attention(nn.Module):
    """Multi-head attention whose heads can be scaled: equations 18, 23 and 24."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width)
        self.output = nn.Linear(width, width)

    def start_as_mean(self) -> Self:
        """Begin by passing on the mean of the context unchanged: each head has its own part of it."""
        nn.init.zeros_(self.query.weight)
        nn.init.eye_(self.key_value.weight[self.output.in_features :])
        nn.init.eye_(self.output.weight)
        return self

    def forward(self, tokens: Tensor, context: Tensor, scales: Tensor | None = None) -> Tensor:
        """`tokens[B, N, width]` attend to `context[B, M, width]`. `scales[B, heads]` multiply the weights."""
        query = self.query(tokens).unflatten(-1, (self.heads, -1)).transpose(1, 2)
        key, value = self.key_value(context).unflatten(-1, (2, self.heads, -1)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query, key, value)
        if scales is not None:
            # A head's output is linear in its weights, so these need never be formed.
            attended = attended * scales[..., None, None]
        return self.output(attended.transpose(1, 2).flatten(2))


class EncoderLayer(nn.Module):
    """Normalised before each branch. A small `branch_scale` keeps it from learning few clips by heart."""

    def __init__(self, width: int, heads: int, dropout: float, branch_scale: float) -> None:
        super().__init__()
        self.branch_scale = branch_scale
        self.norm = nn.LayerNorm(width)
        self.attention = Attention(width, heads)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, _EXPANSION * width),
            nn.GELU(),
            nn.Linear(_EXPANSION * width, width),
        )
        self.dropout = nn.Dropout(dropout)

    def forward(self, tokens: Tensor) -> Tensor:
        normed = self.norm(tokens)
        tokens = tokens.add(self.dropout(self.attention(normed, normed)), alpha=self.branch_scale)
        return tokens.add(self.dropout(self.feed_forward(tokens)), alpha=self.branch_scale)


class Tokens(nn.Module):
    """Equation 17, from `groups[B, tokens, size]`.

    With `own`, each token has a projection of its own, and then a ReLU. Else they share a linear one.
    """

    def __init__(self, tokens: int, size: int, width: int, own: bool) -> None:
        super().__init__()
        self.own = own
        self.projections = nn.Parameter(torch.randn(tokens if own else 1, size, width) / (3 * size) ** 0.5)
        self.position = nn.Parameter(_POSITION_SPREAD * torch.randn(tokens, width))

    def forward(self, groups: Tensor) -> Tensor:
        tokens = (groups.transpose(0, 1) @ self.projections).transpose(0, 1) + self.position
        return tokens.relu() if self.own else tokens


class DualStream(ArrayNetwork):
    """With one stream alone, there is no cross-attention, and so nothing for a policy to scale."""

    settings: DualStreamSettings

    def __init__(self, system: System, sample_rate: int, classes: int) -> None:
        super().__init__(system, sample_rate, classes)
        settings, width = self.settings, self.settings.width
        self.group, both = min(settings.features_per_token, self.features), settings.streams == "both"
        self.streams = nn.ModuleDict()
        if settings.streams != "spectral":
            self.streams["temporal"] = self._encoder(self.segments, self.features)
        if settings.streams != "temporal":
            tokens = math.ceil(self.features / self.group)
            self.streams["spectral"] = self._encoder(tokens, self.group * self.segments)
        self.cross_attention = Attention(width, settings.heads).start_as_mean() if both else None
        self.fusion = nn.Sequential(nn.Dropout(settings.dropout), nn.Linear(len(self.streams) * width, width))
        self.output = nn.Linear(width, classes)
        # Built last, so that all else starts the same with and without it.
        self.policy = HeadPolicy(settings, 2 * width) if settings.policy and both else None

    def network(self, arrays: Tensor) -> Tensor:
        encoded = [encoder(self._groups(stream, arrays)) for stream, encoder in self.streams.items()]
        if self.cross_attention is not None:
            temporal, spectral = encoded
            scales = self.policy(torch.cat([temporal.mean(1), spectral.mean(1)], 1)) if self.policy else None
            encoded = [temporal, self.cross_attention(temporal, spectral, scales)]
        return self.output(self.fusion(torch.cat(encoded, -1).mean(1)))

    def own_loss(self, logits: Tensor, targets: Tensor) -> Tensor | None:
        return self.settings.policy_weight * self.policy.loss(logits, targets) if self.policy else None

    def end_epoch(self) -> dict[str, float]:
        if self.policy is None:
            return {}
        row = self.policy.end_epoch()
        return row | {"stop": row["converged"]} if self.settings.on_convergence == "stop" else row

    def parameter_groups(self, settings: TrainingSettings) -> list[ParameterGroup]:
        special = [
            (self.cross_attention, settings.learning_rate * self.settings.cross_attention_rate),
            (self.policy, self.settings.policy_learning_rate),
        ]
        own = [ParameterGroup(list(part.parameters()), rate, 0.0) for part, rate in special if part]
        taken = {weight for group in own for weight in group.weights}
        return own + [
            group._replace(weights=[weight for weight in group.weights if weight not in taken])
            for group in super().parameter_groups(settings)
        ]

    def _encoder(self, tokens: int, size: int) -> nn.Sequential:
        settings = self.settings
        scale = 1 if settings.branch_scale is None else settings.branch_scale / settings.layers
        encoder = nn.Sequential(Tokens(tokens, size, settings.width, settings.own_projections))
        for _ in range(settings.layers):
            encoder.append(EncoderLayer(settings.width, settings.heads, settings.dropout, scale))
        return encoder

    def _groups(self, stream: str, arrays: Tensor) -> Tensor:
        """A temporal token holds a segment; a spectral one, the course of every n-th feature."""
        if stream == "temporal":
            return arrays.transpose(1, 2)
        padded = functional.pad(arrays, (0, 0, 0, -self.features % self.group))
        return padded.unflatten(1, (self.group, -1)).transpose(1, 2).flatten(2)
