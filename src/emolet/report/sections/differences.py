"""Every system against its contest's reference."""

from math import isnan

import pandas as pd

from emolet.config.builtin.ablations import ABLATIONS, STEPS
from emolet.evaluation.comparisons import Contest
from emolet.evaluation.selection import FEW_SYSTEMS, drawn, featured, ranked, reference
from emolet.evaluation.summaries import mcnemar_rows
from emolet.report.result_tables import stacked
from emolet.report.section import Plot, Section, Table
from emolet.report.sections.paired import paired_items
from emolet.report.wording import caveats, contest_title, item_name, marked
from emolet.store.cells import MAJORITY

_TEXT = (
    "Two systems are compared on the same speakers and seeds. The verdict is better or worse only if the "
    "whole interval lies on one side of zero; cannot tell does not mean equal."
)


def sections(contests: list[Contest]) -> list[Section]:
    items: list[Table | Plot] = []
    for contest, shown in featured(contests).items():
        base = reference(contest)
        # Ablations and steps have their own section.
        others = [
            system
            for system in ranked(contest, contest.systems)
            if system in shown or system not in ABLATIONS | STEPS
        ]
        pairs = [(system, base) for system in others if system != base]
        if pairs:
            items += paired_items("against_reference", contest, pairs, base)
        if systems := drawn(contest, shown, FEW_SYSTEMS):
            items.append(_mcnemar(contest, systems))
    return [Section("Paired differences", _TEXT, items)] if items else []


def _mcnemar(contest: Contest, systems: list[str]) -> Table:
    tests, hubs = mcnemar_rows(contest), {reference(contest), MAJORITY}
    tests = tests[
        tests[["system", "other"]].isin([*systems, *hubs]).all(axis=1)
        & tests[["system", "other"]].isin(hubs).any(axis=1)
    ]
    shown = pd.DataFrame(
        {
            "System": marked(contest, row["system"]),
            "Other": marked(contest, row["other"]),
            "Only system right": f"{row['only_system']:,}",
            "Only other right": f"{row['only_other']:,}",
            "p": "" if isnan(row["p"]) else f"{row['p']:.2g}",
            "p (Holm)": "" if isnan(row["p"]) else f"{row['p_holm']:.2g}",
        }
        for row in tests.to_dict("records")
    )
    note = (
        "A test over clips, on the first round of folds. It ignores how speakers and training runs vary, so "
        "it tends to find differences too readily, and no verdict rests on it. "
        "Holm's correction is for all pairs."
    )
    return Table(
        item_name("mcnemar", contest),
        f"Exact McNemar tests against the reference and the majority class on {contest_title(contest)}.",
        stacked([contest], lambda _: tests),
        shown,
        [note, *caveats(contest, systems)],
    )
