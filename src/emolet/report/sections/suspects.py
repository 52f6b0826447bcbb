"""The labels that are likeliest to be wrong."""

from emolet.evaluation.comparisons import Comparison
from emolet.evaluation.suspects import COLUMNS, judges, suspect_labels
from emolet.report.caveats import corpus_caveats
from emolet.report.section import STUDY, Section
from emolet.report.table import Table
from emolet.report.wording import counted, formatted, listed

_MOST_SHOWN = 20
_TEXT = (
    "Models that never trained on these clips predict another class than their label. Listen to them from "
    "the top: a wrong label comes early, but so does a hard clip. Do not remove or relabel clips unheard, "
    "since that would flatter every score. tables/suspect_labels.csv has the whole list."
)


def sections(comparisons: list[Comparison]) -> list[Section]:
    """A table for each dataset that has suspects."""
    tables = []
    for dataset, rows in suspect_labels(comparisons).groupby("dataset", sort=False):
        systems = judges(comparisons)[str(dataset)]
        first = next(iter(systems))
        shown = rows[:_MOST_SHOWN].assign(probability=formatted(rows["probability"], ".4f"))
        shown = shown[COLUMNS[1:]].set_axis(["Clip", "Label", "Predicted", "Probability"], axis=1)
        names = [f"{one.name(system)} ({one.protocol_title})" for one, system in systems.items()]
        notes = [
            "The probability is that of all classes but the label.",
            f"From the test predictions of the best system by validation accuracy: {listed(names)}.",
        ]
        caption = f"The first {len(shown)} of {counted(len(rows), 'suspect label')} in {first.dataset_title}."
        tables.append(
            Table(f"suspect_labels_{dataset}", caption, rows, shown, notes + corpus_caveats(first), False)
        )
    return [Section("Suspect labels", _TEXT, tables, STUDY)] if tables else []
