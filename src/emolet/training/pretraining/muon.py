"""Muon (Jordan et al., 2024) for hidden matrices, and AdamW for all other weights.

PyTorch's own Muon takes no convolutions, and reads its learning rate back, which a CUDA graph cannot do.
"""

import torch
from torch import Tensor

_MOMENTUM = 0.95
_QUINTIC = 3.4445, -4.775, 2.0315
_ITERATIONS = 5
# The root mean square of AdamW's updates, so that both can share a learning rate.
_UPDATE_SIZE = 0.2


class Muon(torch.optim.AdamW):
    """A group with `orthogonal: True` holds weights of one shape, which are updated in one batch."""

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        # GradScaler leaves skipping a step to a fused optimiser.
        if (overflow := getattr(self, "found_inf", None)) is not None and overflow:
            return
        for group in (group for group in self.param_groups if group.get("orthogonal")):
            weights, rate = group["params"], group["lr"]
            gradients = torch.stack([weight.grad.flatten(1) for weight in weights])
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
