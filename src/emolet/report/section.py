"""What a part of the report consists of. All texts are plain text; the writers escape them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd
from matplotlib.figure import Figure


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
class Section:
    title: str
    text: str
    items: Sequence[Table | Plot]
