"""Table 2: what the LFST paper reports, beside what this study measured on the same corpora."""

import pandas as pd

from emolet.analysis.contests import Contest
from emolet.analysis.estimates import score_of
from emolet.analysis.wording import DAGGER, caveats, contest_title, score_text
from emolet.report.reported import reported
from emolet.report.section import Section, Table

_NOTE = (
    "Reported numbers are copied from the LFST paper, and were not measured here. Its own rows use a random "
    "split, in which training hears the test's speakers; earlier work used protocols of its own."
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
            notes += caveats(contest, systems)
    caption = "Table 2. Accuracy and F1 in %, as reported in the LFST paper."
    table = Table("table2", caption, rows, shown.fillna(""), list(dict.fromkeys(notes)))
    return [Section("Reported numbers (Table 2)", "", [table])]
