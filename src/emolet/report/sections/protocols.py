"""The same systems with seen and with unseen speakers."""

import pandas as pd
from matplotlib.figure import Figure

from emolet.evaluation.comparisons import Contest
from emolet.evaluation.estimates import score_of
from emolet.evaluation.selection import ranked
from emolet.evaluation.summaries import score_row
from emolet.report.figures.forest import forest_figure
from emolet.report.result_tables import stacked
from emolet.report.section import Plot, Section, Table
from emolet.report.wording import DAGGER, caveats, dataset_title, score_text

_TEXT = (
    "Under random, the papers' protocol, training hears the speakers of the test. Under speaker it does not. "
    "The gap shows how far the first overstates what to expect for a new voice."
)


def sections(contests: list[Contest]) -> list[Section]:
    by_key = {(contest.dataset, contest.protocol): contest for contest in contests}
    items = [
        item
        for (dataset, protocol), unseen in by_key.items()
        if protocol == "speaker" and (dataset, "random") in by_key
        for item in _side_by_side(by_key[dataset, "random"], unseen)
    ]
    return [Section("Seen and unseen speakers", _TEXT, items)] if items else []


def _side_by_side(seen: Contest, unseen: Contest) -> list[Table | Plot]:
    systems = [system for system in ranked(unseen, unseen.systems) if seen.finished(system)]
    if not systems:
        return []
    names = {
        system: system + DAGGER * bool(seen.diverged(system) + unseen.diverged(system)) for system in systems
    }
    accuracy = {
        contest.protocol: {
            names[system]: score_of(contest, system).intervals["accuracy"] for system in systems
        }
        for contest in (seen, unseen)
    }
    shown = pd.DataFrame(
        {
            "System": name,
            **{protocol: score_text(scores[name]) for protocol, scores in accuracy.items()},
            "Gap": f"{100 * (accuracy['random'][name].value - accuracy['speaker'][name].value):+.1f}",
        }
        for name in names.values()
    )

    def draw() -> Figure:
        panels = {f"protocol {protocol}": scores for protocol, scores in accuracy.items()}
        figure = forest_figure(panels, "accuracy (%)", differences=False)
        figure.suptitle(dataset_title(seen))
        return figure

    name = f"protocols_{seen.dataset}"
    caption = f"Accuracy on {dataset_title(seen)} under both protocols, in %, with 95% intervals."
    rows = stacked(
        [seen, unseen], lambda contest: pd.DataFrame(score_row(contest, system) for system in systems)
    )
    notes = [
        "The gap has no interval: the two protocols share no training runs that could be paired.",
        *dict.fromkeys(caveats(seen, systems) + caveats(unseen, systems)),
    ]
    return [Plot(name, caption, draw), Table(name, caption, rows, shown, notes)]
