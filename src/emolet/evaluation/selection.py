"""Which systems a large study puts first, and which pairs of them it compares."""

from collections.abc import Sequence
from itertools import combinations
from statistics import fmean

from emolet.config.builtin import ablations, dual_stream, ktransform
from emolet.config.system import variant
from emolet.evaluation.comparisons import Contest
from emolet.evaluation.estimates import score_of
from emolet.evaluation.metrics import METRICS

REFERENCE = "lfst"
# Up to this many systems fit one table, and are all compared with each other.
FEW_SYSTEMS = 10
_ABLATIONS = {*ablations.SYSTEMS, *(name for name, system in dual_stream.SYSTEMS.items() if "base" in system)}


def reference(contest: Contest) -> str:
    """The system that the others are compared with. No score has a say in it."""
    usable = [system for system in contest.systems if contest.finished(system)] or contest.systems
    return REFERENCE if REFERENCE in usable else usable[0]


def featured(contests: Sequence[Contest]) -> dict[Contest, list[str]]:
    """The systems of Table 3, for each contest that has any: all of a small study, else no variants."""
    main = {contest: _main_systems(contest) for contest in contests}
    if len({system for contest in contests for system in contest.systems}) <= FEW_SYSTEMS or not any(
        main.values()
    ):
        return {contest: contest.systems for contest in contests}
    return {contest: systems for contest, systems in main.items() if systems}


def ranked(contest: Contest, systems: Sequence[str], metric: str = "accuracy") -> list[str]:
    """Those with a score, best first. Systems tested on fewer folds met other speakers, and come last."""
    return sorted(
        (system for system in systems if contest.finished(system)),
        key=lambda system: (
            -tested_folds(contest, system),
            -score_of(contest, system).intervals[metric].value,
        ),
    )


def tested_folds(contest: Contest, system: str) -> int:
    return len({entry.seed % entry.folds for entry in contest.finished(system)})


def by_validation(contest: Contest, systems: Sequence[str]) -> list[str]:
    """As `ranked`, by the mean accuracy and then loss on the validation parts."""

    def merit(system: str) -> tuple[int, float, float]:
        found = [contest.records[entry].get("validation", {}) for entry in contest.finished(system)]
        accuracy, loss = (fmean(cell.get(key, 0) for cell in found) for key in ("accuracy", "loss"))
        return -tested_folds(contest, system), -accuracy, loss

    return sorted(filter(contest.finished, systems), key=merit)


def contenders(contest: Contest) -> list[str]:
    """Those that may lead, best first. A test score must not pick a learning rate, or a lucky ablation."""
    chosen: dict[tuple[str, str | None, bool], str] = {}
    for system in by_validation(contest, contest.systems):
        base, recipe, rate = variant(system)
        chosen.setdefault((base, recipe, rate is None), system)
    systems = [system for system in contest.systems if system in chosen.values()]
    whole = [system for system in systems if system not in _ABLATIONS]
    return ranked(contest, whole if len(systems) > FEW_SYSTEMS and len(whole) > 1 else systems)


def drawn(contest: Contest, systems: Sequence[str], most: int) -> list[str]:
    """Those that a figure has room for, in their own order: the reference, then by validation."""
    chosen = sorted(by_validation(contest, systems), key=lambda system: system != reference(contest))[:most]
    return [system for system in systems if system in chosen]


def compared_pairs(contest: Contest, shown: Sequence[str]) -> list[tuple[str, str]]:
    """All pairs of a few systems. Of many: pairs of a few `shown`, and all with a reference or leader."""
    pairs = list(combinations(contest.systems, 2))
    if len(contest.systems) <= FEW_SYSTEMS:
        return pairs
    hubs = {reference(contest), *contenders(contest)[:1]}
    if len(shown) > FEW_SYSTEMS:
        hubs.update(system for metric in METRICS for system in ranked(contest, shown, metric)[:1])
        shown = []
    return [pair for pair in pairs if hubs.intersection(pair) or set(pair) <= set(shown)]


def _main_systems(contest: Contest) -> list[str]:
    """Without ablations, other recipes and learning rates, and the other two papers' systems."""

    def is_variant(system: str) -> bool:
        settings = contest.settings(system)
        return (
            "+" in system
            or system in ablations.SYSTEMS
            or settings["model"].get("kind") in {*ktransform.MODEL_KINDS, *dual_stream.MODEL_KINDS}
            or settings["frontend"].get("kind") == "descriptors"
        )

    return [system for system in contest.systems if not is_variant(system)]
