"""The systems that a comparison's figures draw, each in the same colour and marker throughout."""

from collections.abc import Sequence
from functools import cache
from itertools import count
from typing import Any

from emolet.config.builtin import SYSTEMS
from emolet.config.study import TABLE3_SYSTEMS
from emolet.config.system import variant
from emolet.evaluation.comparisons import Comparison
from emolet.evaluation.selection import FEW_SYSTEMS, drawn
from emolet.report.figures.style import LINE_COLOURS, line_style

type Styles = dict[str, dict[str, Any]]


def styles_of(comparison: Comparison, shown: Sequence[str]) -> Styles:
    """The `style_of` each of the shown systems that a figure has room for."""
    return {system: style_of(comparison, system) for system in drawn(comparison, shown, FEW_SYSTEMS)}


def style_of(comparison: Comparison, system: str) -> dict[str, Any]:
    """Keywords of `plot`, which are the same in all figures of a study."""
    return _styles(comparison.study_systems)[system]


@cache
def _styles(systems: tuple[str, ...]) -> Styles:
    """Table 3's systems look alike in all studies. When colours run out, a variant takes its base's."""
    fixed = {system: number for number, system in enumerate(TABLE3_SYSTEMS) if system in systems}
    taken = set(fixed.values())
    ordered = sorted(systems, key=lambda system: ("+" in system, "base" in SYSTEMS.get(system, {})))
    numbers: dict[str, int] = {}
    for system in ordered:
        number = fixed[system] if system in fixed else next(one for one in count() if one not in taken)
        base = variant(system).base if "+" in system else SYSTEMS.get(system, {}).get("base")
        if number >= len(LINE_COLOURS) and base in numbers:
            number = next(one for one in count(numbers[base], len(LINE_COLOURS)) if one not in taken)
        numbers[system] = number
        taken.add(number)
    return {system: line_style(number) for system, number in numbers.items()}
