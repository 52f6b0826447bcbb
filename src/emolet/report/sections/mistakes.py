"""Table 1 and the confusion matrices."""

from emolet.evaluation.comparisons import Contest
from emolet.evaluation.selection import drawn, featured, ranked, reference
from emolet.report.section import Plot, Section, Table
from emolet.report.sections.by_class import class_table, confusion_plot
from emolet.report.wording import item_name

_MOST_MATRICES = 9
_TEXT = "Table 1 shows the reference system. Its CSV file has every system."


def sections(contests: list[Contest]) -> list[Section]:
    items: list[Table | Plot] = []
    for contest, shown in featured(contests).items():
        if systems := drawn(contest, shown, _MOST_MATRICES):
            finished = ranked(contest, contest.systems)
            items += [
                class_table(item_name("table1", contest), contest, reference(contest), finished, "Table 1."),
                confusion_plot(item_name("confusion", contest), contest, systems),
            ]
    return [Section("Classes (Table 1)", _TEXT, items)] if items else []
