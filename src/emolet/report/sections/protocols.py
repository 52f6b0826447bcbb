"""The same systems with seen and with unseen speakers."""

from functools import partial

import pandas as pd

from emolet.config.study import SPEAKER_PROTOCOLS
from emolet.evaluation.comparisons import Comparison, stacked
from emolet.evaluation.estimates import score_of
from emolet.evaluation.selection import ranked
from emolet.evaluation.summaries import score_rows
from emolet.report.caveats import caveats
from emolet.report.figures.forest import forest_figure
from emolet.report.section import Item, Plot, Section, section_each
from emolet.report.table import Table
from emolet.report.wording import item_name, marked, score_text, true_minus

_TEXT = (
    "With a random split, as in the papers, training hears the speakers of the test. "
    "The gap shows how far that overstates what to expect for a new voice."
)


def sections(comparisons: list[Comparison]) -> list[Section]:
    """A table and a plot for each comparison of unseen speakers whose dataset also ran under `random`."""
    items = {}
    for unseen in (one for one in comparisons if one.base_protocol in SPEAKER_PROTOCOLS):
        random = [
            one for one in comparisons if (one.dataset, one.base_protocol) == (unseen.dataset, "random")
        ]
        if seen := min(random, key=lambda one: abs(one.folds - unseen.folds), default=None):
            items[unseen] = _side_by_side(seen, unseen)
    return section_each("Seen and unseen speakers", _TEXT, items)


def _side_by_side(seen: Comparison, unseen: Comparison) -> list[Item]:
    systems = [system for system in ranked(unseen) if seen.finished(system)]
    if not systems:
        return []
    before, after = ({system: score_of(one, system).accuracy for system in systems} for one in (seen, unseen))
    shown = pd.DataFrame(
        [
            [
                marked(seen if seen.diverged(system) else unseen, system),
                score_text(before[system]),
                score_text(after[system]),
                true_minus(f"{100 * (before[system].value - after[system].value):+z.1f}"),
            ]
            for system in systems
        ],
        columns=[
            "System",
            *(one.protocol_title[0].upper() + one.protocol_title[1:] for one in (seen, unseen)),
            "Gap",
        ],
    )
    panels = {f"accuracy (%), {seen.protocol_title}": before, f"accuracy (%), {unseen.protocol_title}": after}
    draw = partial(forest_figure, unseen, panels, differences=False)
    name = f"protocols_{seen.dataset}" if unseen.protocol == "speaker" else item_name("protocols", unseen)
    caption = f"Accuracy on {seen.dataset_title} under both protocols, in %, with 95% intervals."
    rows = stacked([seen, unseen], lambda comparison: score_rows(comparison, systems))
    notes = [
        "The gap has no interval: the two protocols share no training runs that could be paired.",
        *dict.fromkeys(caveats(seen, systems) + caveats(unseen, systems)),
    ]
    return [Plot(name, caption, draw), Table(name, caption, rows, shown, notes)]
