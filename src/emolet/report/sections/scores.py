"""Table 3, and all systems of each comparison beside the majority class."""

import pandas as pd

from emolet.evaluation.comparisons import Comparison
from emolet.evaluation.selection import ranked
from emolet.evaluation.summaries import score_rows
from emolet.report.caveats import basis, caveats
from emolet.report.section import Section
from emolet.report.table import Table
from emolet.report.table3 import wide_tables
from emolet.report.wording import METRIC_NAMES, item_name, marked, score_texts
from emolet.store.cells import MAJORITY

_TEXT = (
    "Scores pool the predictions of a system's finished cells. A 95% interval says where a score would lie "
    "for other speakers and other training runs, under the same protocol: if training hears the test's "
    "speakers, it says nothing of new voices. UAR is the mean recall over classes."
)


def sections(comparisons: list[Comparison]) -> list[Section]:
    """Table 3, and then a ranking for each comparison."""
    return [Section("Scores (Table 3)", _TEXT, [*wide_tables(comparisons), *map(_ranking, comparisons)])]


def _ranking(comparison: Comparison) -> Table:
    systems = list(dict.fromkeys([*ranked(comparison), *comparison.systems]))
    rows = score_rows(comparison, [*systems, MAJORITY])
    shown = {
        "System": [marked(comparison, system) for system in rows["system"]],
        **{name[0].upper() + name[1:]: score_texts(rows, metric) for metric, name in METRIC_NAMES.items()},
        "Cells": rows["seeds"].map(str),
    }
    caption = f"All systems on {comparison.title}, best first: scores in %, with 95% intervals."
    notes = [f"{MAJORITY} always names the commonest class of the training set.", basis(comparison, systems)]
    notes += caveats(comparison, comparison.systems)
    return Table(
        item_name("scores", comparison), caption, comparison.with_identity(rows), pd.DataFrame(shown), notes
    )
