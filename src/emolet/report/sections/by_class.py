"""Scores by class and confusion matrices, for any systems of a contest."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from emolet.evaluation.classes import class_scores, cohen_kappa, confusion
from emolet.evaluation.comparisons import Contest
from emolet.report.figures.confusion import confusion_figure
from emolet.report.section import Plot, Table
from emolet.report.wording import caveats, contest_title, marked, percent

_SCORES = {"precision": "Precision", "recall": "Recall", "f1": "F1"}


def class_table(
    name: str, contest: Contest, shown: str, others: Sequence[str] = (), title: str = ""
) -> Table:
    """The table of the system `shown`, whose CSV file also has `others`. Each needs a finished cell."""
    rows = pd.concat([_class_rows(contest, system) for system in dict.fromkeys([shown, *others])])
    own = rows[rows["system"] == shown]
    scores = own.set_index("label")[list(_SCORES)]
    averages = {
        "Macro average": scores.mean(),
        "Weighted average": np.average(scores, axis=0, weights=own["support"]),
    }
    total = f"{own['support'].sum():,}"
    lines = [
        *(
            [label, *map(percent, row), f"{n:,}"]
            for (label, row), n in zip(scores.iterrows(), own["support"], strict=True)
        ),
        *([label, *map(percent, row), total] for label, row in averages.items()),
        ["Accuracy", "", "", percent(own["accuracy"].iloc[0]), total],
        ["Cohen's kappa", "", "", f"{own['kappa'].iloc[0]:.3f}", total],
    ]
    return Table(
        name,
        f"{title} Scores of {marked(contest, shown)} by class on {contest_title(contest)}, in %.".strip(),
        rows,
        pd.DataFrame(lines, columns=["Class", *_SCORES.values(), "Support"]),
        caveats(contest, [shown]),
    )


def confusion_plot(name: str, contest: Contest, systems: Sequence[str]) -> Plot:
    """One matrix for each of these systems, which need a finished cell each."""

    def draw() -> Figure:
        figure = confusion_figure({marked(contest, system): counts_of(contest, system) for system in systems})
        figure.suptitle(contest_title(contest))
        return figure

    return Plot(name, f"Confusions on {contest_title(contest)}, in % of each true class.", draw)


def counts_of(contest: Contest, system: str) -> pd.DataFrame:
    tested = contest.predictions_of(system)
    return confusion(tested["label"], tested["predicted"])


def _class_rows(contest: Contest, system: str) -> pd.DataFrame:
    counts = counts_of(contest, system)
    scores = class_scores(counts).rename_axis("label").reset_index()
    overall = {"accuracy": np.trace(counts) / scores["support"].sum(), "kappa": cohen_kappa(counts)}
    return pd.DataFrame({**contest.identity, "system": system, **scores, **overall})
