"""The dual-stream transformer (equations 17 to 21 and 29 to 32)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from emolet.config.builtin.dual_stream import DualStreamSettings
from emolet.config.system import System
from emolet.config.training import TrainingSettings
from emolet.models.array_network import ArrayNetwork
from emolet.models.classifier import ParameterGroup
from emolet.models.head_policy import HeadPolicy
from emolet.models.transformer import Attention, EncoderLayer

_POSITION_SPREAD = 0.2


class SegmentTokens(nn.Module):
    """A token for each segment, from all its features."""

    def __init__(self, features: int, segments: int, width: int) -> None:
        super().__init__()
        self.projection = nn.Linear(features, width)
        self.position = nn.Parameter(_POSITION_SPREAD * torch.randn(segments, width))

    def forward(self, arrays: Tensor) -> Tensor:
        return self.projection(arrays.transpose(1, 2)) + self.position


class FeatureTokens(nn.Module):
    """A token for each group of neighbouring features, from their course over all segments.

    Features are of unlike kinds, so each token has a projection of its own.
    """

    def __init__(self, features: int, segments: int, width: int, group: int) -> None:
        super().__init__()
        tokens, self.size = -(-features // group), group * segments
        self.padding = tokens * group - features
        self.projections = nn.Parameter(torch.randn(tokens, self.size, width) / (3 * self.size) ** 0.5)
        self.position = nn.Parameter(_POSITION_SPREAD * torch.randn(tokens, width))

    def forward(self, arrays: Tensor) -> Tensor:
        groups = functional.pad(arrays, (0, 0, 0, self.padding)).reshape(len(arrays), -1, self.size)
        return (groups.transpose(0, 1) @ self.projections).transpose(0, 1) + self.position


class DualStream(ArrayNetwork):
    """With one stream alone, there is no cross-attention, and so nothing for a policy to scale."""

    def __init__(self, system: System, sample_rate: int, classes: int) -> None:
        super().__init__(system, sample_rate, classes)
        settings = system.model
        assert isinstance(settings, DualStreamSettings)
        self.settings, width = settings, settings.width
        shape, both = (self.features, self.segments, width), settings.streams == "both"
        self.streams = nn.ModuleDict()
        if settings.streams != "spectral":
            self.streams["temporal"] = self._encoder(SegmentTokens(*shape))
        if settings.streams != "temporal":
            group = min(settings.features_per_token, self.features)
            self.streams["spectral"] = self._encoder(FeatureTokens(*shape, group))
        self.cross_attention = Attention(width, settings.heads) if both else None
        self.fusion = nn.Sequential(
            nn.Linear(len(self.streams) * width, width), nn.GELU(), nn.Dropout(settings.dropout)
        )
        self.output = nn.Linear(width, classes)
        # Built last, so that all else starts the same with and without it.
        self.policy = HeadPolicy(settings, 2 * width) if settings.policy and both else None

    def network(self, arrays: Tensor) -> Tensor:
        encoded = [stream(arrays) for stream in self.streams.values()]
        if self.cross_attention is not None:
            temporal, spectral = encoded
            scales = None
            if self.policy is not None:
                scales = self.policy(torch.cat([temporal.mean(1), spectral.mean(1)], 1))
            encoded = [temporal, self.cross_attention(temporal, spectral, scales)]
        return self.output(self.fusion(torch.cat(encoded, -1)).mean(1))

    def own_loss(self, logits: Tensor, targets: Tensor) -> Tensor | None:
        if self.policy is None:
            return None
        return self.settings.policy_weight * self.policy.loss(logits, targets)

    def end_epoch(self) -> dict[str, float]:
        if self.policy is None:
            return {}
        row = self.policy.end_epoch()
        return row | {"stop": row["converged"]} if self.settings.on_convergence == "stop" else row

    def parameter_groups(self, settings: TrainingSettings) -> list[ParameterGroup]:
        own = [] if self.policy is None else list(self.policy.parameters())
        groups = [
            group._replace(weights=[weight for weight in group.weights if all(weight is not o for o in own)])
            for group in super().parameter_groups(settings)
        ]
        return [*groups, ParameterGroup(own, self.settings.policy_learning_rate, 0.0)]

    def _encoder(self, tokens: nn.Module) -> nn.Sequential:
        settings = self.settings
        layers = [
            EncoderLayer(settings.width, settings.heads, settings.dropout) for _ in range(settings.layers)
        ]
        return nn.Sequential(tokens, *layers, nn.LayerNorm(settings.width))
