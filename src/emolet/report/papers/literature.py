"""Table 2: what the LFST paper reports, beside what this study measured on the same corpora."""

import pandas as pd

from emolet.evaluation.comparisons import Contest
from emolet.evaluation.estimates import score_of
from emolet.report.papers.reported import reported
from emolet.report.section import Section, Table
from emolet.report.wording import DAGGER, caveats, contest_title, counted, score_text

_NOTE = (
    "Reported numbers are copied from the LFST paper, and were not measured here. Its own rows use a random "
    "split, in which training hears the test's speakers; earlier work used protocols of its own. Measured "
    "systems have this study's recipe and size, which need not be the paper's: see the table of settings."
)


def sections(contests: list[Contest]) -> list[Section]:
    paper = reported("lfst_table2").fillna({"reader": "", "system": ""})
    rows = paper[["corpus", "method", "system"]].assign(
        reported_accuracy=(paper["accuracy"] / 100).round(4), reported_f1=(paper["f1"] / 100).round(4)
    )
    shown = pd.DataFrame({"Corpus": paper["corpus"], "Method": paper["method"]})
    for column, heading in {"accuracy": "Accuracy (reported)", "f1": "F1 (reported)"}.items():
        shown[heading] = paper[column].astype(str).where(paper[column].notna(), "")
    notes = [_NOTE]
    for contest in contests:
        same = (paper["reader"] == contest.first.reader) & (paper["reader"] != "")
        systems = paper["system"][same & paper["system"].isin(contest.systems)]
        if len(systems) and not contest.first.simulated:
            scores = {row: score_of(contest, system).intervals["accuracy"] for row, system in systems.items()}
            texts = {
                row: score_text(scores[row]) + DAGGER * bool(contest.diverged(systems[row])) for row in scores
            }
            column = f"measured_accuracy_{contest.dataset}_{contest.protocol}"
            rows[column] = pd.Series({row: score.value for row, score in scores.items()})
            shown[f"Accuracy (measured: {contest_title(contest)})"] = pd.Series(texts)
            notes += [_settings_note(contest, systems.iloc[-1]), *caveats(contest, systems)]
    caption = "Table 2. Accuracy and F1 in %, as reported in the LFST paper, beside any measured here."
    table = Table("table2", caption, rows, shown.fillna(""), list(dict.fromkeys(notes)))
    return [Section("Reported numbers (Table 2)", "", [table])]


def _settings_note(contest: Contest, system: str) -> str:
    """The measured systems share their names with the paper's, and need share no more."""
    parameters = [contest.records[entry].get("parameters") for entry in contest.finished(system)]
    size = f", and {system} trains {parameters[0]:,} weights" if any(parameters[:1]) else ""
    return f"Measured on {contest_title(contest)}: {counted(contest.folds, 'fold')}{size}."
