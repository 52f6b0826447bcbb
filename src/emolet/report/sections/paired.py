"""Paired differences as a table and a forest plot, for any pairs of a contest."""

from collections.abc import Mapping, Sequence

import pandas as pd
from matplotlib.figure import Figure

from emolet.evaluation.bootstrap import verdict
from emolet.evaluation.comparisons import Contest
from emolet.evaluation.estimates import difference_of, score_of
from emolet.evaluation.summaries import difference_rows
from emolet.report.caveats import pair_notes
from emolet.report.figures.forest import forest_figure
from emolet.report.result_tables import stacked
from emolet.report.section import Plot, Table
from emolet.report.wording import (
    METRIC_NAMES,
    caveats,
    contest_title,
    difference_text,
    item_name,
    marked,
    score_text,
)

_METRICS = ("accuracy", "uar")


def paired_items(
    stem: str,
    contest: Contest,
    pairs: Sequence[tuple[str, str]],
    against: str,
    changes: Mapping[str, str] | None = None,
) -> list[Table | Plot]:
    """Each pair's first system less its second, which `against` puts in words. `changes` describe systems."""
    lines = []
    for system, other in pairs:
        line = {"System": marked(contest, system)}
        line["Accuracy"] = score_text(score_of(contest, system).intervals["accuracy"])
        for metric in _METRICS:
            found = difference_of(contest, system, other).intervals[metric]
            name = METRIC_NAMES[metric]
            line |= {f"Δ {name}": difference_text(found), f"Verdict on {name}": verdict(found)}
        lines.append(line | ({"Change": changes[system]} if changes else {}))

    def draw() -> Figure:
        panels = {
            METRIC_NAMES[metric]: {
                marked(contest, system): difference_of(contest, system, other).intervals[metric]
                for system, other in pairs
            }
            for metric in _METRICS
        }
        figure = forest_figure(panels, "difference (points)")
        figure.suptitle(f"Against {against}\n{contest_title(contest)}")
        return figure

    name = item_name(stem, contest)
    caption = f"Each system less {against} on {contest_title(contest)}, in points, with 95% intervals."
    base = pairs[0][1]
    accuracy = score_text(score_of(contest, base).intervals["accuracy"])
    notes = [f"The accuracy of {marked(contest, base)} is {accuracy}.", *pair_notes(contest, pairs)]
    notes += caveats(contest, dict.fromkeys(system for pair in pairs for system in pair))
    rows = stacked([contest], lambda _: difference_rows(contest, pairs))
    return [Plot(name, caption, draw), Table(name, caption, rows, pd.DataFrame(lines), notes)]
