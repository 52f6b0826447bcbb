"""Which systems a large study puts first, and which pairs of them it compares."""

from collections.abc import Sequence
from itertools import combinations

from emolet.config.builtin import ablations, dual_stream, ktransform
from emolet.evaluation.comparisons import Comparison
from emolet.evaluation.estimates import score_of
from emolet.evaluation.metrics import METRICS
from emolet.store.cells import validation_rank

REFERENCE = "lfst"
# Up to this many systems fit one table, and are all compared with each other.
FEW_SYSTEMS = 10
_ABLATIONS = {*ablations.SYSTEMS, *(name for name, system in dual_stream.SYSTEMS.items() if "base" in system)}


def reference(comparison: Comparison) -> str:
    """The system that the others are compared with. No score has a say in it."""
    usable = [system for system in comparison.systems if comparison.finished(system)] or comparison.systems
    usable = rivals(comparison, usable)
    return REFERENCE if REFERENCE in usable else usable[0]


def rivals(comparison: Comparison, systems: Sequence[str]) -> list[str]:
    """Those of `systems` among which one may be called best: adapted ones only if there are no others."""
    return [system for system in systems if not comparison.adapted(system)] or list(systems)


def featured(comparisons: Sequence[Comparison]) -> dict[Comparison, list[str]]:
    """The systems of Table 3, for each comparison that has any: all of a small study, else no variants."""
    every = {comparison: comparison.systems for comparison in comparisons}
    if len(set().union(*every.values())) <= FEW_SYSTEMS:
        return every
    return {comparison: systems for comparison in every if (systems := _main_systems(comparison))} or every


def ranked(comparison: Comparison, systems: list[str] | None = None, metric: str = "accuracy") -> list[str]:
    """Those of `systems`, or of all, with a score: best first, and last if tested on fewer folds.

    Adapted systems follow all others, in a ranking of their own.
    """

    def merit(system: str) -> tuple[bool, int, float]:
        score = score_of(comparison, system).intervals[metric].value
        return comparison.adapted(system), -tested_folds(comparison, system), -score

    return sorted(filter(comparison.finished, comparison.systems if systems is None else systems), key=merit)


def tested_folds(comparison: Comparison, system: str) -> int:
    """How many different folds the system's finished cells tested."""
    return len({entry.seed % entry.folds for entry in comparison.finished(system)})


def by_validation(comparison: Comparison, systems: Sequence[str]) -> list[str]:
    """As `ranked`, by the mean accuracy and then loss on the validation sets."""

    def merit(system: str) -> tuple[bool, int, float, float]:
        records = map(comparison.records.__getitem__, comparison.finished(system))
        return comparison.adapted(system), -tested_folds(comparison, system), *validation_rank(records)

    return sorted(filter(comparison.finished, systems), key=merit)


def candidates(comparison: Comparison) -> list[str]:
    """Those that may be called best, best first. In a large study, no test score picks an ablation."""
    systems = rivals(comparison, list(filter(comparison.finished, comparison.systems)))
    whole = [system for system in systems if system not in _ABLATIONS]
    return ranked(comparison, whole if len(systems) > FEW_SYSTEMS and len(whole) > 1 else systems)


def drawn(comparison: Comparison, systems: Sequence[str], most: int) -> list[str]:
    """Those that a figure has room for, in their own order: the reference, then by validation."""
    chosen = sorted(by_validation(comparison, systems), key=lambda system: system != reference(comparison))[
        :most
    ]
    return [system for system in systems if system in chosen]


def compared_pairs(comparison: Comparison, shown: list[str]) -> list[tuple[str, str]]:
    """All pairs of a few systems. Of many: pairs of a few `shown`, and all with the reference or the best."""
    pairs = list(combinations(comparison.systems, 2))
    if len(comparison.systems) <= FEW_SYSTEMS:
        return pairs
    hubs = {reference(comparison), *candidates(comparison)[:1]}
    if len(shown) > FEW_SYSTEMS:
        hubs.update(system for metric in METRICS for system in ranked(comparison, shown, metric)[:1])
        shown = []
    return [pair for pair in pairs if hubs.intersection(pair) or set(pair) <= set(shown)]


def _main_systems(comparison: Comparison) -> list[str]:
    """Without ablations, other recipes and learning rates, and the other two papers' systems."""
    return [
        system
        for system in comparison.systems
        if "+" not in system
        and system not in ablations.SYSTEMS
        and comparison.kind(system, "model") not in {*ktransform.MODEL_KINDS, *dual_stream.MODEL_KINDS}
        and comparison.kind(system, "frontend") != "descriptors"
    ]
