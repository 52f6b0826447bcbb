"""McNemar's exact test, and Holm's correction for a family of tests."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr


def mcnemar_p(only_system: int, only_other: int) -> float:
    """The two-sided p-value, from the numbers of clips that only one of two systems gets right."""
    return min(1.0, 2 * float(bdtr(min(only_system, only_other), only_system + only_other, 0.5)))


def holm(p_values: ArrayLike) -> np.ndarray:
    """Adjusted p-values, in the given order. NaN stands for a test that was not made, and stays NaN."""
    p = np.asarray(p_values, dtype=float)
    tests = np.count_nonzero(~np.isnan(p))
    ascending = np.argsort(p)[:tests]
    adjusted = np.full_like(p, np.nan)
    adjusted[ascending] = np.minimum(np.maximum.accumulate(p[ascending] * np.arange(tests, 0, -1)), 1)
    return adjusted
