"""Tables 5, 6 and 10 of the dual-stream paper: its corpora, and scores by corpus and by language."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from emolet.evaluation.comparisons import Contest
from emolet.evaluation.estimates import estimate, score_of
from emolet.report.papers.dual_stream_scores import (
    MEANS_NOTE,
    claims,
    is_papers,
    reported_texts,
    score_columns,
    score_texts,
)
from emolet.report.section import Table
from emolet.report.sections.corpora import corpus_row
from emolet.report.wording import caveats, contest_title, corpus_caveats, dataset_title, item_name, marked

_SIZES = {"clips": "{:,.0f}", "speakers": "{:,.0f}", "classes": "{:.0f}", "hours": "{:,.1f}"}
_CLUSTERS_NOTE = (
    "Clusters are fitted once, on clips that no fold uses, so a label means the same in all folds."
)


def description_table(contests: Sequence[Contest]) -> Table:
    datasets = list({contest.dataset: contest for contest in contests}.values())
    rows = pd.DataFrame(map(_description, datasets))
    shown: dict[str, Any] = {"Dataset": [dataset_title(contest) for contest in datasets]}
    for column in [*_SIZES, *(f"reported_{size}" for size in _SIZES)]:
        if rows[column].notna().any():
            texts = rows[column].map(_SIZES[column.removeprefix("reported_")].format, na_action="ignore")
            shown[column.replace("_", " ").capitalize()] = texts.fillna("")
    notes = [remark for contest in datasets for remark in corpus_caveats(contest)]
    caption = "Table 5. The corpora, as prepared for this study."
    return Table("dual_stream_table5", caption, rows, pd.DataFrame(shown), notes + _cluster_notes(datasets))


def score_table(leads: Mapping[Contest, str]) -> Table:
    rows = pd.DataFrame(
        {**contest.identity, "system": lead}
        | score_columns(contest.predictions_of(lead), score_of(contest, lead), _claimed(6, contest))
        for contest, lead in leads.items()
    )
    shown = {
        "Dataset": [dataset_title(contest) for contest in leads],
        "Protocol": rows["protocol"],
        "System": [marked(contest, lead) for contest, lead in leads.items()],
        **score_texts(rows),
        **reported_texts(rows),
    }
    notes = dict.fromkeys(note for contest, lead in leads.items() for note in caveats(contest, [lead]))
    return Table(
        "dual_stream_table6",
        "Table 6. Scores on each corpus, in %.",
        rows,
        pd.DataFrame(shown),
        [MEANS_NOTE, *notes, *_cluster_notes(list(leads))],
    )


def language_table(contest: Contest, lead: str) -> Table | None:
    if "language" not in contest.manifest:
        return None
    tested = contest.predictions_of(lead).join(contest.manifest["language"], on="clip_id")
    languages = {str(name): rows for name, rows in tested.groupby("language") if name}
    if len(languages) < 2:
        return None
    claimed = claims(10, "language") if is_papers(contest, "css10") else {}
    rows = pd.DataFrame(
        {**contest.identity, "system": lead, "language": name}
        | score_columns(own, estimate(contest, own), claimed.get(name, {}))
        for name, own in languages.items()
    )
    shown = {"Language": rows["language"], "Clips": rows["clips"].map("{:,}".format)}
    notes = [f"{MEANS_NOTE} For a language with one speaker, they resample clips."]
    if claimed:
        notes.append("The paper also reports English, which CSS10 does not have.")
    return Table(
        item_name("dual_stream_table10", contest),
        f"Table 10. {marked(contest, lead)} by language on {contest_title(contest)}, in %.",
        rows,
        pd.DataFrame(shown | score_texts(rows) | reported_texts(rows)),
        [*notes, *caveats(contest, [lead]), *_cluster_notes([contest])],
    )


def _description(contest: Contest) -> dict[str, Any]:
    row, claimed = corpus_row(contest), _claimed(5, contest)
    return {
        **{key: value for key, value in contest.identity.items() if key != "protocol"},
        **{size: row[size] for size in ("clips", "speakers", "classes")},
        "hours": row["minutes"] / 60,
        **{f"reported_{size}": claimed.get(size, np.nan) for size in _SIZES},
    }


def _claimed(table: int, contest: Contest) -> dict[str, Any]:
    reader = contest.first.reader
    return claims(table, "reader").get(reader, {}) if is_papers(contest, reader) else {}


def _cluster_notes(contests: Sequence[Contest]) -> list[str]:
    return [_CLUSTERS_NOTE] * any(contest.identity["clustered"] for contest in contests)
