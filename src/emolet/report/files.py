"""Writing the tables and figures of sections."""

from collections.abc import Sequence
from pathlib import Path

from emolet.atomic import write_text
from emolet.report.csv_files import write_csv
from emolet.report.figures.style import report_style, save_figure
from emolet.report.section import Plot, Section, Table
from emolet.report.table_markup import latex_table, markdown_table


def write_sections(sections: Sequence[Section], folder: Path) -> None:
    """Each table into `folder`/tables as CSV, Markdown and LaTeX, and each plot into figures/."""
    for item in (item for section in sections for item in section.items):
        if isinstance(item, Table):
            write_csv(item.rows, folder / "tables" / f"{item.name}.csv")
            write_text(folder / "tables" / f"{item.name}.md", markdown_table(item))
            write_text(folder / "tables" / f"{item.name}.tex", latex_table(item))
        elif isinstance(item, Plot):
            with report_style():
                save_figure(item.draw(), folder / "figures", item.name)
