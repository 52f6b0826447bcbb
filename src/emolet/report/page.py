"""Joining the report's parts into one page. It reads no cells, so it takes a moment."""

import json
import re
import shutil
from base64 import b64encode
from hashlib import sha256
from pathlib import Path
from typing import Any

import emolet
from emolet.atomic import atomic_path, write_json, write_text
from emolet.report.parts import CONTENTS_FILE, GATHERED_FILE, PARTS_FOLDER, QUESTIONS
from emolet.report.rendering import render

_KINDS = {"tables": "CSV, Markdown and LaTeX", "figures": "PDF and PNG, with a LaTeX float"}
_MEDIA = {
    "csv": "text/csv",
    "tex": "application/x-tex",
    "md": "text/markdown",
    "pdf": "application/pdf",
    "png": "image/png",
}
_TEMPLATES = Path(__file__).with_name("templates")


def write_page(page: Path) -> None:
    """Write `page`, and tables/ and figures/ beside it, from the parts in the folder of its name."""
    root, parts = page.parent, page.with_suffix("") / PARTS_FOLDER
    contents = json.loads((parts / CONTENTS_FILE).read_text(encoding="utf-8"))
    views = contents["views"]
    items = [item for view in views for section in view["sections"] for item in section["items"]]
    _gather(parts, root)
    for kind, formats in _KINDS.items():
        own = [item for item in items if item["kind"] == kind and item["own_files"]]
        write_text(root / kind / "index.md", render("index.md", kind=kind, formats=formats, items=own))
    for item in items:
        item["files"] = {
            suffix: f"data:{_MEDIA[suffix]};base64,{b64encode(content).decode()}"
            for suffix, content in _files(item, parts).items()
        }
    for view in views:
        _arrange(view)
    style, script = ((_TEMPLATES / f"page.{kind}").read_text(encoding="utf-8") for kind in ("css", "js"))
    # The page's policy lets no other script run.
    digest = b64encode(sha256(script.encode()).digest()).decode()
    extras = {"style": style, "script": script, "digest": digest, "version": emolet.__version__}
    write_text(page, render("page.html", **contents, questions=QUESTIONS, **extras))


def _files(item: dict[str, Any], parts: Path) -> dict[str, bytes]:
    if item["kind"] == "figures":
        return {one: (parts / "figures" / f"{item['name']}.{one}").read_bytes() for one in ("pdf", "png")}
    return {suffix: text.encode() for suffix, text in item.get("texts", {}).items()}


def _arrange(view: dict[str, Any]) -> None:
    """Give the view its address and its sections by question, and let each note stand once in it."""
    view["id"] = re.sub(r"\s", "-", view.get("key") or view["title"].lower())
    view["answers"], said = {}, set()
    view["has_caveats"] = any(item["caveats"] for section in view["sections"] for item in section["items"])
    for section in view["sections"]:
        view["answers"].setdefault(section["question"], []).append(section)
        for item in section["items"]:
            item["notes"] = [note for note in dict.fromkeys(item["notes"]) if note not in said]
            said.update(item["notes"])


def _gather(parts: Path, root: Path) -> None:
    """Copy the parts' files, and remove those of the last study. Files that users put there stay."""
    sources = {f"{kind}/{file.name}": file for kind in _KINDS for file in (parts / kind).glob("*")}
    ledger = parts.with_name(GATHERED_FILE)
    earlier = json.loads(ledger.read_text(encoding="utf-8")) if ledger.exists() else []
    for name in set(earlier) - set(sources):
        (root / name).unlink(missing_ok=True)
    write_json(ledger, sorted(sources))
    for name, source in sources.items():
        with atomic_path(root / name) as partial:
            shutil.copyfile(source, partial)
