"""The systems that a contest's figures draw, each in the same colour and marker throughout."""

from collections.abc import Sequence
from itertools import count
from typing import Any

from emolet.config.study import TABLE3_SYSTEMS
from emolet.evaluation.comparisons import Contest
from emolet.evaluation.selection import FEW_SYSTEMS, drawn
from emolet.report.figures.style import line_style

Looks = dict[str, dict[str, Any]]


def looks_of(contest: Contest, shown: Sequence[str]) -> Looks:
    """Keywords of `plot` for each of the shown systems that a figure has room for."""
    systems = drawn(contest, shown, FEW_SYSTEMS)
    # The systems of Table 3 keep their look on a dataset that lacks some of them.
    fixed = {system: number for number, system in enumerate(TABLE3_SYSTEMS) if system in systems}
    free = (number for number in count() if number not in fixed.values())
    return {system: line_style(fixed[system] if system in fixed else next(free)) for system in systems}
