"""Writing the report: each part in a job of its own, and then the page that joins the parts."""

import json
import shutil
from base64 import b64encode
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import emolet
from emolet.atomic import atomic_path, write_json, write_text
from emolet.evaluation.comparisons import read_comparisons
from emolet.evaluation.cross_corpus import tested_on_own_dataset
from emolet.report.figures.style import report_style, save_figure
from emolet.report.parts import GATHERED_FILE, PARTS, SECTIONS, WITH_SINGLE_CORPORA
from emolet.report.section import Plot, Section
from emolet.report.table import Table, render
from emolet.store.cells import CellEntry

# In a part's folder, beside tables/ and figures/: its sections as HTML, and its captions.
_CONTENTS_FILE = "contents.json"
_KINDS = {"tables": "CSV, Markdown and LaTeX", "figures": "PDF and PNG"}


def write_part(cells: Sequence[CellEntry], folder: Path) -> None:
    """Write the sections of one of `PARTS` into `folder`, which is named as that part."""
    comparisons, contents = read_comparisons(cells), {}
    for module, part in SECTIONS.items():
        if part == folder.name:
            seen = comparisons if module in WITH_SINGLE_CORPORA else tested_on_own_dataset(comparisons)
            sections = import_module(f"emolet.report.{module}").sections(seen)
            contents[module] = [write_section(section, folder) for section in sections]
    write_json(folder / _CONTENTS_FILE, contents)


def write_section(section: Section, folder: Path) -> dict[str, Any]:
    """Write its files into tables/ and figures/ of `folder`. Returns its title, HTML and captions."""
    tables, figures, pictures = {}, {}, {}
    for item in section.items:
        if isinstance(item, Table) and item.own_files:
            item.write(folder / "tables")
            tables[item.name] = item.caption
        elif isinstance(item, Plot):
            with report_style():
                save_figure(item.draw(), folder / "figures", item.name)
            figures[item.name] = item.caption
            pictures[item.name] = b64encode((folder / "figures" / f"{item.name}.png").read_bytes()).decode()
    html = render("section.html", section=section, pictures=pictures)
    return {"title": section.title, "html": html, "tables": tables, "figures": figures}


def write_page(page: Path) -> None:
    """Write `page`, and tables/ and figures/ beside it, from the parts in the folder of its name."""
    root, parts = page.parent, page.with_suffix("")
    contents: dict[str, list[dict[str, Any]]] = {}
    for part in PARTS:
        contents |= json.loads((parts / part / _CONTENTS_FILE).read_text(encoding="utf-8"))
    sections = [section for module in SECTIONS for section in contents[module]]
    _gather(parts, root)
    for kind, formats in _KINDS.items():
        index = render("index.md", kind=kind, formats=formats, sections=sections)
        write_text(root / kind / "index.md", index)
    write_text(page, render("page.html", sections=sections, version=emolet.__version__))


def _gather(parts: Path, root: Path) -> None:
    """Copy the parts' files, and remove those of the last study. Files that users put there stay."""
    sources = {
        f"{kind}/{file.name}": file
        for part in PARTS
        for kind in _KINDS
        for file in (parts / part / kind).glob("*")
    }
    ledger = parts / GATHERED_FILE
    earlier = json.loads(ledger.read_text(encoding="utf-8")) if ledger.exists() else []
    for name in set(earlier) - set(sources):
        (root / name).unlink(missing_ok=True)
    write_json(ledger, sorted(sources))
    for name, source in sources.items():
        with atomic_path(root / name) as partial:
            shutil.copyfile(source, partial)
