"""Paired differences between systems, as tables and forest plots, and McNemar's tests."""

from collections.abc import Mapping, Sequence
from functools import partial

import pandas as pd

from emolet.config.builtin.ablations import ABLATIONS, STEPS
from emolet.evaluation.bootstrap import verdict
from emolet.evaluation.comparisons import Comparison
from emolet.evaluation.estimates import difference_of, score_of
from emolet.evaluation.mcnemar import mcnemar_rows
from emolet.evaluation.selection import FEW_SYSTEMS, drawn, featured, ranked, reference
from emolet.evaluation.summaries import difference_rows
from emolet.report.caveats import caveats, pair_notes
from emolet.report.figures.forest import forest_figure
from emolet.report.section import Item, Plot, Section, section_each
from emolet.report.table import Table
from emolet.report.wording import (
    METRIC_NAMES,
    difference_text,
    formatted,
    item_name,
    marked,
    percent,
    score_text,
)
from emolet.store.cells import MAJORITY

_TEXT = (
    "Two systems are compared on the same speakers and seeds. The verdict is better or worse only if the "
    "whole interval lies on one side of zero; “cannot tell” does not mean equal."
)
_METRICS = ("accuracy", "uar")


def sections(comparisons: list[Comparison]) -> list[Section]:
    """Each system against its comparison's reference."""
    items: dict[Comparison, list[Item]] = {comparison: [] for comparison in comparisons}
    for comparison, shown in featured(comparisons).items():
        base = reference(comparison)
        # Ablations and steps have their own section.
        apart = (ABLATIONS | STEPS).keys() - set(shown)
        if pairs := [(system, base) for system in ranked(comparison) if system not in {base, *apart}]:
            items[comparison] += paired_items("against_reference", comparison, pairs, comparison.name(base))
        if systems := drawn(comparison, shown, FEW_SYSTEMS):
            items[comparison].append(_mcnemar(comparison, systems))
    return section_each("Against the reference", _TEXT, items)


def _mcnemar(comparison: Comparison, systems: list[str]) -> Table:
    tests, hubs = mcnemar_rows(comparison), {reference(comparison), MAJORITY}
    pairs = tests[["system", "other"]]
    tests = tests[pairs.isin([*systems, *hubs]).all(axis=1) & pairs.isin(hubs).any(axis=1)]
    shown = {
        "System": [marked(comparison, system) for system in tests["system"]],
        "Other": [marked(comparison, system) for system in tests["other"]],
        "Only system right": formatted(tests["only_system"], ","),
        "Only other right": formatted(tests["only_other"], ","),
        "p": _p_texts(tests["p"]),
        "p (Holm)": _p_texts(tests["p_holm"]),
    }
    note = (
        "A test over clips, on the first repeat of the cross-validation. It ignores how speakers and "
        "training runs vary, so it tends to find differences too readily, and no verdict rests on it. "
        "Holm's correction is for all pairs."
    )
    caption = f"Exact McNemar tests against the reference and the majority class on {comparison.title}."
    notes = [note, *caveats(comparison, systems)]
    name = item_name("mcnemar", comparison)
    return Table(name, caption, comparison.with_identity(tests), pd.DataFrame(shown), notes)


def _p_texts(p: pd.Series) -> pd.Series:
    return formatted(p, ".3f").mask(p < 0.001, "< 0.001")


def paired_items(
    stem: str,
    comparison: Comparison,
    pairs: Sequence[tuple[str, str]],
    against: str,
    changes: Mapping[str, str] | None = None,
) -> list[Item]:
    """A forest plot and a table of system minus other, for each (system, other) of `pairs`.

    `stem` starts their names, `against` puts the others in words, and `changes` describes each system.
    """
    shown = {"System": [marked(comparison, system) for system, _ in pairs]}
    shown["Accuracy"] = [percent(score_of(comparison, system).accuracy.value) for system, _ in pairs]
    panels = {}
    for metric in _METRICS:
        name = METRIC_NAMES[metric]
        found = [difference_of(comparison, *pair).intervals[metric] for pair in pairs]
        shown[f"Δ {name}"] = list(map(difference_text, found))
        shown[f"Verdict on {name}"] = list(map(verdict, found))
        panels[f"difference in {name} (points)"] = dict(zip((one for one, _ in pairs), found, strict=True))
    if changes:
        shown["Change"] = [changes[system] for system, _ in pairs]
    draw = partial(forest_figure, comparison, panels)
    name = item_name(stem, comparison)
    caption = f"Paired differences from {against} on {comparison.title}, in points, with 95% intervals."
    base = pairs[0][1]
    accuracy = score_text(score_of(comparison, base).accuracy)
    notes = [f"The accuracy of {marked(comparison, base)} is {accuracy}.", *pair_notes(comparison, pairs)]
    notes += caveats(comparison, dict.fromkeys(system for pair in pairs for system in pair))
    rows = comparison.with_identity(difference_rows(comparison, pairs))
    return [Plot(name, caption, draw), Table(name, caption, rows, pd.DataFrame(shown), notes)]
