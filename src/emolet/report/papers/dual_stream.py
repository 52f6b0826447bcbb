"""The study of the dual-stream paper: Tables 2 to 10 and Figures 7 to 12."""

from dataclasses import replace
from typing import Any

from emolet.evaluation.comparisons import Contest
from emolet.report.papers import dual_stream_comparisons as comparisons
from emolet.report.papers import dual_stream_corpora as corpora
from emolet.report.papers import dual_stream_spread as spread
from emolet.report.papers.dual_stream_gan import gan_items
from emolet.report.papers.dual_stream_plots import importance_plots, training_plots
from emolet.report.section import Plot, Section, Table
from emolet.report.sections.by_class import confusion_plot
from emolet.report.wording import contest_title, item_name

_REPORTED = (
    "Columns marked as reported hold the dual-stream paper's numbers. It does not say how it split its data, "
    "so they need not be comparable with the measured ones."
)
_TEXT = "Tables and figures are numbered as in the dual-stream paper."


def sections(contests: list[Contest]) -> list[Section]:
    leads = {contest: system for contest in contests if (system := _lead(contest))}
    # Cluster labels get tables alone, unless the study has nothing else to draw.
    drawn = [contest for contest in leads if not contest.identity["clustered"]] or list(leads)
    found = []
    for contest in contests:
        items = gan_items(contest, contest in drawn or contest not in leads)
        if contest in leads:
            items += _items(contest, leads[contest], contest in drawn)
            found.append(Section(f"The dual-stream transformer on {contest_title(contest)}", _TEXT, items))
        elif items:
            found.append(Section(f"Generated examples for {contest_title(contest)}", "", items))
    if leads:
        tables = [corpora.description_table(list(leads)), corpora.score_table(leads)]
        found.append(Section("The dual-stream transformer across corpora", _TEXT, tables))
    return [replace(section, items=list(map(_with_source, section.items))) for section in found]


def _with_source(item: Any) -> Any:
    """A table's files are read without the page, so each says where its reported numbers come from."""
    if isinstance(item, Table) and any(name.startswith("Reported") for name in item.shown):
        return replace(item, notes=[_REPORTED, *item.notes])
    return item


def _lead(contest: Contest) -> str | None:
    """The system that stands for the paper's. No score has a say in it."""
    usable = [system for system in comparisons.dual_streams(contest) if contest.finished(system)]
    return "dual_stream" if "dual_stream" in usable else next(iter(usable), None)


def _items(contest: Contest, lead: str, drawn: bool) -> list[Table | Plot]:
    items: list[Table | Plot | None] = [
        spread.class_table(contest, lead),
        comparisons.baseline_table(contest, lead),
        comparisons.component_table(contest, lead),
        comparisons.family_table(contest, lead),
        spread.fold_table(contest, lead),
        corpora.language_table(contest, lead),
    ]
    if drawn:
        confusion = confusion_plot(item_name("dual_stream_figure12_confusion", contest), contest, [lead])
        items += [*training_plots(contest, lead), *importance_plots(contest, lead)]
        items.append(replace(confusion, caption=f"Figure 12. {confusion.caption}"))
    return [item for item in items if item is not None]
