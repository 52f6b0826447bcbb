"""Joining the parts into one page, and gathering their tables and figures."""

import json
import shutil
from html import escape
from pathlib import Path
from string import Template
from typing import Any

import emolet
from emolet.atomic import atomic_path, write_json, write_text
from emolet.report.parts import CONTENTS_FILE, GATHERED_FILE, PARTS, SECTIONS

_KINDS = {"tables": "CSV, Markdown and LaTeX", "figures": "PDF and PNG"}


def write_page(page: Path) -> None:
    """Write `page`, and tables/ and figures/ beside it, from the parts in the folder of its name."""
    root, parts = page.parent, page.with_suffix("")
    contents: dict[str, list[dict[str, Any]]] = {}
    for part in PARTS:
        contents |= json.loads((parts / part / CONTENTS_FILE).read_text(encoding="utf-8"))
    sections = [section for module in SECTIONS for section in contents[module]]
    _gather(parts, root)
    for kind, formats in _KINDS.items():
        lines = [f"- `{name}`: {caption}" for section in sections for name, caption in section[kind].items()]
        write_text(
            root / kind / "index.md", "\n".join([f"# The report's {kind}, as {formats}", "", *lines, ""])
        )

    titles = [escape(section["title"]) for section in sections]
    answer, *rest = (
        f'<section id="s{number}"><h2>{titles[number]}</h2>\n{section["html"]}</section>'
        for number, section in enumerate(sections)
    )
    links = "".join(
        f'<li><a href="#s{number}">{title}</a></li>' for number, title in enumerate(titles) if number
    )
    template = Template(Path(__file__).with_name("page.html").read_text(encoding="utf-8"))
    write_text(
        page,
        template.substitute(answer=answer, links=links, rest="\n".join(rest), version=emolet.__version__),
    )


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
