"""What each part of LFST adds, and each step from the paper's recipe to the default one."""

from itertools import pairwise

from emolet.config.builtin.ablations import ABLATIONS, STEPS
from emolet.config.builtin.stee import RECIPES
from emolet.evaluation.comparisons import Comparison
from emolet.evaluation.selection import REFERENCE
from emolet.report.section import Item, Section, section_each
from emolet.report.sections.differences import paired_items


def sections(comparisons: list[Comparison]) -> list[Section]:
    """Paired differences for the ablations that ran, and for the steps between the two recipes."""
    ablations, steps = ({one: items(one) for one in comparisons} for items in (_ablations, _steps))
    return [
        *section_each(
            "Ablations", "One part is taken out or frozen. Worse means that the part helps.", ablations
        ),
        *section_each(
            "From the paper's recipe to the default", "Each step keeps the changes before it.", steps
        ),
    ]


def _ablations(comparison: Comparison) -> list[Item]:
    pairs = [(system, REFERENCE) for system in ABLATIONS if {system, REFERENCE} <= set(comparison.systems)]
    return paired_items("ablations", comparison, pairs, comparison.name(REFERENCE)) if pairs else []


def _steps(comparison: Comparison) -> list[Item]:
    ladder = [system for system in STEPS if system in comparison.systems]
    if REFERENCE in ladder and _follows_the_paper(comparison, REFERENCE):
        ladder.remove(REFERENCE)
    pairs = [(later, earlier) for earlier, later in pairwise(ladder)]
    # A step whose predecessors were not run carries their changes too.
    place, texts = list(STEPS).index, list(STEPS.values())
    changes = {later: "; ".join(texts[place(earlier) + 1 : place(later) + 1]) for later, earlier in pairs}
    if not pairs:
        return []
    return paired_items("steps", comparison, pairs, "the step before", changes)


def _follows_the_paper(comparison: Comparison, system: str) -> bool:
    """A whole study may have the recipe `paper`, and its `lfst` is then not the ladder's top."""
    return RECIPES["paper"]["model"].items() <= comparison.settings(system)["model"].items()
