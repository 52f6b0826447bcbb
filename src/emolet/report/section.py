"""What a section of the report consists of. All texts are plain text; the templates escape them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure

from emolet.report.table import Table


@dataclass(frozen=True)
class Plot:
    """Goes into figures/`name`.pdf and .png, and into the page. `draw` is called in the report's style."""

    name: str
    caption: str
    draw: Callable[[], Figure]


@dataclass(frozen=True)
class Passage:
    """Goes into the page alone. A `verbatim` one keeps its lines, and starts folded."""

    heading: str
    text: str
    notes: Sequence[str] = ()
    verbatim: bool = False


type Item = Table | Plot | Passage


@dataclass(frozen=True)
class Section:
    """A heading of the page, the paragraphs under it (a blank line parts them), and its items in order."""

    title: str
    text: str
    items: Sequence[Item]
