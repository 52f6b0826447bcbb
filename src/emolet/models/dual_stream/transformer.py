"""Multi-head attention whose heads can be scaled (equations 18, 23 and 24), and an encoder layer."""

from typing import Self

from torch import Tensor, nn
from torch.nn import functional

_EXPANSION = 2


class Attention(nn.Module):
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
