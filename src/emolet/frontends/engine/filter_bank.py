"""The base of front-ends on the engine, which keeps their plan and kernels current."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from emolet.frontends.base import STEPS_PER_GPU_PLAN, Frontend
from emolet.frontends.engine.plan import Needs, Plan, coarse_plan, make_plan
from emolet.frontends.engine.responses import Evaluate, band_order, evaluate_frames


class FilterBank(Frontend):
    """Subclasses say what their bands need, and what each group of bands computes."""

    replayable = True
    reentrant = True

    def __init__(self, sample_rate: int, bands: int, hop: int) -> None:
        super().__init__(sample_rate, bands, hop)
        self._plan = self._held_plan = Plan((), ())
        self._held_steps = 0
        self._planned_for = torch.empty(0)
        self._fixed_groups: list[Evaluate] = []

    def needs(self) -> Needs:
        raise NotImplementedError

    def make_groups(self, plan: Plan) -> list[Evaluate]:
        raise NotImplementedError

    def evaluate(self, wave: Tensor, lengths: Tensor | None) -> Tensor:
        """What the groups compute, as `[B, C, F, T]`. An export holds the last call's kernels."""
        learning = torch.is_grad_enabled() and any(parameter.requires_grad for parameter in self.parameters())
        if self.training and torch.is_grad_enabled() and not wave.is_cpu and (learning or self._held_steps):
            plan = self._held_plan if self._held_steps else self.hold_plan()
            self._held_steps -= 1
            return evaluate_frames(wave, lengths, self.hop, plan, self.make_groups(plan))
        if not torch.compiler.is_exporting():
            self._follow_parameters()
        if learning:
            return evaluate_frames(wave, lengths, self.hop, self._plan, self.make_groups(self._plan))
        # Read once, since another thread may be starting its first call too.
        if not (groups := self._fixed_groups):
            with torch.inference_mode(False), torch.no_grad():
                groups = self._fixed_groups = self.make_groups(self._plan)
        return evaluate_frames(wave, lengths, self.hop, self._plan, groups)

    @torch.no_grad()
    def hold_plan(self) -> Plan:
        self._held_plan, self._held_steps = coarse_plan(self.hop, self.needs()), STEPS_PER_GPU_PLAN
        return self._held_plan

    @torch.no_grad()
    def _follow_parameters(self) -> None:
        state = torch.cat([tensor.flatten() for tensor in (*self.parameters(), *self.buffers())])
        alike = (state.dtype, state.device) == (self._planned_for.dtype, self._planned_for.device)
        if not (alike and torch.equal(state, self._planned_for)):
            self._plan, self._planned_for, self._fixed_groups = make_plan(self.hop, self.needs()), state, []

    def _load_from_state_dict(self, *arguments: Any, **options: Any) -> None:
        self._held_steps = 0
        super()._load_from_state_dict(*arguments, **options)


def by_group(plan: Plan, *per_band: Tensor) -> Iterator[tuple[Any, ...]]:
    """Each group, with its rows of every tensor in `per_band`."""
    if plan.reorders:
        per_band = tuple(values[band_order(plan, values.device)] for values in per_band)
    sizes = [group.bands for group in plan.groups]
    return zip(plan.groups, *(values.split(sizes) for values in per_band), strict=True)
