"""Table 3, and all systems of each comparison beside the majority class."""

import pandas as pd

from emolet.evaluation.comparisons import Comparison
from emolet.evaluation.estimates import score_of
from emolet.evaluation.selection import ranked
from emolet.evaluation.summaries import score_rows
from emolet.report.caveats import basis, caveats
from emolet.report.section import Section
from emolet.report.table import Table
from emolet.report.table3 import wide_tables
from emolet.report.wording import METRIC_HEADINGS, item_name, marked, score_texts
from emolet.store.cells import MAJORITY

_TEXT = (
    "Scores pool the test predictions of a system's cells. A 95% interval says where a score would lie for "
    "other speakers and other training runs, under the same protocol."
)
_WIDE = "The main systems, in the layout of the LFST paper's Table 3."


def sections(comparisons: list[Comparison]) -> list[Section]:
    """A ranking for each comparison, and Table 3."""
    rankings = [Section("All systems", _TEXT, [_ranking(one)], one) for one in comparisons]
    return [*rankings, Section("Table 3", _WIDE, wide_tables(comparisons))]


def _ranking(comparison: Comparison) -> Table:
    systems = list(dict.fromkeys([*ranked(comparison), *comparison.systems]))
    rows = score_rows(comparison, [*systems, MAJORITY])
    shown = {
        "System": [marked(comparison, system) for system in rows["system"]],
        **{heading: score_texts(rows, metric) for metric, heading in METRIC_HEADINGS.items()},
        "Cells": rows["seeds"].map(str),
    }
    caption = f"All systems on {comparison.title}, best first: scores in %, with 95% intervals."
    notes = ["The majority class is the commonest one of the training set.", basis(comparison, systems)]
    notes += caveats(comparison, comparison.systems)
    bars = [score_of(comparison, system).accuracy for system in rows["system"]]
    name, rows = item_name("scores", comparison), comparison.with_identity(rows)
    return Table(name, caption, rows, pd.DataFrame(shown), notes, bars=bars)
