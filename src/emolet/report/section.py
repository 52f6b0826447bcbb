"""What a part of the report consists of. All texts are plain text; the writers escape them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd
from matplotlib.figure import Figure

from emolet.report.markup import WideTable


@dataclass(frozen=True)
class Table:
    """`rows` go into tables/`name`.csv, and `shown`, which holds text, into Markdown, LaTeX and the page."""

    name: str
    caption: str
    rows: pd.DataFrame
    shown: pd.DataFrame
    notes: Sequence[str] = ()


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


@dataclass(frozen=True)
class Section:
    """A `WideTable` goes into the page alone: its files are written with the study's other tables."""

    title: str
    text: str
    items: Sequence[Table | Plot | Passage | WideTable]
