"""The rows that one contest adds to cells.csv, table3.csv, differences.csv and mcnemar.csv."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from emolet.evaluation.bootstrap import verdict
from emolet.evaluation.comparisons import Contest
from emolet.evaluation.estimates import cell_scores, difference_of, score_of
from emolet.evaluation.mcnemar import holm, mcnemar_p
from emolet.evaluation.metrics import METRICS
from emolet.store.cells import FINISHED, MAJORITY, MODEL_FILE, PUBLICATION

DIFFERENCE_COLUMNS = [
    *("system", "other", "metric", "difference", "low", "high", "verdict"),
    *("seeds", "unpaired_seeds", "clips", "resampled", "units", "rare_class"),
]


def cell_rows(contest: Contest) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "system": entry.system,
            "seed": entry.seed,
            "fold": entry.seed % entry.folds,
            "status": record["status"],
            **cell_scores(contest, entry.system).get(entry.seed, dict.fromkeys(METRICS, np.nan)),
            **{f"validation_{key}": (record.get("validation") or {}).get(key) for key in ("accuracy", "uar")},
            **{key: record.get(key) for key in ("epochs", "best_epoch", "training_seconds", "parameters")},
            "model": str(entry.folder / MODEL_FILE)
            * (record["status"] == FINISHED and PUBLICATION not in record),
        }
        for entry, record in contest.records.items()
    )


def score_rows(contest: Contest) -> pd.DataFrame:
    return pd.DataFrame(score_row(contest, system) for system in contest.systems)


def score_row(contest: Contest, system: str) -> dict[str, Any]:
    intervals, support = score_of(contest, system)
    seeds = contest.seeds(system)
    row = {"system": system, "seeds": support["seeds"], "clips": support["clips"]}
    for metric, (value, low, high) in intervals.items():
        by_cell = [cell[metric] for cell in cell_scores(contest, system).values()]
        row |= {metric: value, f"{metric}_low": low, f"{metric}_high": high}
        row[f"{metric}_std"] = np.std(by_cell, ddof=1) if len(by_cell) > 1 else np.nan
    row |= {
        "diverged": len(seeds) - support["seeds"],
        "folds": contest.folds,
        "partial_round": min(Counter(seed // contest.folds for seed in seeds).values()) < contest.folds,
    }
    return row | support


def difference_rows(contest: Contest, pairs: Iterable[tuple[str, str]]) -> pd.DataFrame:
    rows = []
    for system, other in pairs:
        intervals, support = difference_of(contest, system, other)
        unpaired = len({*contest.seeds(system), *contest.seeds(other)}) - support["seeds"]
        rows += [
            {"system": system, "other": other, "metric": metric, "unpaired_seeds": unpaired, **support}
            | {"difference": found.value, "low": found.low, "high": found.high, "verdict": verdict(found)}
            for metric, found in intervals.items()
        ]
    return pd.DataFrame(rows, columns=DIFFERENCE_COLUMNS)


@lru_cache(maxsize=64)  # The notes of many tables consult it.
def mcnemar_rows(contest: Contest) -> pd.DataFrame:
    """Each pair, and each system against the majority class, on the first round: a clip counts once."""
    systems = [*contest.systems, MAJORITY]
    seed_of = contest.predictions_of(MAJORITY).query("seed < @contest.folds")["seed"].to_numpy()
    # A row a system and a column a clip, so that three matrix products count for all pairs.
    tested, right = np.zeros((2, len(systems), len(seed_of)))
    finished = []
    for number, system in enumerate(systems):
        own = contest.predictions_of(system)
        own = own[own["seed"] < contest.folds]
        finished.append(set(own["seed"].unique()))
        tested[number] = places = np.isin(seed_of, own["seed"].unique())
        right[number, places] = own["predicted"] == own["label"]
    only, shared = (right @ (tested - right).T).astype(int), (tested @ tested.T).astype(int)
    tests = pd.DataFrame(
        {"system": systems[a], "other": systems[b], "only_system": only[a, b], "only_other": only[b, a]}
        | {"p": mcnemar_p(only[a, b], only[b, a]) if shared[a, b] else np.nan, "p_holm": np.nan}
        | {"seeds": len(finished[a] & finished[b]), "folds": contest.folds, "clips": shared[a, b]}
        for a, b in combinations(range(len(systems)), 2)
    )
    return tests.assign(p_holm=holm(tests["p"]), test="exact McNemar over clips")
