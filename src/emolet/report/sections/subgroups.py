"""Scores by gender, age or any other attribute of the clips."""

import re

import pandas as pd

from emolet.corpora.builtin import CORPORA
from emolet.evaluation.bootstrap import Interval
from emolet.evaluation.comparisons import Comparison
from emolet.evaluation.selection import featured
from emolet.evaluation.subgroups import subgroup_rows, subgroups
from emolet.report.caveats import caveats
from emolet.report.section import Item, Section, section_each
from emolet.report.table import Score, Table
from emolet.report.wording import METRIC_HEADINGS, NOT_MEASURED, counted, item_name, listed, marked

_TEXT = (
    "A subgroup is the clips that share an attribute, such as their speakers' gender. Subgroups also differ "
    "in their speakers and in their mix of classes, so a gap between them need not come from that attribute."
)


def sections(comparisons: list[Comparison]) -> list[Section]:
    """A table for each attribute of each comparison."""
    items: dict[Comparison, list[Item]] = {}
    for comparison, shown in featured(comparisons).items():
        stems: set[str] = set()
        for attribute, rows in subgroup_rows(comparison, shown).groupby("attribute", sort=False):
            stem = re.sub("[^a-z0-9]+", "_", str(attribute).lower()).strip("_")[:30]
            stems.add(stem := stem if stem and stem not in stems else f"{stem}_{len(stems) + 1}")
            items.setdefault(comparison, []).append(_table(comparison, str(attribute), stem, rows))
    return section_each("By subgroup", _TEXT, items)


def _table(comparison: Comparison, attribute: str, stem: str, rows: pd.DataFrame) -> Table:
    categories, systems = subgroups(comparison)[attribute], list(rows["system"].unique())
    by_value = dict(iter(rows.groupby("value")))
    values = [value for value in categories.cat.categories if value in by_value]
    shown: dict[tuple[str, str], list[object]] = {
        ("", "System"): [marked(comparison, one) for one in systems]
    }
    sizes = []
    for value in values:
        own = by_value[value].set_index("system")
        for metric in ("accuracy", "uar"):
            bounds = own[[metric, f"{metric}_low", f"{metric}_high"]]
            shown[value, METRIC_HEADINGS[metric]] = [
                Score(Interval(*bounds.loc[system])) if system in own.index else NOT_MEASURED
                for system in systems
            ]
        speakers = f" of {counted(own['speakers'].max(), 'speaker')}" if own["speakers"].any() else ""
        sizes.append(f"{value}, {counted(own['clips'].max(), 'clip')}{speakers}")
    notes = [f"Tested: {'; '.join(sizes)}."]
    if attribute == "gender" and (corpus := CORPORA.get(comparison.first.reader)) and corpus.genders:
        notes.append(f"Genders follow from the speakers' ids, as in {corpus.title}.")
    if unknown := len(comparison.own_clips) - len(categories):
        notes.append(f"Left out for lack of a value: {counted(unknown, 'clip')}.")
    if few := list(rows["value"][rows["resampled"] == "clips"].unique()):
        notes.append(f"For {listed(few)}, intervals resample clips, and do not hold for other speakers.")
    if rows["rare_class"].any():
        notes.append("UAR has no interval where a class has under five clips, or only one speaker.")
    caption = f"Accuracy and UAR by {attribute} on {comparison.title}, in %, with 95% intervals."
    name, data = item_name(f"subgroups_{stem}", comparison), comparison.with_identity(rows)
    return Table(name, caption, data, pd.DataFrame(shown), notes + caveats(comparison, systems))
