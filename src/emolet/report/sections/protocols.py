"""The same systems with seen and with unseen speakers."""

from functools import partial

import pandas as pd

from emolet.evaluation.comparisons import Comparison, stacked
from emolet.evaluation.estimates import score_of
from emolet.evaluation.selection import ranked
from emolet.evaluation.summaries import score_rows
from emolet.report.caveats import caveats
from emolet.report.figures.forest import forest_figure
from emolet.report.section import Item, Plot, Section
from emolet.report.table import Table
from emolet.report.wording import marked, score_text

_TEXT = (
    "Under random, the papers' protocol, training hears the speakers of the test. Under speaker it does not. "
    "The gap shows how far the first overstates what to expect for a new voice."
)


def sections(comparisons: list[Comparison]) -> list[Section]:
    """A table and a plot for each dataset that ran under both `random` and `speaker`."""
    by_key = {(comparison.dataset, comparison.protocol): comparison for comparison in comparisons}
    items: list[Item] = []
    for (dataset, protocol), unseen in by_key.items():
        if protocol == "speaker" and (seen := by_key.get((dataset, "random"))):
            items += _side_by_side(seen, unseen)
    return [Section("Seen and unseen speakers", _TEXT, items)] if items else []


def _side_by_side(seen: Comparison, unseen: Comparison) -> list[Item]:
    systems = [system for system in ranked(unseen) if seen.finished(system)]
    if not systems:
        return []
    names = {system: marked(seen if seen.diverged(system) else unseen, system) for system in systems}
    accuracy = {
        comparison.protocol: {names[system]: score_of(comparison, system).accuracy for system in systems}
        for comparison in (seen, unseen)
    }
    shown = pd.DataFrame(
        {
            "System": name,
            **{protocol: score_text(scores[name]) for protocol, scores in accuracy.items()},
            "Gap": f"{100 * (accuracy['random'][name].value - accuracy['speaker'][name].value):+.1f}",
        }
        for name in names.values()
    )
    panels = {f"protocol {protocol}": scores for protocol, scores in accuracy.items()}
    draw = partial(forest_figure, panels, "accuracy (%)", seen.dataset_title, differences=False)
    name = f"protocols_{seen.dataset}"
    caption = f"Accuracy on {seen.dataset_title} under both protocols, in %, with 95% intervals."
    rows = stacked([seen, unseen], lambda comparison: score_rows(comparison, systems))
    notes = [
        "The gap has no interval: the two protocols share no training runs that could be paired.",
        *dict.fromkeys(caveats(seen, systems) + caveats(unseen, systems)),
    ]
    return [Plot(name, caption, draw), Table(name, caption, rows, shown, notes)]
