"""What a section of the report consists of. All texts are plain text; the templates escape them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from matplotlib.figure import Figure

from emolet.evaluation.comparisons import Comparison
from emolet.report.table import Table

# The views of the page that belong to no one comparison.
ALL_DATASETS, STUDY = "All datasets", "Data and settings"


@dataclass(frozen=True)
class Plot:
    """A figure: it goes into the page, and into figures/`name`.pdf, .png and .tex.

    Args:
        name: The stem of its files.
        caption: One or two sentences, which name the dataset and the protocol. The figure has no title.
        draw: Called in the report's style, perhaps in another process.
        notes: Sentences on how to read it.
        as_tables: Shown in the page in place of the picture, since a phone cannot show small print.
    """

    name: str
    caption: str
    draw: Callable[[], Figure]
    notes: Sequence[str] = ()
    as_tables: Sequence[Table] = ()


class Fact(NamedTuple):
    """A figure in large type, under its label and above its detail."""

    label: str
    value: str
    detail: str = ""


@dataclass(frozen=True)
class Passage:
    """Goes into the page alone. A `verbatim` one keeps its lines, and starts folded."""

    heading: str
    text: str
    notes: Sequence[str] = ()
    verbatim: bool = False
    facts: Sequence[Fact] = ()


type Item = Table | Plot | Passage


@dataclass(frozen=True)
class Section:
    """A heading of the page, the paragraphs under it (a blank line parts them), and its items in order.

    The page shows one `view` at a time: a comparison, or the title of a view such as `ALL_DATASETS`.
    """

    title: str
    text: str
    items: Sequence[Item]
    view: Comparison | str = ALL_DATASETS


def section_each(title: str, text: str, items: Mapping[Comparison, Sequence[Item]]) -> list[Section]:
    """The same section in the view of each comparison that has items."""
    return [Section(title, text, own, comparison) for comparison, own in items.items() if own]
