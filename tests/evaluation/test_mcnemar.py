import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from emolet.evaluation.mcnemar import holm, mcnemar_p


@pytest.mark.parametrize(("b", "c", "p"), [(5, 5, 1), (0, 0, 1), (0, 6, 0.03125), (6, 0, 0.03125)])
def test_known_p_values(b, c, p):
    assert mcnemar_p(b, c) == pytest.approx(p)


@settings(deadline=None, derandomize=True)
@given(st.integers(0, 700), st.integers(1, 700))
def test_p_agrees_with_scipy_even_when_tiny(b, c):
    assert mcnemar_p(b, c) == pytest.approx(binomtest(b, b + c).pvalue, rel=1e-9, abs=0)


def test_holm_does_not_count_tests_that_were_not_made():
    np.testing.assert_allclose(holm([0.01, np.nan, 0.04, 0.03, 0.005]), [0.03, np.nan, 0.06, 0.06, 0.02])


@settings(deadline=None, derandomize=True)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=12), st.floats(0.001, 0.5))
def test_holm_rejects_what_the_step_down_procedure_rejects(p_values, level):
    remaining = sorted(p_values)
    while remaining and remaining[0] * len(remaining) <= level:
        remaining.pop(0)
    assert (holm(p_values) <= level).tolist() == [p not in remaining for p in p_values]
