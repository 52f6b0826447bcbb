"""The optimiser: AdamW, with Muon (Jordan et al., 2024) for any hidden matrices that are named.

PyTorch's own Muon takes no convolutions, and reads its learning rate back, which a CUDA graph cannot do.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from emolet.models.classifier import ParameterGroup

_MOMENTUM = 0.95
_QUINTIC = 3.4445, -4.775, 2.0315
_ITERATIONS = 5
# The root mean square of AdamW's updates, so that both can share a learning rate.
_UPDATE_SIZE = 0.2
_LEAST_SIDE = 8


def build_optimiser(groups: Iterable[ParameterGroup], hidden: Iterable[Tensor] = (), **options: Any) -> Muon:
    """The training loop sets each group's rate, as a share of its `peak`."""
    by_muon = set(hidden)
    batches: dict[Any, list[nn.Parameter]] = defaultdict(list)
    for weights, rate, decay in groups:
        for weight in weights:
            batches[rate, decay, weight.shape if weight in by_muon else None].append(weight)
    return Muon(
        [
            {"params": weights, "peak": rate, "weight_decay": decay, "orthogonal": shape is not None}
            for (rate, decay, shape), weights in batches.items()
        ],
        fused=True,
        capturable=any(weights[0].is_cuda for weights in batches.values()),
        **options,
    )


def hidden_matrices(model: nn.Module) -> list[Tensor]:
    """The weights of all linear layers but the last, which gives the logits, and the very narrow ones."""
    weights = [layer.weight for layer in model.modules() if isinstance(layer, nn.Linear)][:-1]
    return [weight for weight in weights if weight.requires_grad and min(weight.shape) >= _LEAST_SIDE]


class Muon(torch.optim.AdamW):
    """A group with `orthogonal: True` holds weights of one shape, which are updated in one batch."""

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        # GradScaler leaves skipping a step to a fused optimiser.
        if (overflow := getattr(self, "found_inf", None)) is not None and overflow:
            return
        for group in (group for group in self.param_groups if group.get("orthogonal")):
            weights, rate = group["params"], group["lr"]
            gradients = torch.stack([_gradient(weight).flatten(1) for weight in weights])
            if not (state := self.state[weights[0]]):
                # AdamW expects a step in every state that it loads.
                state |= {"step": gradients.new_zeros(()), "momentum": torch.zeros_like(gradients)}
            momentum = state["momentum"].lerp_(gradients, 1 - _MOMENTUM)
            size = rate * _UPDATE_SIZE * max(gradients.shape[1:]) ** 0.5
            updates = (orthogonalised(gradients.lerp(momentum, _MOMENTUM)) * size).contiguous()
            torch._foreach_mul_(weights, 1 - rate * group["weight_decay"])
            torch._foreach_sub_(weights, [update.view_as(weights[0]) for update in updates])
            for weight in weights:
                weight.grad = None  # So AdamW passes it over.
        super().step()


def _gradient(weight: Tensor) -> Tensor:
    """A user's model may leave a layer out of a step."""
    return torch.zeros_like(weight) if weight.grad is None else weight.grad


def orthogonalised(matrices: Tensor) -> Tensor:
    """`[B, rows, columns]` with all singular values near 1, by Newton-Schulz iterations."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT).mT
    a, b, c = _QUINTIC
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    x = x.bfloat16() if x.is_cuda else x
    for _ in range(_ITERATIONS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x.float()
