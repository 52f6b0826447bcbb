"""McNemar's exact test between the systems of a comparison, with Holm's correction."""

from functools import lru_cache
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import bdtr

from emolet.evaluation.comparisons import Comparison
from emolet.store.cells import MAJORITY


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


@lru_cache(maxsize=64)  # The notes of many tables consult it.
def mcnemar_rows(comparison: Comparison) -> pd.DataFrame:
    """Each pair, and each system against the majority class, on the first repeat: a clip counts once."""
    systems = [*comparison.systems, MAJORITY]
    seed_of = comparison.predictions_of(MAJORITY).query("seed < @comparison.folds")["seed"].to_numpy()
    # A row a system and a column a clip, so that three matrix products count for all pairs.
    tested, right = np.zeros((2, len(systems), len(seed_of)))
    finished = []
    for number, system in enumerate(systems):
        own = comparison.predictions_of(system)
        own = own[own["seed"] < comparison.folds]
        finished.append(set(own["seed"].unique()))
        tested[number] = places = np.isin(seed_of, own["seed"].unique())
        right[number, places] = own["predicted"] == own["label"]
    only, shared = (right @ (tested - right).T).astype(int), (tested @ tested.T).astype(int)
    tests = pd.DataFrame(
        {"system": systems[a], "other": systems[b], "only_system": only[a, b], "only_other": only[b, a]}
        | {"p": mcnemar_p(only[a, b], only[b, a]) if shared[a, b] else np.nan, "p_holm": np.nan}
        | {"seeds": len(finished[a] & finished[b]), "folds": comparison.folds, "clips": shared[a, b]}
        for a, b in combinations(range(len(systems)), 2)
    )
    return tests.assign(p_holm=holm(tests["p"]), test="exact McNemar over clips")
