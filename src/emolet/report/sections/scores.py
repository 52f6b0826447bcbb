"""Table 3, and all systems of each comparison beside the majority class."""

import pandas as pd

from emolet.evaluation.comparisons import Comparison
from emolet.evaluation.estimates import score_of
from emolet.evaluation.selection import ranked
from emolet.evaluation.summaries import score_row
from emolet.report.caveats import basis, caveats
from emolet.report.section import Section
from emolet.report.table import Table
from emolet.report.table3 import wide_tables
from emolet.report.wording import METRIC_NAMES, item_name, marked, score_text
from emolet.store.cells import MAJORITY

_TEXT = (
    "Scores pool the predictions of a system's finished cells. A 95% interval says where a score would lie "
    "for other speakers and other training runs, under the same protocol: if training hears the test's "
    "speakers, it says nothing of new voices. UAR is the mean recall over classes."
)


def sections(comparisons: list[Comparison]) -> list[Section]:
    return [Section("Scores (Table 3)", _TEXT, [*wide_tables(comparisons), *map(_ranking, comparisons)])]


def _ranking(comparison: Comparison) -> Table:
    order = list(dict.fromkeys([*ranked(comparison, comparison.systems), *comparison.systems, MAJORITY]))
    rows = [score_row(comparison, system) for system in order]
    shown = pd.DataFrame(
        {
            "System": marked(comparison, system),
            **{
                heading[0].upper() + heading[1:]: score_text(score_of(comparison, system).intervals[metric])
                for metric, heading in METRIC_NAMES.items()
            },
            "Cells": str(row["seeds"]),
        }
        for system, row in zip(order, rows, strict=True)
    )
    return Table(
        item_name("scores", comparison),
        f"All systems on {comparison.title}, best first: scores in %, with 95% intervals.",
        comparison.with_identity(pd.DataFrame(rows)),
        shown,
        [
            f"{MAJORITY} always names the commonest class of the training set.",
            basis(comparison, order[:-1]),
            *caveats(comparison, comparison.systems),
        ],
    )
