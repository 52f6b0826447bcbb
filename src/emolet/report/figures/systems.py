"""The systems that a comparison's figures draw, each in the same colour and marker throughout."""

from collections.abc import Sequence
from itertools import count
from typing import Any

from emolet.config.study import TABLE3_SYSTEMS
from emolet.evaluation.comparisons import Comparison
from emolet.evaluation.selection import FEW_SYSTEMS, drawn
from emolet.report.figures.style import line_style

type Styles = dict[str, dict[str, Any]]


def styles_of(comparison: Comparison, shown: Sequence[str]) -> Styles:
    """Keywords of `plot` for each of the shown systems that a figure has room for."""
    systems = drawn(comparison, shown, FEW_SYSTEMS)
    # The systems of Table 3 keep their style on a dataset that lacks some of them.
    fixed = {system: number for number, system in enumerate(TABLE3_SYSTEMS) if system in systems}
    free = (number for number in count() if number not in fixed.values())
    return {system: line_style(fixed[system] if system in fixed else next(free)) for system in systems}
