"""Making one part of the report."""

from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name

from emolet.atomic import write_json
from emolet.evaluation.comparisons import read_comparisons
from emolet.report.files import write_sections
from emolet.report.html import section_body
from emolet.report.markup import markdown_text
from emolet.report.parts import CONTENTS_FILE, SECTIONS
from emolet.report.section import Plot, Section, Table
from emolet.store.cells import CellEntry


def write_part(cells: Sequence[CellEntry], folder: Path) -> None:
    """Fill the folder, which is named as its part."""
    comparisons, contents = read_comparisons(cells), {}
    for module, part in SECTIONS.items():
        if part == folder.name:
            sections = resolve_name(f"emolet.report.{module}:sections")(comparisons)
            write_sections(sections, folder)
            contents[module] = [
                {
                    "title": section.title,
                    "html": section_body(section, folder / "figures"),
                    "tables": _captions(section, Table),
                    "figures": _captions(section, Plot),
                }
                for section in sections
            ]
    write_json(folder / CONTENTS_FILE, contents)


def _captions(section: Section, kind: type[Table] | type[Plot]) -> dict[str, str]:
    return {item.name: markdown_text(item.caption) for item in section.items if isinstance(item, kind)}
