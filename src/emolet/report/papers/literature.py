"""Table 2: what the LFST paper reports, beside what this study measured on the same corpora."""

import pandas as pd

from emolet.evaluation.comparisons import Comparison
from emolet.evaluation.estimates import score_of
from emolet.report.caveats import caveats
from emolet.report.papers.reported import LFST, reported
from emolet.report.section import Section
from emolet.report.table import Score, Table
from emolet.report.wording import counted

_NOTE = (
    "Reported numbers are copied from the LFST paper, and were not measured here. Its own rows use a random "
    "split, in which training hears the test's speakers; earlier work used protocols of its own. Measured "
    "systems have this study's recipe and size, which need not be the paper's: see the table of settings."
)


def sections(comparisons: list[Comparison]) -> list[Section]:
    """The paper's table, with a column for each comparison that has its corpus and systems."""
    paper = reported("lfst_table2").fillna({"reader": "", "system": ""})
    rows = paper[["corpus", "method", "system"]].assign(
        reported_accuracy=(paper["accuracy"] / 100).round(4), reported_f1=(paper["f1"] / 100).round(4)
    )
    shown = pd.DataFrame({"Corpus": paper["corpus"], "Method": paper["method"]})
    for column, heading in {"accuracy": "Accuracy (reported)", "f1": "F1 (reported)"}.items():
        shown[heading] = paper[column].astype(str).where(paper[column].notna(), "")
    notes = [_NOTE]
    for comparison in comparisons:
        same = (paper["reader"] == comparison.first.reader) & (paper["reader"] != "")
        systems = paper["system"][same & paper["system"].isin(comparison.systems)]
        if len(systems) and not comparison.first.simulated and not comparison.pool:
            scores = {row: score_of(comparison, system).accuracy for row, system in systems.items()}
            daggers = {row: comparison.diverged(system) > 0 for row, system in systems.items()}
            texts = {row: Score(score, dagger=daggers[row]) for row, score in scores.items()}
            column = f"measured_accuracy_{comparison.dataset}_{comparison.protocol}"
            rows[column] = pd.Series({row: score.value for row, score in scores.items()})
            shown[f"Accuracy measured on {comparison.title}"] = pd.Series(texts)
            notes += [_settings_note(comparison, systems.iloc[-1]), *caveats(comparison, systems)]
    caption = "Accuracy and F1 in %, as reported in the LFST paper, beside any measured here."
    table = Table("table2", caption, rows, shown.fillna(""), list(dict.fromkeys(notes)))
    return [Section("Reported numbers", "", [table], LFST)]


def _settings_note(comparison: Comparison, system: str) -> str:
    """The measured systems share their names with the paper's, and need share no more."""
    parameters = [comparison.records[entry].get("parameters") for entry in comparison.finished(system)]
    size = f", and {comparison.name(system)} trains {parameters[0]:,} weights" if any(parameters[:1]) else ""
    return f"Measured on {comparison.title}: {counted(comparison.folds, 'fold')}{size}."
