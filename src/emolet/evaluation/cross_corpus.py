"""The matrix of training against test corpus: a score for each system, training corpus and test corpus."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from emolet.config.cross_corpus import CROSS_CORPUS, SINGLE_CORPUS
from emolet.evaluation.comparisons import Comparison
from emolet.evaluation.estimates import estimate

# No dataset's name can hold a space.
ALL_OTHERS = "all others"


def tested_on_own_dataset(comparisons: Sequence[Comparison]) -> list[Comparison]:
    """Without those that only fill the matrix, unless there are no others."""
    return [one for one in comparisons if one.protocol != SINGLE_CORPUS] or list(comparisons)


def by_pool(comparisons: Sequence[Comparison]) -> list[list[Comparison]]:
    """The comparisons of each pool. A study has at most one, but published cells may have more."""
    pools: dict[tuple[str, ...], list[Comparison]] = {}
    for comparison in comparisons:
        if comparison.pool:
            pools.setdefault((*comparison.pool, *comparison.classes), []).append(comparison)
    return list(pools.values())


def matrix_rows(comparisons: Sequence[Comparison]) -> pd.DataFrame:
    """The rows of cross_corpus.csv, from the comparisons of one pool."""
    rows = pd.DataFrame(row for comparison in comparisons for row in _rows(comparison))
    if adapted := {system for one in comparisons for system in filter(one.adapted, one.systems)}:
        return rows.assign(adapted=rows["system"].isin(adapted)).sort_values("adapted", kind="stable")
    return rows


def _rows(comparison: Comparison) -> Iterator[dict[str, Any]]:
    manifest, trained_on = comparison.manifest, comparison.trained_on
    sources = [ALL_OTHERS] if comparison.protocol == CROSS_CORPUS else []
    if len(trained_on) == 1:
        sources += trained_on
    for system in comparison.systems:
        predictions = comparison.predictions_of(system)
        corpus = predictions["clip_id"].map(manifest["dataset"])
        for tested in (name for name in comparison.pool if name not in trained_on):
            intervals, support = estimate(manifest, predictions[corpus == tested])
            row: dict[str, Any] = {"tested_on": tested}
            for metric, interval in intervals.items():
                row |= interval.columns(metric)
            row |= support | {"diverged": comparison.diverged(system)}
            row |= {"protocol": CROSS_CORPUS, "shared_classes": comparison.identity["shared_classes"]}
            yield from ({"system": system, "trained_on": source, **row} for source in sources)
