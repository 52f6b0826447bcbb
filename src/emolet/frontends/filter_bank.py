"""The base of front-ends on the engine, which keeps their plan and kernels current."""

from collections.abc import Iterator
from typing import Any, Self

import torch
from torch import Tensor

from emolet.frontends.base import Frontend
from emolet.frontends.engine import Evaluate, band_order, evaluate_frames
from emolet.frontends.plan import Plan

_STEPS_PER_GPU_PLAN = 16


class FilterBank(Frontend):
    """Subclasses say what their bands need, and what each group of bands computes."""

    def __init__(self, sample_rate: int, bands: int, hop: int) -> None:
        super().__init__(sample_rate, bands, hop)
        self._plan = Plan((), ())
        self._plan_uses = 0
        self._planned_for = torch.empty(0)
        self._fixed_groups: list[Evaluate] = []

    def make_plan(self) -> Plan:
        raise NotImplementedError

    def make_groups(self, plan: Plan) -> list[Evaluate]:
        raise NotImplementedError

    def evaluate(self, wave: Tensor, lengths: Tensor | None) -> Tensor:
        """What the groups compute, as `[B, C, F, T]`. An export holds the last call's kernels."""
        if not torch.compiler.is_exporting():
            self._follow_parameters(in_step=self.training and torch.is_grad_enabled())
        if torch.is_grad_enabled() and any(parameter.requires_grad for parameter in self.parameters()):
            self._fixed_groups = []
            return evaluate_frames(wave, lengths, self.hop, self._plan, self.make_groups(self._plan))
        if not self._fixed_groups:
            with torch.inference_mode(False), torch.no_grad():
                self._fixed_groups = self.make_groups(self._plan)
        return evaluate_frames(wave, lengths, self.hop, self._plan, self._fixed_groups)

    @torch.no_grad()
    def _follow_parameters(self, in_step: bool) -> None:
        state = torch.cat([tensor.flatten() for tensor in (*self.parameters(), *self.buffers())])
        alike = (state.dtype, state.device) == (self._planned_for.dtype, self._planned_for.device)
        # Reading parameters stalls a GPU, so training there keeps a plan for a few steps: they move slowly.
        if alike and in_step and not state.is_cpu and 0 < self._plan_uses < _STEPS_PER_GPU_PLAN:
            self._plan_uses, self._fixed_groups = self._plan_uses + 1, []
            return
        if not (alike and torch.equal(state, self._planned_for)):
            self._plan, self._planned_for, self._fixed_groups = self.make_plan(), state, []
        self._plan_uses = 1

    def train(self, mode: bool = True) -> Self:
        # Every epoch starts on a current plan, so that a resumed run repeats an unbroken one.
        self._plan_uses = 0
        return super().train(mode)

    def _load_from_state_dict(self, *arguments: Any, **options: Any) -> None:
        self._plan_uses = 0
        super()._load_from_state_dict(*arguments, **options)


def by_group(plan: Plan, *per_band: Tensor) -> Iterator[tuple[Any, ...]]:
    """Each group, with its rows of every tensor in `per_band`."""
    order = band_order(plan, per_band[0].device)
    sizes = [group.bands for group in plan.groups]
    return zip(plan.groups, *(values[order].split(sizes) for values in per_band), strict=True)
