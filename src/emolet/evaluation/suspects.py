"""Labels that may be wrong: those which models that never trained on the clip find unlikely."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from emolet.config.cross_corpus import POOLED_PROTOCOLS
from emolet.evaluation.calibration import label_columns, probabilities
from emolet.evaluation.comparisons import KINDS, Comparison
from emolet.evaluation.selection import by_validation

COLUMNS = ["dataset", "clip_id", "label", "predicted", "probability"]


def judges(comparisons: Sequence[Comparison]) -> dict[str, dict[Comparison, str]]:
    """For each dataset, the best system by validation under each protocol that trains on its labels."""
    chosen: dict[str, dict[Comparison, str]] = {}
    for comparison in comparisons:
        if comparison.protocol not in POOLED_PROTOCOLS:
            for system in by_validation(comparison, comparison.systems)[:1]:
                chosen.setdefault(comparison.dataset, {})[comparison] = system
    return chosen


def suspect_labels(comparisons: Sequence[Comparison]) -> pd.DataFrame:
    """A row for each clip whose `judges`, on average, predict another class than its label.

    `probability` is what they give to all classes but the label. The highest comes first. If any dataset
    is not real speech with emotion labels, the columns of `KINDS` follow.
    """
    found = [
        _suspects(systems).assign(**next(iter(systems)).identity) for systems in judges(comparisons).values()
    ]
    is_flagged = any(comparison.identity[kind] for comparison in comparisons for kind in KINDS)
    columns = [*COLUMNS, *KINDS] if is_flagged else COLUMNS
    rows = pd.concat(found)[columns] if found else pd.DataFrame(columns=columns)
    return rows.sort_values(["probability", "dataset", "clip_id"], ascending=[False, True, True])


def _suspects(systems: dict[Comparison, str]) -> pd.DataFrame:
    tested = pd.concat([one.predictions_of(system) for one, system in systems.items()], ignore_index=True)
    # A model that never learned a class says nothing against the clips which have it.
    tested = tested[label_columns(tested) >= 0]
    mean = probabilities(tested).fillna(0).groupby([tested["clip_id"], tested["label"]]).mean()
    rows, values = mean.index.to_frame(index=False), mean.to_numpy()
    classes = mean.columns.str.removeprefix("p_")
    own = values[np.arange(len(rows)), classes.get_indexer(rows["label"])]
    return rows.assign(predicted=classes[values.argmax(1)], probability=1 - own)[own < values.max(1)]
