"""Tables 4, 7 and 8 of the dual-stream paper: baselines, components, and families of features."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from emolet.evaluation.bootstrap import verdict
from emolet.evaluation.comparisons import Contest
from emolet.evaluation.estimates import difference_of, score_of
from emolet.report.caveats import pair_notes
from emolet.report.papers.dual_stream_scores import (
    MEANS_NOTE,
    claims,
    is_papers,
    reported_texts,
    score_columns,
    score_texts,
)
from emolet.report.papers.reported import reported
from emolet.report.section import Table
from emolet.report.wording import (
    caveats,
    contest_title,
    difference_text,
    item_name,
    marked,
    percent,
)


def dual_streams(contest: Contest) -> list[str]:
    return [name for name in contest.systems if contest.settings(name)["model"].get("kind") == "dual_stream"]


def baseline_table(contest: Contest, lead: str) -> Table | None:
    """Other models on the same front-end, and then the methods that only the paper has."""
    frontend, own = contest.settings(lead)["frontend"].get("kind"), dual_streams(contest)
    others = [
        name
        for name in contest.systems
        if name not in own and contest.settings(name)["frontend"].get("kind") == frontend
    ]
    table = _comparison(4, "Baselines", contest, lead, others)
    if table is None or not is_papers(contest):
        return table
    rest = reported("dual_stream_table4")
    rest = rest[~rest["system"].isin(table.rows["system"])]
    rows = pd.DataFrame({**contest.identity, "system": rest["method"], "reported_accuracy": rest["accuracy"]})
    shown = pd.DataFrame(
        {"System": rest["method"] + " (not run)", "Reported accuracy": rest["accuracy"].map(percent)}
    )
    return replace(
        table,
        rows=pd.concat([table.rows.astype({"seeds": "Int64", "clips": "Int64"}), rows], ignore_index=True),
        shown=pd.concat([table.shown, shown], ignore_index=True).fillna(""),
        notes=[*table.notes, "The paper's SVM selects features by Fisher rate, and ours takes them all."],
    )


def component_table(contest: Contest, lead: str) -> Table | None:
    others = [name for name in dual_streams(contest) if _without(contest, name) == _without(contest, lead)]
    return _comparison(7, "Components", contest, lead, others)


def family_table(contest: Contest, lead: str) -> Table | None:
    others = [name for name in dual_streams(contest) if _without(contest, name) != _without(contest, lead)]
    return _comparison(8, "Families of features removed", contest, lead, others)


def _without(contest: Contest, system: str) -> list[str]:
    return contest.settings(system)["frontend"].get("without", [])


def _comparison(number: int, title: str, contest: Contest, lead: str, others: Sequence[str]) -> Table | None:
    systems = list(dict.fromkeys([lead, *others]))
    if len(systems) < 2:
        return None
    claimed: Mapping[str, Any] = claims(number, "system") if is_papers(contest) else {}
    differences = {name: difference_of(contest, name, lead).intervals["accuracy"] for name in systems[1:]}
    rows = pd.DataFrame(
        {**contest.identity, "system": name}
        | score_columns(contest.predictions_of(name), score_of(contest, name), claimed.get(name, {}))
        for name in systems
    )
    paired = pd.DataFrame(
        [(name, lead, *found, verdict(found)) for name, found in differences.items()],
        columns=["system", "against", "difference", "difference_low", "difference_high", "verdict"],
    )
    rows = rows.merge(paired, how="left", on="system")
    shown = {
        "System": [marked(contest, name) for name in systems],
        **score_texts(rows),
        "Δ accuracy": ["", *map(difference_text, differences.values())],
        "Verdict": rows["verdict"].fillna(""),
        **reported_texts(rows),
    }
    return Table(
        item_name(f"dual_stream_table{number}", contest),
        f"Table {number}. {title}, on {contest_title(contest)}, in %.",
        rows,
        pd.DataFrame(shown),
        [
            f"{MEANS_NOTE} Δ is a system less {lead}, paired over the seeds that both finished.",
            *pair_notes(contest, [(name, lead) for name in differences]),
            *caveats(contest, systems),
        ],
    )
