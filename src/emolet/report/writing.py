"""Writing the parts of the report: every table and figure, and all that the page says around them."""

import multiprocessing
import os
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from emolet.atomic import write_json, write_text
from emolet.evaluation.comparisons import KINDS, Comparison
from emolet.evaluation.cross_corpus import tested_on_own_dataset
from emolet.report.caveats import Caveat
from emolet.report.figures.style import report_style, save_figure
from emolet.report.glossary import PROTOCOLS, TERMS, described
from emolet.report.latex import breakable
from emolet.report.parts import CONTENTS_FILE, SECTIONS, WITH_SINGLE_CORPORA
from emolet.report.rendering import render
from emolet.report.section import ALL_DATASETS, Item, Plot, Section
from emolet.report.table import Table
from emolet.report.wording import counted


@dataclass(frozen=True)
class _Drawing:
    plot: Plot
    folder: Path
    stamp: str


# Forked processes inherit these, which cannot be pickled.
_drawings: list[_Drawing] = []


def write_parts(comparisons: Sequence[Comparison], folder: Path, processes: int = 1) -> None:
    """Write tables/, figures/ and the contents of the page into `folder`. `processes` share the figures."""
    tested = tested_on_own_dataset(comparisons)
    views: dict[Comparison | str, dict[str, Any]] = {one: _view(one) for one in tested}
    sections = []
    for question, section in _sections(comparisons):
        key = tested[0] if section.view == ALL_DATASETS and len(tested) == 1 else section.view
        view = views.setdefault(key, {"title": key, "sections": []})
        items = [_contents(item) for item in section.items]
        view["sections"].append(
            {"question": question, "title": section.title, "text": section.text, "items": items}
        )
        sections.append(section)
    write_files(sections, folder, processes)
    write_json(folder / CONTENTS_FILE, {"views": list(views.values()), "terms": TERMS})


def write_files(sections: Sequence[Section], folder: Path, processes: int = 1) -> None:
    """Write the files of these sections into tables/ and figures/ of `folder`."""
    _drawings.clear()
    for section in sections:
        for item in section.items:
            if isinstance(item, Table) and item.own_files:
                item.write(folder / "tables")
            elif isinstance(item, Plot):
                _drawings.append(_Drawing(item, folder / "figures", _stamp(section.view)))
    # Elsewhere, forking is unsafe or impossible.
    processes = min(processes, os.process_cpu_count() or 1)
    if processes > 1 and sys.platform == "linux":
        with report_style(), ProcessPoolExecutor(processes, multiprocessing.get_context("fork")) as pool:
            list(pool.map(_draw, range(len(_drawings))))
    else:
        for number in range(len(_drawings)):
            _draw(number)


def _sections(comparisons: Sequence[Comparison]) -> Iterator[tuple[str, Section]]:
    for module, question in SECTIONS.items():
        seen = list(comparisons) if module in WITH_SINGLE_CORPORA else tested_on_own_dataset(comparisons)
        for section in import_module(f"emolet.report.{module}").sections(seen):
            yield question, section


def _view(comparison: Comparison) -> dict[str, Any]:
    clips = comparison.own_clips
    speakers = clips["speaker"][clips["speaker"] != ""].nunique()
    sizes = [counted(len(clips), "clip"), *([counted(speakers, "speaker")] if speakers else [])]
    sizes += [f"{clips['label'].nunique()} classes", counted(comparison.folds, "fold")]
    return {
        "title": comparison.title,
        "key": f"{comparison.dataset}-{comparison.protocol}",
        "dataset": comparison.dataset_title,
        "protocol": comparison.protocol_title,
        "meaning": PROTOCOLS.get(comparison.base_protocol, ""),
        "sizes": sizes,
        "systems": [(comparison.name(one), one, described(comparison, one)) for one in comparison.systems],
        "sections": [],
    }


def _contents(item: Item) -> dict[str, Any]:
    # The answer states a comparison's caveats once for its whole view.
    notes = {"notes": [note for note in item.notes if not isinstance(note, Caveat)]}
    notes["caveats"] = [note for note in item.notes if isinstance(note, Caveat)]
    if isinstance(item, Table):
        shown = {"html": item.render("html"), "texts": item.texts, "own_files": item.own_files}
        return {"kind": "tables", "name": item.name, "caption": item.caption, **shown, **notes}
    if isinstance(item, Plot):
        panels = [(table.caption, table.render("html")) for table in item.as_tables]
        shown = {"panels": panels, "own_files": True}
        return {"kind": "figures", "name": item.name, "caption": item.caption, **shown, **notes}
    return {"kind": "passage", **vars(item), "own_files": False, **notes}


def _stamp(view: Comparison | str) -> str:
    """A figure may be shown without its caption, and must not pass for one of real speech."""
    return "" if isinstance(view, str) else ", ".join(KINDS[kind] for kind in KINDS if view.identity[kind])


def _draw(number: int) -> None:
    drawing = _drawings[number]
    plot = drawing.plot
    with report_style():
        save_figure(plot.draw(), drawing.folder, plot.name, drawing.stamp)
    write_text(drawing.folder / f"{plot.name}.tex", render("figure.tex", plot=plot, breakable=breakable))
