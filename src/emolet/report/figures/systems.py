"""The systems that a comparison's figures draw, each in the same colour and marker throughout."""

from collections.abc import Sequence
from functools import cache
from itertools import count
from typing import Any

from emolet.config.builtin import SYSTEMS
from emolet.config.study import TABLE3_SYSTEMS
from emolet.evaluation.comparisons import Comparison
from emolet.evaluation.selection import FEW_SYSTEMS, drawn
from emolet.report.figures.style import line_style

type Styles = dict[str, dict[str, Any]]


def styles_of(comparison: Comparison, shown: Sequence[str]) -> Styles:
    """The `style_of` each of the shown systems that a figure has room for."""
    return {system: style_of(comparison, system) for system in drawn(comparison, shown, FEW_SYSTEMS)}


def style_of(comparison: Comparison, system: str) -> dict[str, Any]:
    """Keywords of `plot`, which are the same in all figures of a study."""
    return line_style(_numbers(comparison.study_systems)[system])


@cache
def _numbers(systems: tuple[str, ...]) -> dict[str, int]:
    """The systems of Table 3 have one style in all studies. Variants get the colours that repeat."""
    fixed = {system: number for number, system in enumerate(TABLE3_SYSTEMS) if system in systems}
    free = (number for number in count() if number not in fixed.values())
    ordered = sorted(systems, key=lambda system: ("+" in system, "base" in SYSTEMS.get(system, {})))
    return {system: fixed[system] if system in fixed else next(free) for system in ordered}
