"""The systems that a contest's figures draw, each in the same colour and marker throughout."""

from collections.abc import Sequence
from typing import Any

from emolet.analysis.contests import Contest
from emolet.analysis.roles import FEW_SYSTEMS, drawn
from emolet.figures.style import line_style

Looks = dict[str, dict[str, Any]]


def looks_of(contest: Contest, shown: Sequence[str]) -> Looks:
    """Keywords of `plot` for each of the shown systems that a figure has room for."""
    return {system: line_style(number) for number, system in enumerate(drawn(contest, shown, FEW_SYSTEMS))}
