"""Sections as HTML. Every text passes through `escape` here, and pictures are embedded."""

from base64 import b64encode
from collections.abc import Sequence
from html import escape
from pathlib import Path

from emolet.report.markup import WideTable
from emolet.report.section import Passage, Plot, Section, Table
from emolet.report.table_markup import holds_numbers, holds_prose

# A longer table starts folded, so that the page stays short enough to skim.
_MOST_OPEN_ROWS = 14


def section_body(section: Section, figures: Path) -> str:
    """All that follows the section's heading. `figures` holds the PNG files of its plots."""
    parts = [_paragraphs(section.text)]
    for item in section.items:
        match item:
            case Table():
                parts.append(_table(item))
            case WideTable():
                parts.append(_wide_table(item))
            case Plot():
                parts.append(_plot(item, figures / f"{item.name}.png"))
            case Passage():
                parts.append(_passage(item))
    return "\n".join(parts)


def _paragraphs(text: str) -> str:
    return "".join(f"<p>{escape(paragraph)}</p>" for paragraph in text.split("\n\n") if paragraph)


def _notes(notes: Sequence[str]) -> str:
    return f'<ul class="notes">{"".join(f"<li>{escape(note)}</li>" for note in notes)}</ul>' * bool(notes)


def _scrolling(content: str, label: str) -> str:
    return f'<div class="scroll" tabindex="0" role="group" aria-label="{escape(label)}">{content}</div>'


def _passage(passage: Passage) -> str:
    heading = escape(passage.heading)
    if passage.verbatim:
        lines = _scrolling(f"<pre>{escape(passage.text)}</pre>", passage.heading)
        return f"<details><summary>{heading}</summary>{lines}{_notes(passage.notes)}</details>"
    return f"<article><h3>{heading}</h3>{_paragraphs(passage.text)}{_notes(passage.notes)}</article>"


def _plot(plot: Plot, file: Path) -> str:
    source = f"data:image/png;base64,{b64encode(file.read_bytes()).decode()}"
    picture = f'<img alt="{escape(plot.caption)}" src="{source}">'
    caption = f"{escape(plot.caption)} <code>figures/{escape(plot.name)}.pdf</code>"
    return f"<figure>{picture}<figcaption>{caption}</figcaption></figure>"


def _table(table: Table) -> str:
    kinds = [
        "prose" if holds_prose(column) else "number" if holds_numbers(column) else "name"
        for _, column in table.shown.items()
    ]
    head = "".join(
        f'<th class="{kind}">{escape(str(name))}</th>' for name, kind in zip(table.shown, kinds, strict=True)
    )
    body = [
        "".join(
            f'<td class="{kind}">{escape(str(entry))}</td>' for entry, kind in zip(row, kinds, strict=True)
        )
        for row in table.shown.to_numpy()
    ]
    return _framed(table.caption, table.name, [head], body, table.notes, len(body) <= _MOST_OPEN_ROWS)


def _wide_table(table: WideTable) -> str:
    groups = "".join(
        f'<th class="group" colspan="{len(table.columns)}">{escape(group)}</th>' for group in table.groups
    )
    columns = "".join(f'<th class="number">{escape(name)}</th>' for name in table.columns * len(table.groups))
    body = [
        f'<td class="name">{escape(name)}</td>'
        + "".join(
            f'<td class="number{" best" * figure.bold}">{escape(figure.value)}'
            f"<small>{escape(figure.detail)}</small></td>"
            for figure in figures
        )
        for name, figures in table.rows.items()
    ]
    head = [f"<th></th>{groups}", f'<th class="name">{escape(table.corner)}</th>{columns}']
    return _framed(f"Table 3. {table.caption}", "table3", head, body, table.notes, unfolded=True)


def _framed(
    caption: str, name: str, head: list[str], body: list[str], notes: Sequence[str], unfolded: bool
) -> str:
    upper, lower = ("".join(f"<tr>{row}</tr>" for row in rows) for rows in (head, body))
    grid = _scrolling(f"<table><thead>{upper}</thead><tbody>{lower}</tbody></table>", caption)
    summary = escape(caption) + ("" if unfolded else f" ({len(body)} rows)")
    return (
        f"<details{' open' * unfolded}><summary>{summary}</summary>{grid}{_notes(notes)}"
        f"<code>tables/{escape(name)}.csv</code></details>"
    )
