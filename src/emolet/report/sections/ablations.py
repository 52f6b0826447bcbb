"""What each part of LFST adds, and each step from the paper's recipe to the default one."""

from itertools import pairwise

from emolet.config.builtin.ablations import ABLATIONS, STEPS
from emolet.config.builtin.stee import RECIPES
from emolet.evaluation.comparisons import Comparison
from emolet.evaluation.selection import REFERENCE
from emolet.report.section import Item, Section
from emolet.report.sections.differences import paired_items


def sections(comparisons: list[Comparison]) -> list[Section]:
    """Paired differences for the ablations that ran, and for the steps between the two recipes."""
    removed: list[Item] = []
    climbed: list[Item] = []
    for comparison in comparisons:
        present = comparison.systems
        ablated = [(system, REFERENCE) for system in ABLATIONS if system in present]
        if ablated and REFERENCE in present:
            removed += paired_items("ablations", comparison, ablated, REFERENCE, ABLATIONS)
        ladder = [system for system in STEPS if system in present]
        if REFERENCE in present and _follows_the_paper(comparison, REFERENCE):
            ladder.remove(REFERENCE)
        if steps := [(later, earlier) for earlier, later in pairwise(ladder)]:
            order = list(STEPS)
            # A step whose predecessors were not run carries their changes too.
            changes = {
                later: "; ".join(
                    STEPS[step] for step in order[order.index(earlier) + 1 : order.index(later) + 1]
                )
                for later, earlier in steps
            }
            climbed += paired_items(
                "steps", comparison, steps, f"the step before (from {ladder[0]})", changes
            )
    both = [
        Section("Ablations", "One part is taken out or frozen. Worse means that the part helps.", removed),
        Section("From the paper's recipe to the default", "Each step keeps the changes before it.", climbed),
    ]
    return [section for section in both if section.items]


def _follows_the_paper(comparison: Comparison, system: str) -> bool:
    """A whole study may have the recipe `paper`, and its `lfst` is then not the ladder's top."""
    return RECIPES["paper"]["model"].items() <= comparison.settings(system)["model"].items()
