import pytest
import torch

from emolet import LEAF, LFST
from emolet.frontends.engine.responses import evaluate_frames


@pytest.mark.parametrize(
    "frontend", [LFST(8000, 20, 4, hop=80), LEAF(8000, 20, hop=80)], ids=["lfst", "leaf"]
)
def test_the_coarse_plan_of_a_gpu_gives_the_same_maps(frontend):
    wave, plan = torch.randn(2, 4000), frontend.hold_plan()
    with torch.no_grad():
        fine = frontend.evaluate(wave, None)
        coarse = evaluate_frames(wave, None, frontend.hop, plan, frontend.make_groups(plan))
    assert len(plan.groups) == 3
    assert (coarse - fine).norm() < 0.02 * fine.norm()
